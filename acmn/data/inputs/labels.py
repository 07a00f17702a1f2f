"""Annotated boxes, each described by the words of its label."""

import zlib
from functools import cache
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.inputs.base import ImageInput, load_each, region_rows
from acmn.data.io.feature_cache import RaggedArray
from acmn.data.pictures import Picture, open_regions, save_regions
from acmn.errors import AcmnError

CODE_WIDTH = 32


class AnnotatedBoxes(ImageInput):
    """What the inputs share whose cells are the given boxes."""

    accepts: ClassVar[tuple[str, ...]] = ("boxes",)
    cells_are_objects: ClassVar[bool] = True

    def depict(self, picture: Picture, encoded: np.ndarray) -> Picture:
        return open_regions(picture)

    def save_sample(self, picture: Picture, folder: Path) -> Path:
        save_regions(open_regions(picture), folder / "sample.json")
        return folder / "sample.json"


class LabelInput(AnnotatedBoxes):
    """It needs no images."""

    needs_images = False

    def __init__(self, config: Config, device: torch.device) -> None:
        super().__init__(config, device)
        self.identity = "labelled boxes"

    def encode(self, split: Split, cache: Path | None = None) -> RaggedArray:
        return load_each(split, _rows)


@cache
def word_code(word: str) -> np.ndarray:
    """A fixed random vector, so that labels need no vocabulary."""
    return np.random.default_rng(zlib.crc32(word.encode(errors="replace"))).choice([-0.5, 0.5], CODE_WIDTH)


def _rows(picture: Picture) -> np.ndarray:
    regions = open_regions(picture)
    if not regions.labels:
        raise AcmnError("this run reads the boxes' labels, and the picture has none")
    codes = [sum(map(word_code, label.lower().split() or [""])) for label in regions.labels]
    return region_rows(regions.boxes, np.array(codes))
