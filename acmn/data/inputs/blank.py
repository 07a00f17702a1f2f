"""No image at all."""

from pathlib import Path

import numpy as np
import torch

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.inputs.base import ImageInput, boxes_in, load_each, region_rows
from acmn.data.io.feature_cache import RaggedArray
from acmn.data.pictures import Picture, Regions


class NoInput(ImageInput):
    """One empty cell, for a model that is meant to be blind."""

    needs_images = False
    cells_are_places = False

    def __init__(self, config: Config, device: torch.device) -> None:
        super().__init__(config, device)
        self.identity = "none"

    def encode(self, split: Split, cache: Path | None = None) -> RaggedArray:
        empty = region_rows(np.array([[0.0, 0, 1, 1]]), np.zeros((1, 0)))
        return load_each(split, lambda picture: empty)

    def depict(self, picture: Picture, encoded: np.ndarray) -> Picture:
        return Regions(boxes_in(encoded), (1, 1))

    def save_sample(self, picture: Picture, folder: Path) -> Path:
        return super().save_sample(None, folder)
