"""Boxes as left, top, right and bottom, in fractions of the image."""

import torch
from torch import Tensor

from acmn.model.encoders.geometry import overlap

WHOLE_IMAGE = torch.tensor([[0.0, 0.0, 1.0, 1.0]])


def coverage(boxes: Tensor, side: int) -> tuple[Tensor, Tensor]:
    """cells 4 -> cells rows, cells columns: how much of each row and column of a square grid a box covers"""
    edges = torch.arange(side + 1, device=boxes.device) / side

    def along(starts: Tensor, ends: Tensor) -> Tensor:
        return side * (ends[:, None].minimum(edges[1:]) - starts[:, None].maximum(edges[:-1])).clamp(min=0)

    return along(boxes[:, 1], boxes[:, 3]), along(boxes[:, 0], boxes[:, 2])


def suppress(boxes: Tensor, scores: Tensor, max_overlap: float, most: int) -> Tensor:
    """Non-maximum suppression: the indices of the best boxes, none of which overlaps a better one by more."""
    left = scores.argsort(descending=True, stable=True)
    kept: list[int] = []
    while len(left) and len(kept) < most:
        kept.append(int(left[0]))
        rest = left[1:]
        left = rest[overlap(boxes[left[:1]], boxes[rest])[0] <= max_overlap]
    return torch.tensor(kept, dtype=torch.long)
