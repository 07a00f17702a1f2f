"""Whatever a file holds, its reader gives data or names the fault."""

import json
import shutil
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from acmn import AcmnError
from acmn.config import resolve
from acmn.data.inputs.scenes import scene_regions
from acmn.data.pictures import open_regions
from acmn.data.splits import DataSplits
from acmn.sweeps.spec import read_sweep
from tests import samples
from tests.support import make_scene, write_clevr

SCRAPS = [
    b"",
    b'"',
    b",",
    b"\n",
    b"\t",
    b"\0",
    b"\xff",
    b"[",
    b"{",
    b"null",
    b"[]",
    b"{}",
    b"-1",
    b"1e999",
    b'"x"',
]
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(SCRAPS)), min_size=1, max_size=3
)
VALUES = st.sampled_from([None, True, -1, 0.5, 10**30, "", "x", [], [[]], {}, [1, 2]])
READERS = {
    "table": ("table", lambda root: samples.write_table(root, 8), "table.csv"),
    "vqa questions": (
        "vqa2",
        lambda root: samples.write_vqa(root, {"train2014": range(4)}),
        "*questions.json",
    ),
    "vqa answers": (
        "vqa2",
        lambda root: samples.write_vqa(root, {"train2014": range(4)}),
        "*annotations.json",
    ),
    "mvsa": ("sentiment", lambda root: samples.write_mvsa(root, 6), "label*"),
    "refs": ("refer", lambda root: samples.write_refcoco(root, 6), "refs*"),
    "instances": ("refer", lambda root: samples.write_refcoco(root, 6), "instances.json"),
    "clevr": ("clevr-scenes", lambda root: write_clevr(root, train=3, val=1), "questions/*train*"),
    "scenes": ("refer", lambda root: write_clevr(root, train=3, val=1), "scenes/*train*"),
}


def edited(content, edits):
    for position, length, scrap in edits:
        start = int(position * len(content))
        content = content[:start] + scrap + content[start + length :]
    return content


def with_one_value_changed(document, draw):
    if not isinstance(document, dict | list) or not document or draw(st.integers(0, 5)) == 0:
        return draw(VALUES)
    changed = document.copy()
    key = draw(st.sampled_from(list(document) if isinstance(document, dict) else range(len(document))))
    changed[key] = with_one_value_changed(document[key], draw)
    return changed


@pytest.fixture(scope="module", params=READERS)
def reader(request, tmp_path_factory):
    preset, write, pattern = READERS[request.param]
    root = tmp_path_factory.mktemp("fuzzed")
    config, file = resolve(preset, {"data.path": str(write(root))}), next(root.glob(pattern))
    assert DataSplits(config).train.examples
    yield config, file, file.read_bytes()
    shutil.rmtree(root)


@settings(max_examples=60)
@given(edits=EDITS, data=st.data())
def test_a_damaged_data_set(reader, edits, data):
    config, file, content = reader
    if file.suffix == ".json" and data.draw(st.booleans()):
        file.write_text(json.dumps(with_one_value_changed(json.loads(content), data.draw)))
    else:
        file.write_bytes(edited(content, edits))
    with suppress(AcmnError):
        split = DataSplits(config).train
        assert all(isinstance(e.text, str) and 0 <= e.picture < len(split.pictures) for e in split.examples)


@given(st.data())
def test_a_damaged_picture_or_sweep(tmp_path_factory, data):
    sweep = {
        "method": "grid",
        "parameters": {"train.lr": {"values": [1]}, "train.seed": {"min": 0, "max": 2}},
    }
    boxes = {"width": 9, "height": 9, "boxes": [[1, 2, 3, 4]], "labels": ["box"]}
    path = tmp_path_factory.getbasetemp() / "fuzzed.json"
    for read, document in (
        (read_sweep, sweep),
        (open_regions, boxes),
        (scene_regions, make_scene(("red", "cube", 0))),
    ):
        path.write_text(json.dumps(with_one_value_changed(document, data.draw)))
        with suppress(AcmnError):
            assert read(path) is not None
