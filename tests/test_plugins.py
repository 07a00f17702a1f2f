"""A user's own file, outside the package, in processes that have never seen it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import TINY, options, result_of

PAGE = (Path(__file__).parents[1] / "docs" / "extending.md").read_text()
QUICK = options(TINY | {"train.epochs": 1, "wandb.mode": "disabled"})
MINE = ["--plugin", "my_attention.py", "--model.attention=mine"]
EVERY_KIND = """
import numpy as np
from torch import nn

from acmn.data.formats import Example, Format, Split
from acmn.data.inputs import ImageInput, load_each
from acmn.data.inputs.base import region_rows
from acmn.data.pictures import open_image
from acmn.heads.priors import Remedy
from acmn.model.tree.composition import ResidualComposition
from acmn.options import Section, option
from acmn.predictor import Predictor
from acmn.registry import COMPOSITIONS, FORMATS, INPUTS, REMEDIES, TASKS, add_options


class Shades(Section):
    count: int = option(12, "images to draw")
    scale: float = option(1.0, "of the loss")


def read(config, name):
    shades = np.linspace(0, 255, config.shades.count).astype(np.uint8)
    answers = ["yes" if shade < 128 else "no" for shade in shades]
    examples = [Example(str(n), n, "Is it dark?", answer) for n, answer in enumerate(answers)]
    return Split(name, "shades", examples, [np.full((8, 8, 3), shade) for shade in shades])


class MeanColour(ImageInput):
    def encode(self, split, cache=None):
        def one_region(picture):
            colour = np.asarray(open_image(picture)).mean((0, 1)) / 255
            return region_rows(np.array([[0.0, 0, 1, 1]]), colour[None])

        return load_each(split, one_region)


class Scaled(Remedy):
    def remedy(self, output, batch, progress):
        return self.config.shades.scale * self.head.loss(output, batch, progress)


class Halved(ResidualComposition):
    def forward(self, w, h_in, h_prime, residual):
        return self.f_h(w, h_in, h_prime) + residual / 2


class Plain(Predictor):
    pass


add_options("shades", Shades)
FORMATS["shades"] = Format(read, needs_path=False)
INPUTS["mean"] = MeanColour
REMEDIES["scaled"] = Scaled
COMPOSITIONS["halved"] = lambda config, word, h_prime: Halved(word, h_prime, 16, 16)
TASKS["plain"] = Plain
"""
# Several commands share a process, since each takes seconds to start.
SEVERAL = (
    "import json, sys; from acmn.cli import main; print([main(words) for words in json.loads(sys.argv[1])])"
)


def in_one_process(folder, *commands, **environment):
    words = json.dumps(commands, default=str)
    done = subprocess.run(
        [sys.executable, "-c", SEVERAL, words],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    errors = [line for line in done.stderr.splitlines() if line.startswith("acmn: error")]
    return json.loads(done.stdout.splitlines()[-1]), errors


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds the manual's plug-in, and a run that was trained with it."""
    folder = tmp_path_factory.mktemp("plugin")
    (folder / "my_attention.py").write_text(
        re.search(r"```python\n(# my_attention.py\n.*?)```", PAGE, re.S)[1]
    )
    training = ["train", *MINE, "--mine.sharpness=2", *QUICK, "--out", "run"]
    unused = ["train", "--plugin", "my_attention.py", *QUICK, "--out", "unused"]
    idle = [*unused[:-1], "idle", "--mine.sharpness=2"]
    statuses, errors = in_one_process(folder, training, unused, idle)
    assert statuses == [0, 0, 2] and "mine.sharpness" in errors[0], errors
    return folder


def test_without_its_plugin_a_run_is_refused_in_one_line_and_with_it_answers(folder):
    asking = ["ask", "run", "run/sample.png", "Is the red object on the left?"]
    statuses, errors = in_one_process(
        folder,
        asking,
        ["ask", "unused", *asking[2:]],
        ["report", ".", "--wandb.mode=disabled"],
        [*asking, "--plugin", "my_attention.py"],
        ["explain", *asking[1:], "--out", "tree.svg", "--pin", "red=0.1,0.2"],
    )
    assert statuses == [2, 0, 0, 0, 0]
    assert len(errors) == 1 and "my_attention.py" in errors[0]
    assert (folder / "run/best.safetensors").read_bytes() != (folder / "unused/best.safetensors").read_bytes()


def test_an_edited_plugin_does_not_get_the_old_score(folder, tmp_path):
    (tmp_path / "my_attention.py").write_text((folder / "my_attention.py").read_text() + "\nGAIN = 2\n")
    again = ["train", *MINE, "--mine.sharpness=2", *QUICK, "--out", folder / "run"]
    assert "my_attention.py has changed" in in_one_process(tmp_path, again)[1][0]


def test_it_runs_in_a_sweep_and_under_torchrun(folder):
    sweep = {
        "method": "grid",
        "command": ["train", *MINE, *QUICK],
        "parameters": {"mine.sharpness": {"values": [1, 3]}},
    }
    (folder / "sweep.yaml").write_text(json.dumps(sweep))
    assert in_one_process(folder, ["sweep", "sweep.yaml", "--out", "sweep", *MINE[:2]]) == ([0], [])
    assert len(list(folder.glob("sweep/*/result.json"))) == 2
    torchrun = "-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone", "--local-addr=127.0.0.1"
    subprocess.run(
        [sys.executable, *torchrun, "-m", "acmn", "train", *MINE, *QUICK, "--out", "two"],
        cwd=folder,
        check=True,
    )
    assert result_of(folder / "two")["count"] == 60


def test_an_installed_package_adds_every_other_kind_of_part(tmp_path):
    site = tmp_path / "site"
    (site / "shades-1.dist-info").mkdir(parents=True)
    (site / "shades-1.dist-info" / "METADATA").write_text("Name: shades\nVersion: 1\n")
    (site / "shades-1.dist-info" / "entry_points.txt").write_text("[acmn.plugins]\nshades = shades\n")
    (site / "shades.py").write_text(EVERY_KIND)
    parts = [
        "train",
        "--data.format=shades",
        "--image.input=mean",
        "--model.composition=halved",
        "--wandb.mode=disabled",
    ]
    with_remedy = [
        *parts,
        "--head.remedy=scaled",
        "--shades.count=40",
        "--shades.scale=2",
        "--train.epochs=60",
    ]
    drawing = ["explain", "first", "first/sample.png", "Is it dark?", "--out", "tree.svg"]
    commands = [*with_remedy, "--out", "first"], [*parts, "--head.task=plain", "--out", "second"], drawing
    assert in_one_process(tmp_path, *commands, PYTHONPATH=str(site)) == ([0, 0, 0], [])
    assert result_of(tmp_path / "first")["metrics"]["accuracy"] > 0.8
    needs = json.loads((tmp_path / "first" / "run.json").read_text())["plugins"]
    assert [need["kind"] for need in needs] == ["composition", "format", "input", "remedy"]


def test_a_broken_plugin_is_named_with_its_line(refusal, tmp_path):
    (tmp_path / "broken.py").write_text("import acmn\nacmn.nothing\n")
    assert "broken.py, line 2: AttributeError" in refusal(
        "parse", "a cube", "--plugin", tmp_path / "broken.py"
    )
