import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from tests import samples
from tests.support import TINY, train, write_clevr

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# The test files run side by side, and the models are too small to gain from threads.
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a trained run go to one worker, and so do the rest of each file."""
    for item in items:
        shared = (name for name in ("run_of", "scene_run") if name in item.fixturenames)
        item.add_marker(pytest.mark.xdist_group(next(shared, item.path.stem)))


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("ACMN_CACHE", "ACMN_DATA", "WANDB_DATA_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name.lower())))
        for name in ("WANDB_MODE", "WANDB_SWEEP_ID", "WANDB_RUN_ID", "WANDB_API_KEY"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def real_data():
    """Finds a file or folder in the real data, or skips the test."""

    def find(name):
        folder = os.environ.get("ACMN_TEST_DATA")
        if not folder or not Path(folder, name).exists():
            pytest.skip(f"set ACMN_TEST_DATA to a folder that holds {name}")
        return Path(folder, name)

    return find


@pytest.fixture(scope="session")
def clevr_sample(real_data):
    return real_data("clevr-sample")


@pytest.fixture(scope="session")
def clevr(tmp_path_factory):
    return write_clevr(tmp_path_factory.mktemp("clevr"), train=500, val=40)


@pytest.fixture(scope="session")
def small_clevr(tmp_path_factory):
    return write_clevr(tmp_path_factory.mktemp("small-clevr"), train=12, val=4, images=True)


@pytest.fixture(scope="session")
def scene_run(clevr, tmp_path_factory):
    """A run that has really learnt its task."""
    settings = {"data.path": clevr, "train.epochs": 5, "train.batch_size": 48}
    return train(tmp_path_factory.mktemp("scene-run"), "clevr-scenes", settings)


@pytest.fixture(scope="session")
def pixel_run(tmp_path_factory):
    """A run that has learnt next to nothing."""
    return train(tmp_path_factory.mktemp("pixel-run"), "sort-of-clevr", TINY)


@pytest.fixture(scope="session")
def resnet(tmp_path_factory):
    from transformers import ResNetConfig, ResNetModel

    folder = tmp_path_factory.mktemp("resnet")
    torch.manual_seed(0)
    ResNetModel(ResNetConfig(embedding_size=8, hidden_sizes=[16, 32, 32], depths=[1, 1, 1])).save_pretrained(
        folder
    )
    return folder


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """Tiny random models, by architecture."""
    root = tmp_path_factory.mktemp("models")
    return {
        name: samples.save_model(root / name, name) for name in ("roberta", "vit", "clip", "siglip", "owlvit")
    }


@pytest.fixture(scope="session")
def open_input(models):
    """Settings for the open input, on tiny models."""
    return {"image.detector": models["owlvit"], "image.matcher": models["siglip"], "image.boxes": 6}


@pytest.fixture(scope="session")
def coffee(tmp_path_factory):
    """A CC0 photograph of a cup, for the built-in runs. Without their frozen models, the test is skipped."""
    from PIL import Image
    from skimage import data

    from acmn import AcmnError
    from acmn.data.inputs.pretrained import weights_file
    from acmn.options import DETECTOR, MATCHER

    try:
        for name in (DETECTOR, MATCHER):
            weights_file(name)
    except AcmnError as fault:
        pytest.skip(str(fault))
    path = tmp_path_factory.mktemp("photograph") / "coffee.png"
    Image.fromarray(data.coffee()).save(path)
    return path


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    return samples.write_table(tmp_path_factory.mktemp("table"))


@pytest.fixture(scope="session")
def mvsa(tmp_path_factory):
    return samples.write_mvsa(tmp_path_factory.mktemp("mvsa"))


@pytest.fixture
def command(capsys):
    """Run the command line, and return what it printed."""
    from acmn.cli import main

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return printed.out

    return run


@pytest.fixture
def refusal(capsys):
    """Run a command that must fail, and return its one line of error."""
    from acmn.cli import main

    def run(*arguments):
        capsys.readouterr()
        assert main([str(argument) for argument in arguments]) != 0
        last = capsys.readouterr().err.splitlines()[-1]
        assert last.startswith("acmn: error: ")
        return last

    return run
