"""Convolutional encoders, over pixels or over a frozen backbone's feature map."""

import torch
from einops import rearrange, reduce, repeat
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.model.batch import Cells
from acmn.model.encoders.merging import Merging, peaks_first
from acmn.model.encoders.regions import PositionalEncoding

SHIFT_GAIN = 0.05


def convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    """Convolution, BatchNorm and ReLU."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding=(kernel - stride + 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class ResidualBlock(nn.Sequential):
    """A 3x3 and a 1x1 convolution, added to their input."""

    def __init__(self, width: int) -> None:
        super().__init__(convolution(width, width, 3), nn.Conv2d(width, width, 1))

    def forward(self, input: Tensor) -> Tensor:
        """images width rows columns -> the same"""
        return input + super().forward(input)


def pixel_stem(width: int) -> nn.Sequential:
    """One cell for every 8 by 8 pixels. Even kernels keep each cell centred on its pixels."""
    return nn.Sequential(
        convolution(3, width // 3, 4, 2),
        convolution(width // 3, 2 * width // 3, 4, 2),
        convolution(2 * width // 3, width, 4, 2),
    )


def feature_stem(channels: int, width: int) -> nn.Sequential:
    """One cell for each of a backbone's."""
    return convolution(channels, width, 1)


class GridEncoder(nn.Module):
    """Every cell of the convolutional map counts alike."""

    def __init__(self, stem: nn.Module, width: int, blocks: int) -> None:
        super().__init__()
        self.cnn = nn.Sequential(stem, *(ResidualBlock(width) for _ in range(blocks)))
        self.locate = PositionalEncoding(width)

    def forward(self, images: Tensor) -> Cells:
        """images: images rows columns channels, as bytes or as features"""
        planes = rearrange(images, "images rows columns channels -> images channels rows columns")
        planes = planes.to(self.locate.place.weight.dtype)
        if images.dtype == torch.uint8:
            planes = planes / 127.5 - 1
        maps = self.cnn(planes)
        count, _, rows, columns = maps.shape
        features = rearrange(maps, "images width rows columns -> images (rows columns) width")
        origin = torch.arange(rows * columns, device=maps.device)
        origin = repeat(origin, "cells -> images cells", images=count)
        x = (2 * (origin % columns) + 1) / columns
        y = (2 * (origin // columns) + 1) / rows
        positions = torch.stack([x, y], -1).to(planes.dtype) - 1
        cells = Cells(features, positions, torch.zeros_like(positions[..., 0]), origin, (rows, columns))
        cells = self.select(cells, planes)
        return cells._replace(features=self.locate(cells.features, cells.positions))

    def select(self, cells: Cells, planes: Tensor) -> Cells:
        """The cells that go on to the trunk. planes: images channels rows columns"""
        return cells


class ObjectGridEncoder(GridEncoder):
    """Each cell learns its presence, whether it stands for an object, and where that object's centre is.

    An object that spans several cells can then be counted once and located finer than the grid. Until
    presence is learnt, it follows novelty, how far a cell's input lies from the image's mean. That gets
    training off the plateau where words and cells are not yet bound.
    """

    def __init__(
        self,
        stem: nn.Module,
        width: int,
        blocks: int,
        keep: int | None,
        by_novelty: bool,
        merges: bool = False,
    ) -> None:
        """Only `keep` cells go on: the most present, or the most novel."""
        super().__init__(stem, width, blocks)
        self.keep = keep
        self.by_novelty = by_novelty
        self.presence = nn.Linear(width, 1)
        self.novelty_weight = nn.Parameter(torch.tensor(1.0))
        self.mlp = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 2 * width),
            nn.GELU(),
            nn.Linear(2 * width, width),
        )
        self.shift = nn.Linear(width, 2)
        self.merge = Merging(width) if merges else None
        nn.init.zeros_(self.presence.weight)
        nn.init.zeros_(self.shift.weight)
        nn.init.constant_(self.presence.bias, -3.0)  # Most cells are background.

    def select(self, cells: Cells, planes: Tensor) -> Cells:
        """The kept cells, each with its presence and its object's centre."""
        rows, columns = cells.shape
        centred = planes - reduce(planes, "images channels rows columns -> images channels 1 1", "mean")
        novelty = F.adaptive_avg_pool2d(centred.square().sum(1).sqrt(), (rows, columns)).flatten(1)
        novelty = F.layer_norm(novelty, novelty.shape[-1:])
        logits = self.presence(cells.features)[..., 0] + self.novelty_weight * novelty

        ranked = novelty if self.by_novelty else logits
        if self.merge:
            ranked = peaks_first(ranked, cells.shape)
        kept = min(self.keep or rows * columns, rows * columns)
        origin = ranked.topk(kept, sorted=False).indices
        features = cells.features.take_along_dim(origin[..., None], 1)
        features = features + self.mlp(features)
        positions = cells.positions.take_along_dim(origin[..., None], 1) + SHIFT_GAIN * self.shift(features)
        cells = Cells(features, positions, F.logsigmoid(logits.gather(1, origin)), origin, cells.shape)
        return self.merge(cells) if self.merge else cells
