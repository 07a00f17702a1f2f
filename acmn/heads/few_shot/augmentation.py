"""Random changes to an episode's pixels. Images are images rows columns channels, as bytes."""

import torch
from einops import rearrange
from torch import Tensor
from torch.nn import functional as F

# A warp moves the points of a grid with this side, and the pixels between them follow smoothly.
WARP_SIDE = 4


def jitter(images: Tensor, amount: float, warp: float) -> Tensor:
    """Each under a random affine map, and bent as another hand might draw it."""
    planes = rearrange(images, "images rows columns channels -> images channels rows columns").float()
    noise = 2 * planes.new_empty(len(planes), 2, 3).uniform_() - 1
    maps = torch.eye(2, 3, device=images.device) + amount * noise
    grid = F.affine_grid(maps, list(planes.shape), align_corners=False)
    if warp:
        moves = planes.new_empty(len(planes), 2, WARP_SIDE, WARP_SIDE).uniform_(-warp, warp)
        moves = F.interpolate(moves, planes.shape[2:], mode="bilinear")
        grid = grid + rearrange(moves, "images xy rows columns -> images rows columns xy")
    moved = F.grid_sample(planes, grid, padding_mode="border", align_corners=False)
    moved = rearrange(moved, "images channels rows columns -> images rows columns channels")
    return moved.byte().contiguous()


def mirror(images: Tensor, is_mirrored: Tensor) -> Tensor:
    """is_mirrored: images"""
    return torch.where(is_mirrored[:, None, None, None], images.flip(2), images)
