"""Deep biaffine attention (Dozat and Manning 2017) with Stanza's parameters, and the loss of a parse.

Stanza scores every relation for every pair of words. Here relations are scored for one head a word.
States are [sentence, 1 + word, width], with the root first.
"""

from typing import NamedTuple

import torch
from stanza.models.common.biaffine import DeepBiaffineScorer
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from experiments.parser.labels import Targets


class Scores(NamedTuple):
    """Each is [sentence, word, choice], in the order of `Targets`."""

    upos: Tensor
    xpos: Tensor
    heads: Tensor
    relations: Tensor

    def best(self) -> Targets:
        return Targets(*(scores.argmax(2) for scores in self))

    def loss(self, targets: Targets) -> Tensor:
        """The four cross-entropies, summed over the words."""
        losses = [
            cross_entropy(scores.flatten(0, 1).float(), target.flatten(), reduction="sum")
            for scores, target in zip(self, targets, strict=True)
        ]
        return torch.stack(losses).sum()


def new_scorer(width: int, hidden: int, outputs: int) -> DeepBiaffineScorer:
    scorer = DeepBiaffineScorer(width, width, hidden, outputs)
    for parameter in scorer.scorer.parameters():
        parameter.data.zero_()  # Stanza leaves these as the memory happened to be
    return scorer


def head_scores(scorer: DeepBiaffineScorer, states: Tensor) -> Tensor:
    """[sentence, word, 1 + word]: each word's score for each head, and minus infinity for itself."""
    dependents = _with_bias(scorer.W1(states[:, 1:]).relu())
    governors = _with_bias(scorer.W2(states).relu())
    scores = (dependents @ scorer.scorer.W_bilin.weight[..., 0] @ governors.mT).float()
    return scores.masked_fill(torch.eye(states.shape[1], dtype=torch.bool)[1:], -torch.inf)


def relation_scores(scorer: DeepBiaffineScorer, states: Tensor, heads: Tensor) -> Tensor:
    """[sentence, word, relation], for the arcs to `heads` [sentence, word]."""
    bilinear = scorer.scorer.W_bilin
    dependents = _with_bias(scorer.W1(states[:, 1:]).relu())
    governors = _with_bias(scorer.W2(states).relu())
    governors = governors.take_along_dim(heads.clamp(min=0)[..., None], dim=1)
    per_governor = (dependents @ bilinear.weight.flatten(1)).unflatten(2, bilinear.weight.shape[1:])
    return (governors[:, :, None] @ per_governor)[:, :, 0] + bilinear.bias


def _with_bias(features: Tensor) -> Tensor:
    return pad(features, (0, 1), value=1)
