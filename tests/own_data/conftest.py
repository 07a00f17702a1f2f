"""A table of noise with random labels, on which an honest score is a quarter and a leak scores near one."""

import shutil
from random import Random

import numpy as np
import pytest
from PIL import Image

from tests.samples import write_csv
from tests.support import MEMORISING, train

LABELS = ("red", "green", "blue", "grey")


@pytest.fixture(scope="session")
def noise(tmp_path_factory):
    folder = tmp_path_factory.mktemp("noise")
    (folder / "images").mkdir()
    random = Random(0)
    rows = []
    for number in range(140):
        blocks = np.random.default_rng(number).integers(0, 255, (4, 4, 3), np.uint8)
        Image.fromarray(blocks).resize((32, 32), Image.Resampling.NEAREST).save(
            folder / f"images/{number}.png"
        )
        rows.append((f"images/{number}.png", "Which is it?", random.choice(LABELS)))
    write_csv(folder / "more.csv", ("image", "question", "answer"), rows)
    return write_csv(folder / "table.csv", ("image", "question", "answer"), rows[:120])


@pytest.fixture(scope="session")
def noise_run(noise, tmp_path_factory):
    """It knows its training images by heart."""
    return train(tmp_path_factory.mktemp("noise-run"), "table", MEMORISING | {"data.path": noise})


@pytest.fixture
def table(noise, tmp_path):
    """A copy to edit."""
    return shutil.copytree(noise.parent, tmp_path / "data") / noise.name


@pytest.fixture
def run(noise_run, tmp_path):
    return shutil.copytree(noise_run, tmp_path / "run")
