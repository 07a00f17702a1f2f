"""Resolves what depends on the machine or the data, so that a stored run means the same anywhere."""

import math
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from PIL import Image

from acmn.config import Config, with_unstored_options
from acmn.data.example import Split
from acmn.data.formats import format_of
from acmn.data.inputs import INPUTS, input_class, load_picture
from acmn.data.inputs.base import SideLimits
from acmn.data.inputs.open_vocabulary.photographs import are_photographs
from acmn.data.inputs.pixels import GRID_OPTIONS
from acmn.data.pictures import open_image
from acmn.registry import TASKS
from acmn.schema import all_traits
from acmn.utils.device import choose_precision

MEASURED_IMAGES = 32
MIN_EPOCHS = 3
MAX_EPOCHS = 30


def restore_auto(config: Config, earlier: Mapping[str, Any]) -> Config:
    """What was left open, or is newer than a run's `earlier` settings, takes the value that it had then."""
    wanted = config.flat()
    stored = Config(with_unstored_options(earlier)).flat()
    restored = {}
    for name, traits in all_traits().items():
        is_open = traits.is_resolved and wanted[name] in (None, "auto")
        is_newer = name not in earlier and name not in config.given
        if is_open or (is_newer and traits.if_not_stored):
            restored[name] = stored[name]
    return config.changed(restored)


def resolve_input(config: Config, device: torch.device) -> Config:
    """The input and its precision, which a reader needs to know."""
    config = config.changed({"image.precision": choose_precision(config.image.precision, device)})
    if config.image.input != "auto":
        return config
    asked_for = (name for name, kind in INPUTS.items() if kind.is_asked_for(config))
    return config.changed({"image.input": next(asked_for, None) or format_of(config).default_input(config)})


def resolve_photographs(config: Config, train: Split) -> Config:
    """Where `auto` chose a ResNet that the user has not set up, photographs get the open input instead."""
    if not input_class(config).gives_way_on_photographs or not TASKS[config.head.task].suits_open_input(
        config
    ):
        return config
    has_own_settings = any(name.startswith("image.") for name in config.given - {"image.precision"})
    if has_own_settings or config.given & GRID_OPTIONS or not are_photographs(_sample_of(train)):
        return config
    print("These are photographs, so image.input is open", file=sys.stderr)
    return config.changed({"image.input": "open"})


def resolve_sizes(config: Config, train: Split) -> Config:
    """The images' size, the number of epochs and the weight decay."""
    task = TASKS[config.head.task]
    chosen: dict[str, float] = {}
    limits = input_class(config).side_limits or task.stream_side_limits(config)
    if limits and None in (config.image.height, config.image.width):
        width, height = _size_for(train, limits)
        chosen["image.height"] = config.image.height or height
        chosen["image.width"] = config.image.width or width
    if config.train.epochs is None:
        epochs = math.ceil(input_class(config).enough_steps * task.batch_size(config) / len(train.examples))
        chosen["train.epochs"] = task.usual_epochs(config) or min(MAX_EPOCHS, max(MIN_EPOCHS, epochs))
    if config.train.weight_decay is None:
        chosen["train.weight_decay"] = input_class(config).weight_decay
    return config.changed(chosen)


def _sample_of(split: Split) -> Iterator[Image.Image]:
    for index in np.unique(np.linspace(0, len(split.pictures) - 1, MEASURED_IMAGES).astype(int)).tolist():
        yield load_picture(split, index, open_image)


def _size_for(split: Split, limits: SideLimits) -> list[int]:
    usual = np.median([image.size for image in _sample_of(split)], 0)
    scaled = usual * np.clip(usual.max(), limits.least, limits.most) / usual.max()
    return [limits.multiple * max(2, round(side / limits.multiple)) for side in scaled.tolist()]
