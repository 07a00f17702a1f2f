"""The encoder of the open-vocabulary input."""

import torch
from einops import rearrange, repeat
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.model.batch import ABSENT, Cells, Detections
from acmn.model.encoders.geometry import MIN_SIDE, PAIR_FEATURES, pair_features, sides_of

# A cell's columns, in order. The rest are its two keys.
COLUMNS = {
    "is_real": 1,
    "centre": 2,
    "box": 4,
    "area": 1,
    "is_whole": 1,
    "is_candidate": 1,
    "confidence": 1,
    "colours": 25,
}
TOWERS = 2
RELATION_CHANNELS = 12
PAIR_WIDTH = 24
# Logits are scaled about this one, which lies between those of a thing that is there and one that is not.
TYPICAL_LOGIT = -4.0
LOGIT_SPREAD = 2.0
COLOUR_GAIN = 3.0
LOOK_GAIN = 0.3
LOOK_DROPOUT = 0.3


def columns_of(rows: Tensor) -> tuple[dict[str, Tensor], Tensor]:
    """... channels -> each of COLUMNS by name, and the keys: ... towers channels"""
    *named, keys = rows.split([*COLUMNS.values(), rows.shape[-1] - sum(COLUMNS.values())], -1)
    return dict(zip(COLUMNS, named, strict=True)), keys.unflatten(-1, (TOWERS, -1))


def key_width(channels: int) -> int:
    """Of one key, and so of a text's vector, where a cell has this many channels."""
    return (channels - sum(COLUMNS.values())) // TOWERS


class DetectionEncoder(nn.Module):
    """v is made of a box's look, its place and colours, and how it stands among the other boxes."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.look = nn.Linear(channels - sum(COLUMNS.values()), width, bias=False)
        self.dropout = nn.Dropout(LOOK_DROPOUT)
        self.pair = nn.Sequential(
            nn.Linear(PAIR_FEATURES + 2, PAIR_WIDTH), nn.ReLU(), nn.Linear(PAIR_WIDTH, 2 * RELATION_CHANNELS)
        )
        plain = COLUMNS["colours"] + 13 + RELATION_CHANNELS
        self.plain = nn.Linear(plain, width)
        self.mlp = nn.Sequential(nn.Linear(plain, width), nn.ReLU(), nn.Linear(width, width))
        self.norm = nn.LayerNorm(width)
        self.presence = nn.Linear(width, 1)

    def forward(self, rows: Tensor) -> Cells:
        """rows: images cells channels"""
        images, count, _ = rows.shape
        columns, keys = columns_of(rows.to(self.look.weight.dtype))
        boxes = columns["box"]
        absence = ABSENT * (1 - columns["is_real"][..., 0])
        confidence = (columns["confidence"] - TYPICAL_LOGIT) / LOGIT_SPREAD
        directions = F.normalize(keys, dim=-1)

        # A box that overlaps a surer one with the same look is the same thing again.
        likeness = directions[:, :, 0] @ directions[:, :, 0].mT
        surer = confidence[:, None] - confidence[:, :, None]
        pairs = self.pair(torch.cat([pair_features(boxes), 4 * likeness[..., None] - 3, surer], -1))
        relations, messages = pairs.chunk(2, -1)
        is_other = 1 - torch.eye(count, device=rows.device)
        neighbours = (messages.relu() * (is_other * columns["is_real"].mT)[..., None]).amax(2)

        plain = [
            COLOUR_GAIN * columns["colours"],
            2 * columns["centre"],
            4 * columns["centre"].square() - 1,
            4 * boxes - 2,
            sides_of(boxes).clamp(min=MIN_SIDE).log() + 1.5,
            3 * columns["area"],
            2 * columns["is_whole"],
            confidence,
            neighbours,
        ]
        described = torch.cat(plain, -1)
        look = self.look(directions.flatten(2)) * (LOOK_GAIN * keys.shape[-1] ** 0.5)
        features = self.norm(self.plain(described) + self.mlp(described) + self.dropout(look))
        log_presence = F.logsigmoid(self.presence(features)[..., 0] + 2) + absence
        detections = Detections(
            keys=rearrange(keys, "images cells towers channels -> images towers cells channels").contiguous(),
            relations=rearrange(relations.to(keys.dtype), "images i j channels -> images i (channels j)"),
            is_whole=columns["is_whole"][..., 0],
            is_candidate=columns["is_candidate"][..., 0],
        )
        origin = repeat(torch.arange(count, device=rows.device), "cells -> images cells", images=images)
        return Cells(features, columns["centre"], log_presence, origin, (count,), detections)
