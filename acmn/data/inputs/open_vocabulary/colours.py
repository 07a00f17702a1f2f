"""The colours of a box, read from its pixels."""

import numpy as np
import torch
from einops import einsum
from PIL import Image
from torch import Tensor

from acmn.data.boxes import coverage
from acmn.model.encoders.geometry import sides_of

# The basic colour terms of Berlin and Kay 1969.
COLOURS = ("black", "gray", "white", "brown", "pink", "red", "orange", "yellow", "green", "blue", "purple")
# The hue, in degrees, at which each one ends.
HUES = {"red": 14, "orange": 40, "yellow": 68, "green": 170, "blue": 255, "purple": 305, "pink": 342}
SIDE = 128
# A box's middle is mostly the thing itself, and its surroundings mostly not.
MIDDLE = 0.6
SURROUNDINGS = 1.3


def colours_of(image: Image.Image, boxes: Tensor) -> Tensor:
    """cells 4 -> cells channels: each colour's share of the middle and of the surroundings, and mean RGB"""
    small = image.resize((SIDE, SIDE), Image.Resampling.BOX)
    shares = torch.eye(len(COLOURS))[name_pixels(small)]
    rgb = torch.from_numpy(np.array(small)) / 255
    middle = _scaled(boxes, MIDDLE)
    return torch.cat(
        [_mean(shares, middle), _mean(shares, _scaled(boxes, SURROUNDINGS)), _mean(rgb, middle)], -1
    )


def name_pixels(image: Image.Image) -> np.ndarray:
    """-> rows columns: each pixel's index in COLOURS"""
    hue, saturation, value = np.asarray(image.convert("HSV")).transpose(2, 0, 1) / 255
    hue = 360 * hue
    is_dull = (saturation < 0.16) | (saturation * value < 0.08)
    is_warm = (hue > 10) & (hue < 50)
    is_reddish = (hue < HUES["red"]) | (hue >= HUES["pink"])
    rules = [
        ("black", (value < 0.16) | ((value < 0.27) & (saturation < 0.5))),
        ("white", is_dull & (value > 0.72)),
        ("gray", is_dull),
        ("brown", is_warm & ((value < 0.62) | (saturation < 0.5))),
        ("pink", is_reddish & (saturation < 0.45) & (value > 0.6)),
        *((name, hue < end) for name, end in HUES.items()),
    ]
    return np.select(
        [holds for _, holds in rules], [COLOURS.index(name) for name, _ in rules], COLOURS.index("red")
    )


def _scaled(boxes: Tensor, factor: float) -> Tensor:
    margins = sides_of(boxes).clamp(min=1 / SIDE) * factor / 2
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    return torch.cat([centres - margins, centres + margins], -1)


def _mean(planes: Tensor, boxes: Tensor) -> Tensor:
    """rows columns channels, cells 4 -> cells channels"""
    down, across = (weights / weights.sum(1, keepdim=True) for weights in coverage(boxes, SIDE))
    by_column = einsum(down, planes, "cells rows, rows columns channels -> cells columns channels")
    return einsum(across, by_column, "cells columns, cells columns channels -> cells channels")
