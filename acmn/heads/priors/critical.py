"""Which cells and words an answer rests on, going by its gradient or by the tree."""

from typing import NamedTuple

import torch
from torch import Tensor

from acmn.errors import AcmnError
from acmn.heads import Output
from acmn.model.batch import ABSENT, Batch, Senses

# The critical cells are the fewest that hold this share of the weight.
CRITICAL_SHARE = 0.65
# A question's first words give its type, and are never hidden.
TYPE_WORDS = 2


class Critical(NamedTuple):
    cells: Tensor  # examples cells
    words: Tensor  # examples words


def sensitivity(scores: Tensor, answers: Tensor, inputs: list[Tensor], twice: bool = False) -> list[Tensor]:
    """For each input, examples by cells or words: gradient times input, of each answer's log probability."""
    chosen = scores.log_softmax(-1).gather(1, answers[:, None]).sum()
    gradients = torch.autograd.grad(
        chosen, inputs, retain_graph=True, create_graph=twice, materialize_grads=True
    )
    return [(gradient * input).sum(-1) for gradient, input in zip(gradients, inputs, strict=True)]


def by_gradient(output: Output, batch: Batch, senses: Senses) -> Critical:
    """Each example must have its own cells and words."""
    cells, words = sensitivity(output.scores, batch.answers, [senses.cells.features, senses.embedded])
    weights = cells.detach().relu() * senses.cells.log_presence.detach().exp()
    words = words.detach().masked_fill(~hideable(batch), -torch.inf)
    return Critical(_heaviest(weights), (words == words.amax(1, keepdim=True)) & hideable(batch))


def by_tree(output: Output, batch: Batch, senses: Senses) -> Critical:
    """One of the deepest phrases, on which the rest of the tree builds, and where the nouns looked."""
    if output.reading.attention is None:
        raise AcmnError("choosing counterfactuals by the tree needs model.variant default or paper")
    forest, examples, words = batch.forest, len(batch.examples), batch.texts.tokens.shape[1]
    looked = output.reading.attention.detach() * forest.names_thing[:, None]
    weights = looked.new_zeros(examples, looked.shape[1]).index_add_(0, forest.example, looked.square())
    nodes = torch.arange(len(forest.word), device=looked.device)
    deepest = nodes.new_zeros(examples).scatter_reduce_(0, forest.example, nodes, "amin", include_self=False)
    phrase = batch.texts.owners == (forest.word[deepest] % words)[:, None]
    return Critical(_heaviest(weights), phrase & hideable(batch))


def hideable(batch: Batch) -> Tensor:
    places = torch.arange(batch.texts.tokens.shape[1], device=batch.examples.device)
    return (places >= TYPE_WORDS) & (places < batch.texts.lengths[:, None])


def without_cells(senses: Senses, hidden: Tensor) -> Senses:
    cells = senses.cells
    return senses._replace(
        cells=cells._replace(
            features=cells.features * ~hidden[..., None], log_presence=cells.log_presence + ABSENT * hidden
        )
    )


def without_words(senses: Senses, hidden: Tensor) -> Senses:
    """A hidden word reads as an unknown one."""
    return senses._replace(embedded=senses.embedded * ~hidden[..., None])


def _heaviest(weights: Tensor) -> Tensor:
    ranked, order = weights.sort(descending=True)
    needed = ranked.cumsum(1) - ranked < CRITICAL_SHARE * ranked.sum(1, keepdim=True)
    return torch.zeros_like(needed).scatter_(1, order, needed)
