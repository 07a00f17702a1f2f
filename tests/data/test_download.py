"""`acmn data`, against a local server."""

import io
import shutil
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from random import Random

import pytest

from acmn.config import read_stored
from acmn.public_data.catalogue import PUBLIC_SETS, folder_of


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        if self.path[1:] not in server.files:
            return self.send_error(404)
        start = int(self.headers["Range"][len("bytes=") : -1]) * server.takes_ranges
        body = server.files[self.path[1:]][start:]
        server.starts.append(start)
        self.send_response(206 if server.takes_ranges else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: server.breaks_after])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Stands in for the makers of `clevr-scenes`."""
    monkeypatch.setenv("ACMN_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.starts, server.takes_ranges, server.breaks_after = [], True, None
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def offer(files):
        server.files = files
        urls = tuple(f"http://127.0.0.1:{server.server_port}/{name}" for name in files)
        monkeypatch.setitem(PUBLIC_SETS, "clevr-scenes", PUBLIC_SETS["clevr-scenes"]._replace(urls=urls))
        return server

    yield offer
    server.shutdown()
    server.server_close()


def test_a_preset_names_the_download_and_then_finds_it(serve, command, refusal, small_clevr, tmp_path):
    archive = shutil.make_archive(tmp_path / "clevr", "zip", small_clevr.parent, small_clevr.name)
    with open(archive, "rb") as file:
        server = serve({"clevr.zip": file.read()})
    training = (
        "train",
        "clevr-scenes",
        "--train.max_steps=1",
        "--wandb.mode=disabled",
        "--out",
        tmp_path / "run",
    )
    assert refusal(*training).endswith("acmn data clevr-scenes")

    printed = command("data", "clevr-scenes")
    assert "CC BY 4.0" in printed and "Johnson et al." in printed
    command(*training)
    assert read_stored(tmp_path / "run").data.path == str(folder_of("clevr-scenes"))
    command("data", "clevr-scenes")
    assert server.starts == [0]


@pytest.mark.parametrize("takes_ranges", [True, False])
def test_a_broken_download_is_no_data_set_and_carries_on(takes_ranges, serve, command, refusal):
    content = Random(0).randbytes(400_000)
    server = serve({"questions.txt": content})
    server.takes_ranges, server.breaks_after = takes_ranges, 300_000
    assert "the same command carries on" in refusal("data", "clevr-scenes")
    assert not folder_of("clevr-scenes").exists()

    server.breaks_after = None
    command("data", "clevr-scenes")
    assert (folder_of("clevr-scenes") / "questions.txt").read_bytes() == content
    assert (server.starts[1] > 200_000) == takes_ranges


def test_a_missing_or_damaged_file_is_named_and_fetched_again(serve, refusal):
    server = serve({"a.zip": b"<html>Moved</html>"})
    assert "cannot unpack a.zip" in refusal("data", "clevr-scenes")
    server.files = {}
    assert "404" in refusal("data", "clevr-scenes")


def test_an_archive_cannot_write_outside_its_folder(serve, command, refusal, tmp_path):
    tarred = io.BytesIO()
    with tarfile.open(fileobj=tarred, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("../../outside.txt"))
    serve({"a.tar": tarred.getvalue()})
    assert "outside the destination" in refusal("data", "clevr-scenes")

    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("../../outside.txt", "")
    serve({"a.zip": zipped.getvalue()})
    command("data", "clevr-scenes")
    assert list(tmp_path.rglob("outside.txt")) == [folder_of("clevr-scenes") / "outside.txt"]
