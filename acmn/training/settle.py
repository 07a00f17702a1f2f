"""Pins down what depends on the machine, the folder or the data, so that a run means the same anywhere."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.inputs import load_picture
from acmn.data.parts import Parts
from acmn.data.pictures import open_image
from acmn.errors import AcmnError
from acmn.hardware import choose_precision
from acmn.options import GRID_INPUTS, StreamsConfig
from acmn.tasks import TASKS

PATHS = (
    "data.path",
    "data.images",
    "data.folds",
    "data.lessons",
    "head.importance",
    "train.init",
    "image.regions",
)
MODELS = (
    "text.parser",
    "text.encoder",
    "image.backbone",
    *(f"streams.{name}" for name in StreamsConfig.model_fields),
)
OPEN = ("image.precision", "image.input", "image.height", "image.width", "train.epochs")
# The longer side's least and greatest size, and the multiple that both sides are rounded to.
PIXEL_SIDES, BACKBONE_SIDES = (32, 96, 8), (128, 224, 32)
MEASURED_IMAGES = 32
ENOUGH_STEPS, FEWEST_EPOCHS, MOST_EPOCHS = 2500, 3, 30


def check(config: Config) -> None:
    """Everything that can be refused without reading the data."""
    TASKS[config.head.task].check(config)
    if config.head.remedy != "none" and config.head.task != "answer":
        raise AcmnError(f"head.remedy {config.head.remedy} is for head.task answer")
    if config.data.lessons and not config.train.init:
        raise AcmnError("data.lessons needs --init, the run to teach")
    if config.data.fold is not None and config.data.folds is None:
        raise AcmnError("data.fold needs data.folds")


def with_absolute_paths(config: Config) -> Config:
    settings = config.flat()
    for option in (*PATHS, *MODELS):
        value = settings[option]
        is_keyword = value in (None, "bundled", "stanford", "auto") or (
            option == "data.folds" and value.isdecimal()
        )
        if not is_keyword and Path(value).expanduser().exists():
            settings[option] = str(Path(value).expanduser().resolve())
    return config.changed(settings)


def as_before(config: Config, earlier: Config) -> Config:
    """What was left open takes the value that it was given when the run began."""
    wanted, stored = config.flat(), earlier.flat()
    return config.changed({option: stored[option] for option in OPEN if wanted[option] in (None, "auto")})


def settle(config: Config, device: torch.device) -> tuple[Config, Parts]:
    config = config.changed({"image.precision": choose_precision(config.image.precision, device)})
    if config.image.input == "auto":
        config = config.changed({"image.input": _input_for(config)})
    parts, chosen = Parts(config), dict[str, Any]()
    has_streams = any(model for _, model in config.streams)
    if None in (config.image.height, config.image.width) and (
        config.image.input in (*GRID_INPUTS, "boxes") or has_streams
    ):
        width, height = _size_for(
            parts.train, *(PIXEL_SIDES if config.image.input == "pixels" else BACKBONE_SIDES)
        )
        chosen |= {"image.height": config.image.height or height, "image.width": config.image.width or width}
    if config.train.epochs is None:
        epochs = math.ceil(ENOUGH_STEPS * config.train.batch_size / len(parts.train.examples))
        chosen["train.epochs"] = min(MOST_EPOCHS, max(FEWEST_EPOCHS, epochs))
    parts.config = config.changed(chosen)
    return parts.config, parts


def _input_for(config: Config) -> str:
    name = Parts(config).format_name
    if config.image.regions:
        return "bottom-up"
    if name == "clevr" and not (config.data.located() / "images").is_dir():
        return "scenes"
    return {"sort-of-clevr": "pixels", "clevr-expressions": "scenes", "refcoco": "boxes"}.get(
        name, "backbone"
    )


def _size_for(split: Split, least: int, most: int, multiple: int) -> list[int]:
    sample = np.unique(np.linspace(0, len(split.pictures) - 1, MEASURED_IMAGES).astype(int)).tolist()
    usual = np.median([load_picture(split, index, open_image).size for index in sample], 0)
    scaled = usual * np.clip(usual.max(), least, most) / usual.max()
    return [max(2 * multiple, multiple * round(side / multiple)) for side in scaled.tolist()]
