"""Images as pixels, for a CNN that trains with the model."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from PIL import Image
from torch import nn

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.inputs.base import ImageInput, SideLimits, extract, image_size, load_picture
from acmn.data.io.feature_cache import RaggedArray
from acmn.data.io.images import map_over_images
from acmn.data.pictures import open_image
from acmn.model.encoders.grid import GridEncoder, ObjectGridEncoder, feature_stem, pixel_stem

# Options that would not act on the open input.
GRID_OPTIONS = {
    "model.blocks",
    "model.presence",
    "model.keep",
    "model.keep_by",
    "model.merge",
    "train.binding",
}


class GridInput(ImageInput):
    """What the inputs share that resize an image and give a grid of features."""

    is_grid: ClassVar[bool] = True
    side_limits: ClassVar[SideLimits | None] = SideLimits(128, 224, 32)

    def __init__(self, config: Config, device: torch.device) -> None:
        super().__init__(config, device)
        self.size = image_size(config)
        self.identity = f"pixels {self.size[0]}x{self.size[1]}"

    @classmethod
    def build_stem(cls, channels: int, width: int) -> nn.Module:
        """The first layers of the encoder."""
        return feature_stem(channels, width)

    @classmethod
    def build_encoder(cls, config: Config, channels: int, finds_objects: bool) -> nn.Module:
        model = config.model
        stem = cls.build_stem(channels, model.cell)
        if not finds_objects:
            return GridEncoder(stem, model.cell, model.blocks)
        by_novelty = model.keep is not None and model.keep_by == "novelty"
        return ObjectGridEncoder(stem, model.cell, model.blocks, model.keep, by_novelty, model.merge)

    def pixels(self, split: Split, indices: Sequence[int]) -> np.ndarray:
        """images rows columns channels. Nothing is cropped, so attention lines up with the image."""
        shape = (self.size[1], self.size[0], 3)

        def load(index: int) -> np.ndarray:
            picture = split.pictures[index]
            if isinstance(picture, np.ndarray) and picture.shape == shape and picture.dtype == np.uint8:
                return picture
            image = load_picture(split, index, open_image)
            return np.asarray(image.resize(self.size, Image.Resampling.BICUBIC))

        return np.stack(map_over_images(load, indices))


class PixelInput(GridInput):
    """The image itself, with one cell for 8 by 8 pixels."""

    gives_pixels = True
    side_limits = SideLimits(32, 96, 8)

    @classmethod
    def build_stem(cls, channels: int, width: int) -> nn.Module:
        return pixel_stem(width)

    def encode(self, split: Split, cache: Path | None = None) -> RaggedArray:
        return extract(split, lambda indices: self.pixels(split, indices), self.identity, cache)
