"""Input far past a limit is refused by name, in a process that could not hold it."""

import json
import struct
import subprocess
import sys
import zlib

from tests.samples import write_csv
from tests.support import TINY, make_scene, options

HEADROOM = 1 << 30
CAPPED = """
import resource, sys, json, psutil, acmn.training.train, acmn.sweeps.runner
from acmn.cli import main
warm_up, *commands = json.loads(sys.argv[1])
assert main(warm_up) == 0
cap = psutil.Process().memory_info().vms + int(sys.argv[2])
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
assert [main(command) for command in commands] == [2] * len(commands)
"""


def png_that_claims(side):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(b"\0")) + chunk(b"IEND")


def test_words_pixels_objects_and_nesting(pixel_run, scene_run, tmp_path):
    image, deep = pixel_run / "sample.png", "[" * 200_000 + "]" * 200_000
    aliases = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    files = {
        "huge.png": png_that_claims(100_000),
        "crowd.json": json.dumps(make_scene(*[("red", "cube", 0)] * 20_000)).encode(),
        "deep.json": deep.encode(),
        "deep.jsonl": deep.encode(),
        "deep.yaml": deep.encode(),
        "aliases.yaml": aliases.encode(),
        "questions/CLEVR_train_questions.json": f'{{"questions": [{deep}]}}'.encode(),
    }
    (tmp_path / "questions").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    write_csv(tmp_path / "long.csv", ("image", "question"), [(image, "red?"), (image, "a " * 50_000)])
    cases = [
        (["ask", pixel_run, "huge.png", "red?"], "huge.png"),
        (["ask", scene_run, "crowd.json", "red?"], "256"),
        (["ask", scene_run, "deep.json", "red?"], "deep.json"),
        (["predict", pixel_run, "long.csv", "--out", "out.csv"], "long.csv, row 3"),
        (["predict", pixel_run, "deep.jsonl", "--out", "out.csv"], "deep.jsonl, row 1"),
        (["train", "deep.yaml"], "deep.yaml"),
        (["train", *options(TINY), "--model.lstm=100000"], "out of memory"),
        (["sweep", "aliases.yaml", "--out", "sweep"], "aliases"),
        (["train", "clevr-scenes", "--data.path", "."], "CLEVR_train_questions.json"),
    ]
    commands = json.dumps([["ask", pixel_run, image, "red?"], *(case for case, _ in cases)], default=str)
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, commands, str(HEADROOM)], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    lines = [line for line in done.stderr.splitlines() if not line.startswith("Training on")]
    for line, (_, cause) in zip(lines, cases, strict=True):
        assert line.startswith("acmn: error: ") and cause in line
