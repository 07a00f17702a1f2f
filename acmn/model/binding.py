"""A contrastive loss that binds words to cells, from nothing but which question goes with which image."""

import torch
from torch import Tensor
from torch.nn import functional as F

from acmn.model.batch import Forest, Reading

# The share of training over which the loss fades out.
BINDING_SHARE = 0.1


def fading_binding_loss(reading: Reading, forest: Forest, weight: float, progress: float) -> Tensor | float:
    """The weighted loss. It fades out, since questions also name things that are not there."""
    weight *= 1 - progress / BINDING_SHARE
    if weight <= 0 or reading.queries is None:
        return 0.0
    return weight * binding_loss(reading.queries, reading, forest)


def binding_loss(queries: Tensor, reading: Reading, forest: Forest) -> Tensor:
    """A noun's query (nodes width) should find a better match in its own image than in the batch's others.

    Answers alone say little about where a word should look, and from images training can stay blind for good.
    """
    cells = reading.cells
    with torch.autocast(cells.features.device.type, enabled=False):
        keys = cells.features.flatten(0, 1).to(queries.dtype)
        log_presence = cells.log_presence.to(queries.dtype).log_softmax(-1).flatten()
        matches = torch.addmm(log_presence, queries, keys.T).unflatten(1, cells.log_presence.shape)
        losses = F.cross_entropy(matches.logsumexp(-1), forest.image, reduction="none")
    return (losses * forest.is_noun_or_root).sum() / forest.is_noun_or_root.sum()
