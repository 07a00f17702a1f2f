"""Parts that replace one of the tree network's, to measure what that one is worth."""

import copy
from itertools import accumulate, pairwise
from typing import Any

import torch
from torch import Tensor, nn

from acmn.model.attention import AdversarialAttention, Controls, FindAndRelate, Glimpse
from acmn.model.batch import Forest
from acmn.model.composition import ResidualComposition
from acmn.model.level import Level
from acmn.model.network import Attention, Inbox, Step, TreeNetwork, visit

# Taller nodes share the weights of the last.
HEIGHTS = 8


class NoResidual(ResidualComposition):
    def join(self, own: Tensor, children: Tensor) -> Tensor:
        return own


class DualPath(ResidualComposition):
    """The children's states are concatenated and projected, and not added."""

    def __init__(self, word: int, seen: int, fusion: int, state: int) -> None:
        super().__init__(word, seen, fusion, state)
        self.project = nn.Linear(2 * state, state)

    def join(self, own: Tensor, children: Tensor) -> Tensor:
        return self.project(torch.cat([own, children], -1))


class Relocate(AdversarialAttention):
    """N2NMN's module (Hu et al. 2017): what the modifiers found shapes the query, and nothing is masked."""

    def __init__(self, word: int, cell: int, fusion: int) -> None:
        super().__init__(word, cell, fusion)
        self.found = nn.Linear(cell, cell)

    def score(self, words: Tensor, query: Tensor, mask: Tensor, level: Level) -> Tensor:
        return level.match((query * (1 + self.found(level.pool(1 - mask))))[:, None])[:, 0]


class Concat(AdversarialAttention):
    """The modifiers' map is one more channel of v, so the word has one more weight to give."""

    def __init__(self, word: int, cell: int, fusion: int) -> None:
        super().__init__(word, cell, fusion)
        self.map_weight = nn.Linear(word, 1)

    def score(self, words: Tensor, query: Tensor, mask: Tensor, level: Level) -> Tensor:
        return level.match(query[:, None])[:, 0] + self.map_weight(words) * (1 - mask)


class NoRelate(FindAndRelate):
    def relate(self, control: Controls, clues: Tensor) -> Tensor:
        return clues.new_zeros(len(clues), self.channels + 2 * self.counts, clues.shape[2])


class NoCount(FindAndRelate):
    def count(self, sets: Tensor) -> Tensor:
        return sets.new_zeros(sets.shape[:2])


class PerHeight(TreeNetwork):
    """A module for each height, as in the authors' release. A level mixes heights, so each runs on it."""

    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self.attentions: Any = nn.ModuleList(copy.deepcopy(self.attention) for _ in range(HEIGHTS - 1))
        self.compositions: Any = nn.ModuleList(copy.deepcopy(self.composition) for _ in range(HEIGHTS - 1))

    def step_for(self, forest: Forest) -> Step:
        heights = heights_of(forest).clamp(max=HEIGHTS - 1)
        modules: list[tuple[Attention, ResidualComposition]] = [
            (self.attention, self.composition),
            *zip(self.attentions, self.compositions, strict=True),
        ]

        def step(words: Tensor, inbox: Inbox, level: Level) -> tuple[Glimpse, Tensor]:
            own = heights[level.rows]
            present, choice = own.unique(return_inverse=True)
            used = [modules[height] for height in present.tolist()]
            visits = [visit(attention, composition, words, inbox, level) for attention, composition in used]
            parts = zip(*((*glimpse, state) for glimpse, state in visits), strict=True)
            *glimpse, state = (torch.stack(part)[choice, torch.arange(len(own))] for part in parts)
            return Glimpse._make(glimpse), state

        return step


def heights_of(forest: Forest) -> Tensor:
    heights = torch.zeros_like(forest.parent)
    levels = [slice(*ends) for ends in pairwise(accumulate(forest.sizes, initial=0))]
    for below, above in pairwise(levels):
        heights[above].scatter_reduce_(0, forest.parent[below], heights[below] + 1, "amax")
    return heights
