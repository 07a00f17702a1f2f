"""Encoders in which cells attend to one another before the tree reads them."""

import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.model.baselines.base import QuestionEncoder
from acmn.model.batch import Batch, Cells, Reading, Senses
from acmn.model.encoders.words import TextEncoder
from acmn.model.trunk import Trunk, own_images

HEADS = 4
DIRECTIONS = 8
GEOMETRY_GAIN = 8.0


class GraphAttention(nn.Module):
    """Attention between cells, biased by the offset and the distance from one to the other."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.inner = HEADS * -(-width // HEADS)
        self.project = nn.Linear(inputs, 3 * self.inner)
        self.geometry = nn.Linear(4, HEADS, bias=False)
        self.output = nn.Linear(self.inner, width)

    def bias(self, offsets: Tensor) -> Tensor:
        """images cells cells xy -> images cells cells heads"""
        distance = (offsets.square().sum(-1, keepdim=True) + 1e-4).sqrt()
        return GEOMETRY_GAIN * self.geometry(torch.cat([offsets, distance, (-8 * distance).exp()], -1))

    def forward(self, features: Tensor, cells: Cells) -> Tensor:
        queries, keys, values = rearrange(
            self.project(features),
            "images cells (role heads width) -> role images heads cells width",
            role=3,
            heads=HEADS,
        )
        bias = self.bias(cells.positions[:, None] - cells.positions[:, :, None]).permute(0, 3, 1, 2)
        logits = queries @ keys.mT * keys.shape[-1] ** -0.5 + bias + cells.log_presence[:, None, None]
        return self.output(
            rearrange(logits.softmax(-1) @ values, "images heads cells width -> images cells (heads width)")
        )


class SpatialGraphAttention(GraphAttention):
    """The bias goes by the edge's label: one of eight directions, or the cell itself."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs, width)
        self.geometry = nn.Embedding(DIRECTIONS + 1, HEADS)  # type: ignore[assignment]

    def bias(self, offsets: Tensor) -> Tensor:
        sector = (torch.atan2(*offsets.unbind(-1)) * DIRECTIONS / (2 * torch.pi)).round().long() % DIRECTIONS
        return self.geometry(sector.masked_fill((offsets == 0).all(-1), DIRECTIONS))


class InContext(nn.Module):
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
        cells = self.encoder(images)
        features = cells.features
        for attention, mlp in zip(self.attentions, self.mlps, strict=True):
            features = features + attention(features, cells)
            features = F.layer_norm(features + mlp(features), features.shape[-1:])
        return cells._replace(features=features)


class ReGAT(Trunk):
    """Question-conditioned graph attention over implicit and spatial relations (Li et al. 2019)."""

    def __init__(self, trunk: Trunk, width: int) -> None:
        super().__init__()
        self.trunk = trunk
        self.summary_width = trunk.summary_width
        self.question = QuestionEncoder(trunk.text_encoder.embedding, width // 2)
        del self.question.embedding  # The trunk owns it, and a file cannot hold one tensor twice.
        self.graphs = nn.ModuleList(
            graph(width + self.question.width, width) for graph in (GraphAttention, SpatialGraphAttention)
        )

    @property
    def text_encoder(self) -> TextEncoder:
        return self.trunk.text_encoder

    def sense(self, batch: Batch) -> Senses:
        return self.trunk.sense(batch)

    def reason(self, batch: Batch, senses: Senses) -> Reading:
        question = self.question(senses.embedded, batch.texts).vector
        batch, own = own_images(batch, senses)
        features = own.cells.features
        joined = torch.cat([features, question[:, None].expand(-1, features.shape[1], -1)], -1)
        related = features + sum(graph(joined, own.cells) for graph in self.graphs)
        reading = self.trunk.reason(batch, own._replace(cells=own.cells._replace(features=related)))
        return reading._replace(cells=senses.cells)
