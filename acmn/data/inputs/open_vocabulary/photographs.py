"""Tells photographs from drawings and renders, on which a detector of everyday things sees little."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

SIDE = 48
MIN_PIXELS_A_SIDE = 96
# In grey levels: how far a plain pixel may be from its neighbours' mean, or from the image's median colour.
SMOOTH = 1.5
BACKGROUND = 12
# The median photograph has about a quarter of plain pixels, and a CLEVR render over three quarters.
MAX_PLAIN_SHARE = 0.55


def are_photographs(images: Iterable[Image.Image]) -> bool:
    """Whether most of them are large enough, and busy nearly all over."""
    longer_side, plain = np.median([(max(image.size), plain_share(image)) for image in images], 0)
    return bool(longer_side >= MIN_PIXELS_A_SIDE and plain <= MAX_PLAIN_SHARE)


def plain_share(image: Image.Image) -> float:
    """The share of a thumbnail that is smooth, or has the colour of its background."""
    pixels = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BOX), float)
    inner = pixels[1:-1, 1:-1]
    around = (pixels[2:, 1:-1] + pixels[:-2, 1:-1] + pixels[1:-1, 2:] + pixels[1:-1, :-2]) / 4
    is_smooth = np.abs(inner - around).max(-1) < SMOOTH
    is_background = np.abs(inner - np.median(pixels, (0, 1))).max(-1) < BACKGROUND
    return float((is_smooth | is_background).mean())
