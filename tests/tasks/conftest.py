from functools import cache

import pytest

from tests import samples
from tests.support import train

SMALL = {"image.height": 32, "image.width": 32}


@pytest.fixture(scope="session")
def recipes(mvsa, models, resnet, clevr, tmp_path_factory):
    """Each head's preset and settings, small enough to learn in seconds."""
    root = tmp_path_factory.mktemp("recipes")
    backbone = {"image.backbone": resnet, "image.stage": 2, "image.channels": 8}
    streams = {f"streams.{name}": models["roberta"] for name in ("text", "tone")} | {
        "streams.clip_image": None
    }
    streams |= {"streams.objects": resnet, "text.encoder": models["roberta"], "image.backbone": models["vit"]}
    posts = {
        "data.path": mvsa,
        "data.folds": None,
        "train.batch_size": 8,
        "train.lr": 0.01,
        "model.dropout": 0,
    }
    posts |= streams | SMALL | {"train.epochs": 8}
    slim_trunk = {f"model.{width}": 24 for width in ("embedding", "lstm", "cell", "fusion", "state")}
    slim = slim_trunk | {"model.classifier": 24}
    listener = {"data.path": clevr, "train.batch_size": 32, "train.epochs": 4, "train.lr": 0.01}
    narrow = {"model.cell": 24, "model.fusion": 32, "model.state": 32, "episodes.count": 50}
    return {
        "table": (
            "table",
            {"data.path": samples.write_table(root / "table", 60), "train.epochs": 20, "train.batch_size": 8}
            | backbone
            | slim,
        ),
        "sentiment": ("sentiment", posts),
        "voting": ("sentiment", posts | {"head.readout": "tree"}),
        "se-mlnn": ("sentiment", posts | {"head.readout": "se-mlnn", "data.folds": 2}),
        "refer": ("refer", listener | slim_trunk | {"text.layout": "sequence"}),
        "refcoco": (
            "refer",
            {
                "data.path": samples.write_refcoco(root / "refcoco", images=30),
                "head.listener": "logistic",
                "train.epochs": 20,
                "train.batch_size": 8,
            }
            | backbone,
        ),
        "speak": ("speak", listener | {"head.speaker": "compound"}),
        "few-shot": (
            "few-shot",
            {"data.path": samples.write_classes(root / "classes"), "train.epochs": 3} | narrow,
        ),
        "description": (
            "clevr-scenes",
            {"data.path": clevr, "data.fraction": 0.1, "image.input": "description", "train.epochs": 1},
        ),
    }


@pytest.fixture(scope="session")
def settings_of(recipes, run_of):
    def settings(name):
        preset, own = recipes[name]
        return preset, own | ({"train.init": run_of("refer")} if name == "speak" else {})

    return settings


@pytest.fixture(scope="session")
def run_of(recipes, tmp_path_factory):
    @cache
    def run(name):
        preset, own = recipes[name]
        start = {"train.init": run("refer")} if name == "speak" else {}
        return train(tmp_path_factory.mktemp(name), preset, own | start)

    return run
