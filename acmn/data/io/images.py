"""Image files as a viewer shows them."""

import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from PIL import ExifTags, Image, ImageOps

from acmn.errors import AcmnError, read_errors

Item = TypeVar("Item")
Loaded = TypeVar("Loaded")

MAX_PIXELS = 80_000_000
QUARTER_TURNS = (5, 6, 7, 8)  # of EXIF's orientations
# Seconds for one image. A quicker one is mostly Python, and threads would take four times as long.
WORTH_THREADS = 1e-3
# A path has lost one of the two slashes.
_WEB_ADDRESS = re.compile(r"(?:^|[/\\])((?:https?|ftp|s3|gs):)[/\\]+(.*)", re.IGNORECASE)


def read_image(source: Path | np.ndarray | Image.Image) -> Image.Image:
    """Upright, in RGB, and with white behind any transparency."""
    name = source if isinstance(source, Path) else "the image"
    if isinstance(source, Path) and (address := _WEB_ADDRESS.search(str(source))) and not source.exists():
        raise AcmnError(
            f"{address[1]}//{address[2]} is a web address (URL), and acmn reads only files; "
            "download the image, and give its path"
        )
    with read_errors(name, Image.DecompressionBombError, SyntaxError, TypeError):
        if isinstance(source, Path):
            with Image.open(source) as image:
                return _as_rgb(image)
        return _as_rgb(Image.fromarray(source) if isinstance(source, np.ndarray) else source)


def upright_size(path: Path) -> tuple[int, int]:
    """The width and height of `read_image`'s result, from the file's header."""
    with read_errors(path, Image.DecompressionBombError, SyntaxError, TypeError), Image.open(path) as image:
        is_turned = image.getexif().get(ExifTags.Base.Orientation) in QUARTER_TURNS
        return (image.height, image.width) if is_turned else image.size


def map_over_images(load: Callable[[Item], Loaded], items: Sequence[Item]) -> list[Loaded]:
    """In order, and on several threads if the first one shows that this pays."""
    started = time.perf_counter()
    first = load(items[0])
    if time.perf_counter() - started < WORTH_THREADS or torch.get_num_threads() == 1:
        return [first, *map(load, items[1:])]
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return [first, *pool.map(load, items[1:])]


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.width * image.height > MAX_PIXELS:
        raise ValueError(f"it has {image.width} x {image.height} pixels; the limit is {MAX_PIXELS:,}")
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_deep_grey_as_bytes(np.asarray(image)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _deep_grey_as_bytes(values: np.ndarray) -> np.ndarray:
    """Pillow's own conversion clips at 255. Whole numbers are 16-bit, as in a PNG, and floats run to 1."""
    is_float = values.dtype.kind == "f"
    white = 1 if is_float else 65535
    # Wide integers that stop at 255 could be 8-bit or nearly black.
    is_ambiguous = not is_float and values.itemsize > 2 and 0 < values.max() <= 255
    if is_ambiguous or not (values.min() >= 0 and values.max() <= white):
        raise ValueError(
            f"its grey values run from {values.min():g} to {values.max():g}, so black and white are unknown; "
            "save it as an 8-bit or 16-bit PNG"
        )
    return (np.rint(values * 255) if is_float else values >> 8).astype(np.uint8)
