import os
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from acmn import AcmnError
from acmn.config import resolve
from acmn.data.formats.clevr.expressions import Scene
from acmn.data.splits import DataSplits
from tests.samples import write_refcoco
from tests.support import COLOURS, SHAPES, make_scene


def splits_of(path):
    return DataSplits(resolve("refer", {"data.path": str(path)}))


def test_refcoco_joins_its_test_splits_and_cuts_boxes_to_the_image(tmp_path):
    splits = splits_of(write_refcoco(tmp_path))
    assert splits.validation.name == "val" and {e.types for e in splits.test.examples} == {
        ("testA",),
        ("testB",),
    }
    for example in splits.train.examples:
        box = splits.train.pictures[example.picture].box(int(example.answer))
        assert box == ([2, 8, 10, 12] if "left" in example.text else [20, 8, 12, 12])


def test_a_crafted_pickle_runs_no_code(tmp_path):
    class Crafted:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (write_refcoco(tmp_path) / "refs(unc).p").write_bytes(pickle.dumps([Crafted()]))
    with pytest.raises(AcmnError, match="only plain data"):
        splits_of(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_sunspot_is_read_whole(real_data):
    splits = DataSplits(
        resolve("refer", {"data.path": real_data("sunspot"), "image.input": "labels"})
    ).read_all()
    assert sum(len(split.examples) for split in splits) == 7910
    assert all(((p.boxes >= 0) & (p.boxes <= 1)).all() for split in splits for p in split.pictures)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the blue ball", 1),
        ("the red cube", None),
        ("the red block to the left of the blue thing", 0),
        ("the cube that is on the right side of the sphere", 2),
        ("the sphere left of the cube", None),
        ("the sphere left of the cube right of the ball", 1),
        ("the blue", None),
    ],
)
def test_the_interpreter(text, expected):
    scene = Scene(make_scene(("red", "cube", -2), ("blue", "sphere", 0), ("red", "cube", 2)))
    assert scene.picks_out(text) == expected


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from(COLOURS[:2]), st.sampled_from(SHAPES), st.floats(-3, 3)),
        min_size=1,
        max_size=8,
    ),
    st.randoms(use_true_random=True),
)
def test_a_generated_expression_picks_out_its_object_and_needs_its_relation(objects, random):
    scene = Scene(make_scene(*objects))
    for target in range(len(objects)):
        for hops in (0, 1, 1, 1, 2, 2):
            if text := scene.describe(target, hops, random):
                assert scene.picks_out(text) == target
                head = text.split(" that ")[0].split(" to ")[0].split(" on ")[0].split(" in ")[0]
                assert (
                    not hops
                    or scene.picks_out(head.split(" left")[0].split(" right")[0].split(" behind")[0]) is None
                )


def test_at_least_half_of_the_expressions_for_real_scenes_are_relational(clevr_sample):
    types = [example.types[0] for example in splits_of(clevr_sample).whole.examples]
    assert types.count("relational") >= len(types) / 2
