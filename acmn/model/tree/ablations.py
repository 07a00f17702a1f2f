"""Parts that replace one of the tree network's, to measure what that one is worth."""

import copy
from itertools import accumulate, pairwise
from typing import Any

import torch
from torch import Tensor, nn

from acmn.model.batch import Forest
from acmn.model.tree.causal import CausalFindAndRelate
from acmn.model.tree.composition import ResidualComposition
from acmn.model.tree.find_relate import Find, FindAndRelate, HyperWeights
from acmn.model.tree.grounded import GroundedFindAndRelate
from acmn.model.tree.level import Level
from acmn.model.tree.network import NodeStep, TreeNetwork
from acmn.model.tree.node import Attended, Attention, Messages, node_step

# Taller nodes share the weights of the last.
MAX_HEIGHTS = 8


class NoResidual(ResidualComposition):
    """The children's states are not added."""

    def forward(self, w: Tensor, h_in: Tensor, h_prime: Tensor, residual: Tensor) -> Tensor:
        return self.f_h(w, h_in, h_prime)


class DualPath(ResidualComposition):
    """The children's states are concatenated and projected, and not added."""

    def __init__(self, word_width: int, h_prime_width: int, fusion_width: int, state_width: int) -> None:
        super().__init__(word_width, h_prime_width, fusion_width, state_width)
        self.project = nn.Linear(2 * state_width, state_width)

    def forward(self, w: Tensor, h_in: Tensor, h_prime: Tensor, residual: Tensor) -> Tensor:
        return self.project(torch.cat([self.f_h(w, h_in, h_prime), residual], -1))


class Relocate(Attention):
    """N2NMN's module (Hu et al. 2017): what the modifiers found shapes the query, and nothing is masked."""

    def __init__(self, word_width: int, cell_width: int, fusion_width: int) -> None:
        super().__init__(word_width, cell_width, fusion_width)
        self.found = nn.Linear(cell_width, cell_width)

    def f_a(self, w: Tensor, query: Tensor, mask: Tensor, level: Level) -> Tensor:
        found_by_modifiers = level.pool(1 - mask)
        return level.match(query * (1 + self.found(found_by_modifiers)))


class Concat(Attention):
    """The modifiers' map is one more channel of v, so the word has one more weight to give."""

    def __init__(self, word_width: int, cell_width: int, fusion_width: int) -> None:
        super().__init__(word_width, cell_width, fusion_width)
        self.map_weight = nn.Linear(word_width, 1)

    def f_a(self, w: Tensor, query: Tensor, mask: Tensor, level: Level) -> Tensor:
        return level.match(query) + self.map_weight(w) * (1 - mask)


class NoRelate(FindAndRelate):
    """No cell is compared with the find."""

    def relate(
        self, weights: HyperWeights, found: Find, evidence: Tensor, mask: Tensor, level: Level
    ) -> Tensor:
        return mask.new_zeros(len(mask), self.evidence_channels + 2 * self.counted_sets, mask.shape[1])


class NoCount(FindAndRelate):
    """Every count is zero."""

    def count(self, found: Find, set_logits: Tensor, evidence: Tensor, level: Level) -> Tensor:
        return set_logits.new_zeros(len(set_logits), 1 + self.counted_sets)


class GroundedNoRelate(NoRelate, GroundedFindAndRelate):
    """On the open input."""


class GroundedNoCount(NoCount, GroundedFindAndRelate):
    """On the open input."""


class CausalNoRelate(NoRelate, CausalFindAndRelate):
    """With causal maps."""


class CausalNoCount(NoCount, CausalFindAndRelate):
    """With causal maps."""


class PerHeight(TreeNetwork):
    """A module for each height, as in the authors' release. A level mixes heights, so each runs on it."""

    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self.attentions: Any = nn.ModuleList(copy.deepcopy(self.attention) for _ in range(MAX_HEIGHTS - 1))
        self.compositions: Any = nn.ModuleList(
            copy.deepcopy(self.composition) for _ in range(MAX_HEIGHTS - 1)
        )

    def node_step_for(self, forest: Forest) -> NodeStep:
        heights = heights_of(forest).clamp(max=MAX_HEIGHTS - 1)
        attentions = [self.attention, *self.attentions]
        compositions = [self.composition, *self.compositions]

        def step(w: Tensor, children: Messages, level: Level) -> tuple[Attended, Tensor, Tensor]:
            present, choice = heights[level.rows].unique(return_inverse=True)
            outputs = []
            for height in present.tolist():
                attended, mask, h_out = node_step(
                    attentions[height], compositions[height], w, children, level
                )
                outputs.append([field for field in (h_out, *attended) if field is not None])
            nodes = torch.arange(len(w), device=w.device)
            h_out, *chosen = (torch.stack(field)[choice, nodes] for field in zip(*outputs, strict=True))
            return Attended(*chosen), mask, h_out

        return step


def heights_of(forest: Forest) -> Tensor:
    """nodes: the number of edges down to each node's furthest leaf"""
    heights = torch.zeros_like(forest.parent)
    levels = [slice(*ends) for ends in pairwise(accumulate(forest.sizes, initial=0))]
    for below, above in pairwise(levels):
        heights[above].scatter_reduce_(0, forest.parent[below], heights[below] + 1, "amax")
    return heights
