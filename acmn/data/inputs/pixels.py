"""Images as pixels, for a CNN that trains with the model."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from acmn.data.example import Picture, Split
from acmn.data.inputs import ImageInput, load_picture
from acmn.data.inputs.cache import extract
from acmn.errors import AcmnError, reading

MOST_PIXELS = 80_000_000


class PixelInput(ImageInput):
    def __init__(self, height: int, width: int) -> None:
        super().__init__()
        self.size = (width, height)
        self.identity = f"pixels {width}x{height}"

    def encode(self, split: Split, cache: Path | None = None) -> np.ndarray:
        return extract(split, lambda indices: self.pixels(split, indices), self.identity, cache)

    def pixels(self, split: Split, indices: Sequence[int]) -> np.ndarray:
        """images rows columns channels. Nothing is cropped, so attention lines up with the image."""

        def load(index: int) -> np.ndarray:
            return np.asarray(
                load_picture(split, index, open_image).resize(self.size, Image.Resampling.BICUBIC)
            )

        if not isinstance(split.pictures[0], Path) or len(indices) == 1:
            return np.stack([load(index) for index in indices])
        with ThreadPoolExecutor() as pool:
            return np.stack(list(pool.map(load, indices)))

    def save_sample(self, picture: Picture, path: Path) -> None:
        open_image(picture).save(path)


def open_image(picture: Picture) -> Image.Image:
    """Return the picture as a viewer shows it: upright, in RGB, with white behind any transparency."""
    if isinstance(picture, dict):
        raise AcmnError("this run was trained on images, and cannot take a scene")
    name = picture if isinstance(picture, Path) else "the image"
    with reading(name, Image.DecompressionBombError, SyntaxError, TypeError):
        if isinstance(picture, Path):
            with Image.open(picture) as image:
                return _as_rgb(image)
        return _as_rgb(Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture)


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.width * image.height > MOST_PIXELS:
        raise ValueError(f"it has {image.width} x {image.height} pixels; the limit is {MOST_PIXELS:,}")
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):  # Pillow's own conversion clips these at 255.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
