import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
from stanza.resources.common import DEFAULT_RESOURCES_VERSION

from parsers import ParserError, TextError, load_parser
from parsers.stanza_parser import BUNDLED_FOLDER

TEXT = "There is a cube; what color is it?"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUNDLED_FOLDER, tmp_path / "models")


def model_file(folder, processor):
    (path,) = (folder / "en" / processor).iterdir()
    return path


def test_a_copy_of_the_models_is_the_same_parser(bundled, folder):
    assert load_parser(str(folder)).identity == bundled.identity


def test_other_weights_miss_the_cache(folder, tmp_path):
    original = next(load_parser(str(folder), tmp_path).parse([TEXT]))
    tagger = torch.load(model_file(folder, "pos"), weights_only=True)
    tagger["model"]["upos_clf.weight"].neg_()
    torch.save(tagger, model_file(folder, "pos"))
    assert next(load_parser(str(folder), tmp_path).parse([TEXT])).tags != original.tags


def test_a_folder_with_other_processors_runs_through_stock_stanza(bundled, folder, monkeypatch):
    monkeypatch.setattr("parsers.batched.BatchedPipeline.supports", lambda pipeline: False)
    parser = load_parser(str(folder))
    state = torch.get_rng_state()
    assert list(parser.parse([TEXT, "a\n\nball"])) == list(bundled.parse([TEXT, "a ball"]))
    assert torch.equal(torch.get_rng_state(), state)
    with pytest.raises(TextError, match=r"text 2: .* the limit is 256"):
        list(parser.parse([TEXT, "cubes, " * 200]))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "resources.json").unlink(), "is not a Stanza folder"),
        (
            lambda folder: (folder / "resources.json").write_text('{"en'),
            "does not describe an English parser",
        ),
        (lambda folder: (folder / "resources.json").write_text('{"fr": {}}'), "no entry 'en'"),
        (lambda folder: model_file(folder, "pos").unlink(), r"\.pt is missing"),
        (lambda folder: model_file(folder, "pos").write_bytes(b"junk"), "cannot load the Stanza models"),
    ],
    ids=["no index", "cut-off index", "no English", "no model", "broken model"],
)
def test_a_broken_folder_is_an_error_and_never_a_fallback(folder, damage, message):
    damage(folder)
    with pytest.raises(ParserError, match=message) as error:
        list(load_parser(str(folder)).parse([TEXT]))
    assert "\n" not in str(error.value)


def test_a_model_file_cannot_run_code(folder, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for processor in ("depparse", "pos", "tokenize"):
        torch.save({"config": MakesFolder()}, model_file(folder, processor))
        with pytest.raises(ParserError):
            list(load_parser(str(folder)).parse([TEXT]))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "message"), [("stanfrod", "unknown parser"), ("gone.conllu", "no such file")]
)
def test_a_name_that_is_no_parser_is_refused(name, message):
    with pytest.raises(ParserError, match=message):
        load_parser(name)


@pytest.fixture
def server(folder):
    """Serves our models the way Stanford's are served."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        index = json.loads((folder / "resources.json").read_text())
        for processor, package in index["en"]["packages"]["default"].items():
            index["en"][processor][package]["md5"] = hashlib.md5(
                model_file(folder, processor).read_bytes()
            ).hexdigest()
        index["url"] = url + "/{lang}/{filename}"
        (folder / f"resources_{DEFAULT_RESOURCES_VERSION}.json").write_text(json.dumps(index))
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield url
        server.shutdown()


# Stanza reads its addresses when it is imported, so this runs in a process of its own.
DOWNLOAD = """
import os, sys, parsers

def attempt():
    try:
        print(list(parsers.load_parser("stanford").parse([sys.argv[1]])))
    except parsers.ParserError as error:
        print(error)

model = sys.argv[2]
os.rename(model, model + ".hidden")
attempt()
os.rename(model + ".hidden", model)
attempt()
os.remove(model)
attempt()
"""


def test_stanfords_models_are_downloaded_once_and_a_failure_is_named(bundled, folder, server, tmp_path):
    places = {"STANZA_RESOURCES_URL": server, "STANZA_RESOURCES_DIR": str(tmp_path / "downloads")}
    environment = {**os.environ, **places, "STANZA_MODEL_URL": "default", "no_proxy": "127.0.0.1"}
    command = [sys.executable, "-c", DOWNLOAD, TEXT, str(model_file(folder, "pos"))]
    failed, downloaded, kept = subprocess.check_output(command, env=environment, text=True).splitlines()
    assert failed.startswith("cannot download Stanford's English models")
    assert downloaded == kept == str(list(bundled.parse([TEXT])))
