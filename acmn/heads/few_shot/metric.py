"""Metric learning: classify a query by how it compares with the support."""

import torch
from einops import einsum
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.heads.few_shot.base import Method


class Prototypical(Method):
    """Snell et al. 2017: the squared distance to each class's mean."""

    def classify(self, support: Tensor, queries: Tensor) -> Tensor:
        prototypes = support.mean(2)
        # The query's own length is the same for every class, and drops out of the softmax.
        return self.log_scale.exp() * (queries @ prototypes.mT - prototypes.square().sum(-1)[:, None] / 2)


class Matching(Method):
    """Vinyals et al. 2016: attention over the support, by cosine, summed within each class."""

    def classify(self, support: Tensor, queries: Tensor) -> Tensor:
        pattern = "episodes queries width, episodes ways shots width -> episodes queries ways shots"
        return (self.log_scale.exp() * einsum(queries, F.normalize(support, dim=-1), pattern)).logsumexp(-1)


class Siamese(Method):
    """Koch et al. 2015: a weighted L1 distance says whether two images share a class."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__(width, classes)
        self.weights = nn.Parameter(torch.full((width,), width**-0.5))
        self.threshold = nn.Parameter(torch.tensor(0.7))

    def classify(self, support: Tensor, queries: Tensor) -> Tensor:
        distances = torch.cdist(queries * self.weights, support.flatten(1, 2) * self.weights, p=1)
        logits = self.log_scale.exp() * (self.threshold - distances)
        return logits.unflatten(-1, support.shape[1:3]).amax(-1)

    def episode_loss(self, support: Tensor, queries: Tensor, ways: Tensor, classes: Tensor) -> Tensor:
        logits = self.classify(support[None], queries[None])[0]
        same = F.one_hot(ways, len(support)).float()
        # As many pairs of one class as of two.
        return F.binary_cross_entropy_with_logits(logits, same, 0.5 + 0.5 * (len(support) - 2) * same)
