"""The table of data formats, and which split plays which part."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from acmn.config import Config
from acmn.data import clevr, clevr_grounding, sort_of_clevr
from acmn.data.example import Grounding, Split
from acmn.errors import AcmnError

HELD_OUT = "held-out"
HELD_OUT_SHARE = 0.04
MOST_HELD_OUT = 1000


class Format(NamedTuple):
    read: Callable[[Config, str], Split]
    ground: Callable[[Config, Split], dict[int, Grounding]]
    select_on: str  # chooses the checkpoint
    report_on: str  # is scored once, at the end


FORMATS = {
    "sort-of-clevr": Format(sort_of_clevr.read, sort_of_clevr.ground, select_on="val", report_on="test"),
    # CLEVR's test answers are secret, so val is the figure that people quote, and it must choose nothing.
    "clevr": Format(clevr.read, clevr_grounding.ground, select_on=HELD_OUT, report_on="val"),
}


def read_training_splits(config: Config) -> tuple[Split, Split]:
    """Return the split to learn from and the split that chooses the checkpoint."""
    format = FORMATS[config.data.format]
    whole = format.read(config, "train")
    order = np.random.default_rng(0).permutation(len(whole.pictures)).tolist()
    if format.select_on == HELD_OUT:
        if len(order) < 2:
            raise AcmnError(f"{whole.source} needs two images or more, as some are held out for validation")
        count = min(MOST_HELD_OUT, max(1, round(HELD_OUT_SHARE * len(order))))
        selection, order = whole.only_pictures(sorted(order[:count]), HELD_OUT), order[count:]
    else:
        selection = format.read(config, format.select_on)
    kept = max(1, round(config.data.fraction * len(order)))
    return whole.only_pictures(sorted(order[:kept]), "train"), selection


def read_split(config: Config, name: str | None = None) -> Split:
    format = FORMATS[config.data.format]
    if name == format.select_on == HELD_OUT:
        return read_training_splits(config)[1]
    return format.read(config, name or format.report_on)


def read_groundings(config: Config, split: Split) -> dict[int, Grounding]:
    """Keyed by an example's row, for the examples whose nouns the data can place."""
    source = replace(split, name="train") if split.name == HELD_OUT else split
    return FORMATS[config.data.format].ground(config, source)
