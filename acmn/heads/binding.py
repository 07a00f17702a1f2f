"""A contrastive loss that binds words to cells, from nothing but which question goes with which image."""

import torch
from torch import Tensor
from torch.nn import functional as F

from acmn.model.batch import Forest, Reading

BINDING_SHARE = 0.1


def fading_binding_loss(reading: Reading, forest: Forest, weight: float, progress: float) -> Tensor | float:
    """It fades out, since questions also name things that are not there."""
    weight *= 1 - progress / BINDING_SHARE
    return weight * binding_loss(reading, forest) if weight > 0 and reading.queries is not None else 0.0


def binding_loss(reading: Reading, forest: Forest) -> Tensor:
    """A noun should find a better match in its own image than in the batch's others.

    Answers alone say little about where a word should look, and from images training can stay blind for good.
    """
    assert reading.queries is not None
    cells = reading.cells
    with torch.autocast(cells.features.device.type, enabled=False):
        keys, log_presence = cells.features.flatten(0, 1), cells.log_presence.log_softmax(-1).flatten()
        matches = torch.addmm(log_presence, reading.queries, keys.T).unflatten(1, cells.log_presence.shape)
        losses = F.cross_entropy(matches.logsumexp(-1), forest.image, reduction="none")
    return (losses * forest.names_thing).sum() / forest.names_thing.sum()
