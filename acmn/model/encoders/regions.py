"""Encoders for inputs that are a list of regions, and not a grid."""

import torch
from einops import repeat
from torch import Tensor, nn

from acmn.model.batch import ABSENT, Cells

# The columns of a region before its features: whether it is real or padding, and its x and y.
REGION_HEADER = 3


class PositionalEncoding(nn.Module):
    """Adds x, y and x^2 + y^2 to a cell's features, which makes "nearest" a dot product."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.place = nn.Linear(3, width, bias=False)
        self.norm = nn.LayerNorm(width)

    def forward(self, features: Tensor, positions: Tensor) -> Tensor:
        """images cells width, images cells xy -> images cells width"""
        where = torch.cat([positions, positions.square().sum(-1, keepdim=True)], -1)
        return self.norm(features + self.place(where))


class RegionEncoder(nn.Module):
    """One linear layer for each region."""

    def __init__(self, channels: int, width: int) -> None:
        """`channels` includes the header."""
        super().__init__()
        self.project = nn.Linear(channels - REGION_HEADER, width)
        self.locate = PositionalEncoding(width)

    def forward(self, regions: Tensor) -> Cells:
        """regions: images cells channels"""
        images, count, _ = regions.shape
        regions = regions.to(self.project.weight.dtype)
        is_real = regions[..., 0]
        positions = regions[..., 1:REGION_HEADER]
        features = self.locate(self.project(regions[..., REGION_HEADER:]), positions)
        origin = repeat(torch.arange(count, device=regions.device), "cells -> images cells", images=images)
        return Cells(features, positions, ABSENT * (1 - is_real), origin, (count,))


class DescriptionEncoder(RegionEncoder):
    """The cells are the words of a text about the image, and each reads those around it."""

    REACH = 7

    def __init__(self, channels: int, width: int) -> None:
        super().__init__(channels, width)
        self.around = nn.Conv1d(width, width, 2 * self.REACH + 1, padding=self.REACH)
        self.output = nn.Sequential(nn.GELU(), nn.Linear(width, width))

    def forward(self, regions: Tensor) -> Cells:
        """regions: images words channels"""
        cells = super().forward(regions)
        present = cells.features * cells.log_presence.exp()[..., None]
        context = self.around(present.mT).mT
        return cells._replace(features=cells.features + self.output(context))
