"""Images as pixels, for a CNN that trains with the model."""

import time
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

# Seconds for one image. A quicker one is mostly Python, and threads would take four times as long.
WORTH_THREADS = 1e-3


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

        started, first = time.perf_counter(), load(indices[0])
        if time.perf_counter() - started < WORTH_THREADS or torch.get_num_threads() == 1:
            return np.stack([first, *map(load, indices[1:])])
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            return np.stack([first, *pool.map(load, indices[1:])])
