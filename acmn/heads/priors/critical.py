"""Which cells and words an answer rests on, going by its gradient or by the tree."""

from typing import NamedTuple

import torch
from torch import Tensor

from acmn.errors import AcmnError
from acmn.head import Output
from acmn.model.batch import ABSENT, Batch, Encoded, Targets

# The critical cells are the heaviest that stay within this share of the weight, and at least one.
CRITICAL_SHARE = 0.65
# Of the softmax that turns sensitivities into weights.
SHARPNESS = 10.0
# A question's first words give its type, and are never hidden.
TYPE_WORDS = 2


class Critical(NamedTuple):
    """Flags."""

    cells: Tensor  # examples cells
    words: Tensor  # examples words


def sensitivity(logits: Tensor, inputs: list[Tensor], create_graph: bool = False) -> list[Tensor]:
    """For each input, examples by cells or words: the gradient of `logits`, summed over channels."""
    gradients = torch.autograd.grad(
        logits.sum(), inputs, retain_graph=True, create_graph=create_graph, materialize_grads=True
    )
    return [gradient.sum(-1) for gradient in gradients]


def true_logits(scores: Tensor, targets: Targets) -> Tensor:
    """examples answers -> examples: the sum over the answers that earn anything"""
    return (scores.gather(1, targets.ids) * (targets.soft_targets > 0)).sum(1)


def by_gradient(output: Output, batch: Batch, encoded: Encoded) -> Critical:
    """Each example must have its own cells and words."""
    logits = true_logits(output.scores, batch.targets)
    cells, words = sensitivity(logits, [encoded.cells.features, encoded.embedded])
    weights = (SHARPNESS * cells + encoded.cells.log_presence).detach().softmax(1)
    words = words.detach().masked_fill(~hideable(batch), -torch.inf)
    return Critical(_heaviest(weights), (words == words.amax(1, keepdim=True)) & hideable(batch))


def by_tree(output: Output, batch: Batch, encoded: Encoded) -> Critical:
    """One of the deepest phrases, on which the rest of the tree builds, and where the nouns looked."""
    if output.reading.attention is None:
        raise AcmnError("choosing counterfactuals by the tree needs a model.variant that has one")
    forest = batch.forest
    examples = len(batch.examples)
    words = batch.texts.tokens.shape[1]
    looked = output.reading.attention.detach() * forest.is_noun_or_root[:, None]
    weights = looked.new_zeros(examples, looked.shape[1]).index_add_(0, forest.example, looked.square())
    nodes = torch.arange(len(forest.word), device=looked.device)
    deepest = nodes.new_zeros(examples).scatter_reduce_(0, forest.example, nodes, "amin", include_self=False)
    phrase = batch.texts.owners == (forest.word[deepest] % words)[:, None]
    return Critical(_heaviest(weights), phrase & hideable(batch))


def hideable(batch: Batch) -> Tensor:
    """examples words: those past the question's type"""
    places = torch.arange(batch.texts.tokens.shape[1], device=batch.examples.device)
    return (places >= TYPE_WORDS) & (places < batch.texts.lengths[:, None])


def without_cells(encoded: Encoded, hidden: Tensor) -> Encoded:
    """A `hidden` cell (examples cells) reads as padding."""
    cells = encoded.cells
    return encoded._replace(
        cells=cells._replace(
            features=cells.features * ~hidden[..., None], log_presence=cells.log_presence + ABSENT * hidden
        )
    )


def without_words(encoded: Encoded, hidden: Tensor) -> Encoded:
    """A `hidden` word (examples words) reads as an unknown one."""
    return encoded._replace(embedded=encoded.embedded * ~hidden[..., None])


def _heaviest(weights: Tensor) -> Tensor:
    ranked, order = weights.sort(descending=True)
    needed = ranked.cumsum(1) <= CRITICAL_SHARE * ranked.sum(1, keepdim=True)
    needed[:, 0] = True
    return torch.zeros_like(needed).scatter_(1, order, needed)
