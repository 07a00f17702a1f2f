"""Layers in which the cells attend to one another before the tree reads them."""

import math

import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.model.batch import Cells

HEADS = 4
DIRECTIONS = 8
GEOMETRY_GAIN = 8.0


class GraphAttention(nn.Module):
    """Attention between cells, biased by the offset and the distance from one to the other."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        inner = HEADS * math.ceil(width / HEADS)
        self.project = nn.Linear(inputs, 3 * inner)
        self.geometry: nn.Module = nn.Linear(4, HEADS, bias=False)
        self.output = nn.Linear(inner, width)

    def bias(self, offsets: Tensor) -> Tensor:
        """images cells cells xy -> images cells cells heads"""
        distance = (offsets.square().sum(-1, keepdim=True) + 1e-4).sqrt()
        return GEOMETRY_GAIN * self.geometry(torch.cat([offsets, distance, (-8 * distance).exp()], -1))

    def forward(self, features: Tensor, cells: Cells) -> Tensor:
        """images cells inputs -> images cells width"""
        queries, keys, values = rearrange(
            self.project(features),
            "images cells (role heads width) -> role images heads cells width",
            role=3,
            heads=HEADS,
        )
        offsets = cells.positions[:, None] - cells.positions[:, :, None]
        bias = rearrange(self.bias(offsets), "images i j heads -> images heads i j")
        logits = queries @ keys.mT * keys.shape[-1] ** -0.5 + bias + cells.log_presence[:, None, None]
        attended = logits.softmax(-1) @ values
        return self.output(rearrange(attended, "images heads cells width -> images cells (heads width)"))


class SpatialGraphAttention(GraphAttention):
    """The bias goes by the edge's label: one of eight directions, or the cell itself."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs, width)
        self.geometry = nn.Embedding(DIRECTIONS + 1, HEADS)

    def bias(self, offsets: Tensor) -> Tensor:
        """images cells cells xy -> images cells cells heads"""
        angle = torch.atan2(*offsets.unbind(-1))
        sector = (angle * DIRECTIONS / (2 * torch.pi)).round().long() % DIRECTIONS
        return self.geometry(sector.masked_fill((offsets == 0).all(-1), DIRECTIONS))


class SelfAttentionEncoder(nn.Module):
    """Gives any image encoder a view of the whole image, which a deep stack of convolutions would have."""

    def __init__(self, encoder: nn.Module, width: int, layers: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.attentions = nn.ModuleList(GraphAttention(width, width) for _ in range(layers))
        self.mlps = nn.ModuleList(
            nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
            for _ in range(layers)
        )

    def forward(self, images: Tensor) -> Cells:
        """images: whatever the inner encoder takes"""
        cells = self.encoder(images)
        features = cells.features
        for attention, mlp in zip(self.attentions, self.mlps, strict=True):
            features = features + attention(features, cells)
            features = F.layer_norm(features + mlp(features), features.shape[-1:])
        return cells._replace(features=features)
