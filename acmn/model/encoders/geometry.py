"""How one box stands to another. A box is left, top, right and bottom, in fractions of the image."""

import torch
from torch import Tensor

# Sides are at least this long wherever they divide.
MIN_SIDE = 0.01
PAIR_FEATURES = 16
OFFSET_GAIN = 3.0


def sides_of(boxes: Tensor) -> Tensor:
    """... 4 -> ... 2: width and height"""
    return boxes[..., 2:] - boxes[..., :2]


def shared_sides(first: Tensor, second: Tensor) -> Tensor:
    """... i 4, ... j 4 -> ... i j 2: the width and the height over which each pair overlaps"""
    starts = torch.maximum(first[..., :, None, :2], second[..., None, :, :2])
    ends = torch.minimum(first[..., :, None, 2:], second[..., None, :, 2:])
    return (ends - starts).clamp(min=0)


def overlap(first: Tensor, second: Tensor) -> Tensor:
    """... i 4, ... j 4 -> ... i j: intersection over union"""
    shared = shared_sides(first, second).prod(-1)
    areas = sides_of(first).prod(-1)[..., :, None] + sides_of(second).prod(-1)[..., None, :]
    return shared / (areas - shared).clamp(min=1e-9)


def pair_features(boxes: Tensor) -> Tensor:
    """images cells 4 -> images i j PAIR_FEATURES: how box j stands to box i"""
    own = boxes[:, :, None]
    other = boxes[:, None]
    own_sides = sides_of(own).clamp(min=MIN_SIDE)
    other_sides = sides_of(other).clamp(min=MIN_SIDE)
    offsets = (other[..., :2] + other[..., 2:] - own[..., :2] - own[..., 2:]) / 2
    shared = shared_sides(boxes, boxes)
    shared_area = shared.prod(-1, keepdim=True)
    features = [
        OFFSET_GAIN * offsets,
        (2 * offsets / own_sides).asinh(),
        (other_sides / own_sides).log() / 2,
        shared / own_sides.minimum(other_sides),
        shared_area / own_sides.prod(-1, keepdim=True),  # how far j covers i
        shared_area / other_sides.prod(-1, keepdim=True),  # how far j lies in i
        2 * overlap(boxes, boxes)[..., None],
        OFFSET_GAIN * (other[..., 2:] - own[..., :2]),  # from i's left and top to j's right and bottom
        OFFSET_GAIN * (other[..., :2] - own[..., 2:]),
        OFFSET_GAIN * (other[..., 3:] - own[..., 3:]),  # on a floor, the lower one is in front
    ]
    return torch.cat(features, -1)
