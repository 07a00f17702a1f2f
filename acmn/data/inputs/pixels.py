"""Images as pixels, for a CNN that trains with the model."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from acmn.data.example import Split
from acmn.data.inputs import ImageInput, extract, load_picture
from acmn.data.pictures import open_image
from acmn.data.store import Rows


class PixelInput(ImageInput):
    def __init__(self, size: tuple[int, int]) -> None:
        super().__init__()
        self.size = size
        self.identity = f"pixels {size[0]}x{size[1]}"

    def encode(self, split: Split, cache: Path | None = None) -> Rows:
        return extract(split, lambda indices: self.pixels(split, indices), self.identity, cache)

    def pixels(self, split: Split, indices: Sequence[int]) -> np.ndarray:
        """images rows columns channels. Nothing is cropped, so attention lines up with the image."""

        def load(index: int) -> np.ndarray:
            picture = split.pictures[index]
            fits = (self.size[1], self.size[0], 3), np.uint8
            if isinstance(picture, np.ndarray) and (picture.shape, picture.dtype) == fits:
                return picture
            return np.asarray(
                load_picture(split, index, open_image).resize(self.size, Image.Resampling.BICUBIC)
            )

        threads = min(torch.get_num_threads(), len(indices))
        if isinstance(split.pictures[0], np.ndarray) or threads == 1:
            return np.stack([load(index) for index in indices])
        with ThreadPoolExecutor(threads) as pool:
            return np.stack(list(pool.map(load, indices)))
