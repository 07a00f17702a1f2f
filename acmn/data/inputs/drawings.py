"""Pixels, with a drawing brought to a standard place and size."""

from collections.abc import Sequence

import numpy as np
import torch
from einops import rearrange
from torch.nn import functional as F

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.inputs.pixels import PixelInput
from acmn.data.pictures import Picture

# The frame reaches this many standard deviations of the ink from its centre.
REACH = 2.4
# A pixel is paper if it differs from the median colour by less than this, out of 255.
PAPER_TOLERANCE = 8
MIN_PAPER_SHARE = 0.5


class DrawingInput(PixelInput):
    """Where a character stands on its page says nothing of its class, and takes long to learn to ignore."""

    def __init__(self, config: Config, device: torch.device) -> None:
        super().__init__(config, device)
        self.identity = f"framed {self.identity}"

    def pixels(self, split: Split, indices: Sequence[int]) -> np.ndarray:
        return frame(super().pixels(split, indices))

    def depict(self, picture: Picture, encoded: np.ndarray) -> Picture:
        return encoded


def frame(images: np.ndarray) -> np.ndarray:
    """images rows columns channels, as bytes -> the same, each centred and scaled by its ink's moments

    An image that is not mostly blank, such as a photograph, stays as it is.
    """
    planes = rearrange(
        torch.from_numpy(images), "images rows columns channels -> images channels rows columns"
    )
    paper = planes.flatten(2).median(-1).values[..., None, None].float()
    marks = planes - paper
    ink = marks.abs().amax(1)
    paper_share = (ink < PAPER_TOLERANCE).float().mean((1, 2))
    is_drawing = (paper_share > MIN_PAPER_SHARE) & (paper_share < 1)

    identity = torch.eye(2, 3).expand(len(images), 2, 3)
    places = F.affine_grid(identity, list(planes.shape), align_corners=False)  # images rows columns xy
    weights = (ink / ink.sum((1, 2), keepdim=True).clamp(min=1))[..., None]
    centre = (weights * places).sum((1, 2), keepdim=True)
    variance = (weights * (places - centre).square()).sum((1, 2), keepdim=True)
    # Half-way between one scale and one for each axis, so that a line stays narrow.
    spread = ((variance + variance.mean(-1, keepdim=True)) / 2).sqrt()
    framed = paper + F.grid_sample(marks, centre + REACH * spread * places, align_corners=False)
    framed = rearrange(framed.round().byte(), "images channels rows columns -> images rows columns channels")
    return np.where(is_drawing.numpy()[:, None, None, None], framed.numpy(), images)
