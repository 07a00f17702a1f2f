"""From a `Reading` to the maps that a picture draws."""

import math

import numpy as np
import torch
from torch import Tensor

from acmn.model.batch import Batch, Cells, NodeRole, Reading


def scatter_to_grid(maps: Tensor, elsewhere: float, batch: Batch, cells: Cells) -> np.ndarray:
    """nodes cells, for the cells that the encoder kept -> nodes cells, for all of the input's"""
    whole = torch.full((len(maps), math.prod(cells.shape)), float(elsewhere))
    return whole.scatter_(1, cells.origin.cpu()[batch.forest.image], maps.float().cpu()).numpy()


def has_no_map(batch: Batch, reading: Reading) -> np.ndarray:
    """nodes: whether each has no object, and no child with one"""
    if reading.has_found is None or batch.forest.role is None:
        return np.zeros(len(batch.forest.example), bool)
    return (batch.forest.role == NodeRole.BLIND).numpy()


def finds_nothing(batch: Batch, reading: Reading) -> np.ndarray:
    """nodes: whether each looked, and no cell fits"""
    if reading.has_found is None:
        return np.zeros(len(batch.forest.example), bool)
    return ~reading.has_found.cpu().numpy()
