"""Stanza's deep biaffine scorers, on states of [sentence, 1 + word, width] with the root first."""

import torch
from stanza.models.common.biaffine import DeepBiaffineScorer
from torch import Tensor, nn
from torch.nn.functional import pad

from parsers.batched.linear import MAX_ROWS, Linear


class _Scorer:
    def __init__(self, scorer: DeepBiaffineScorer) -> None:
        bilinear = scorer.scorer.W_bilin
        self._dependents = _features(scorer.W1)
        self._governors = _features(scorer.W2)
        self._bilinear = Linear(bilinear.weight.permute(2, 1, 0).flatten(0, 1))
        self._bias = bilinear.bias.detach()


class PairScorer(_Scorer):
    def __call__(self, states: Tensor) -> Tensor:
        """[sentence, dependent, head]"""
        rows = states.flatten(0, 1)
        dependents = self._bilinear(self._dependents(rows)).unflatten(0, states.shape[:2])
        governors = self._governors(rows).unflatten(0, states.shape[:2])
        return dependents @ governors.mT + self._bias


class RelationScorer(_Scorer):
    def __call__(self, states: Tensor, heads: Tensor) -> Tensor:
        """[sentence, word, relation] for the arcs to `heads` alone, where Stanza scores every pair."""
        rows = states.flatten(0, 1)
        roots = torch.arange(0, len(rows), states.shape[1])[:, None]
        dependents = self._dependents(rows)[(roots + torch.arange(1, states.shape[1])).flatten()]
        governors = self._governors(rows)[(roots + heads).flatten()]
        # In parts, because what lies between the two products is too large for the processor's cache.
        scores = list(map(self._score, dependents.split(MAX_ROWS), governors.split(MAX_ROWS)))
        return torch.cat(scores).unflatten(0, heads.shape) + self._bias

    def _score(self, dependents: Tensor, governors: Tensor) -> Tensor:
        per_governor = self._bilinear(dependents).unflatten(1, (len(self._bias), -1))
        return per_governor.mul_(governors[:, None]).sum(2)


def _features(layer: nn.Linear) -> Linear:
    """The layer and its ReLU, with a last output that is always 1, for the affine terms."""
    return Linear(pad(layer.weight, (0, 0, 0, 1)), pad(layer.bias, (0, 1), value=1), "relu")
