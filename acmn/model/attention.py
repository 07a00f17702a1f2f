"""Adversarial attention (Cao et al. 2018): look where the modifiers have not."""

from typing import NamedTuple

import torch
from einops import rearrange, reduce
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.model.level import Level

# Fixed gains, so that freshly initialised weights already give signals of a useful size.
MATCH_GAIN = 2.0
MASK_GAIN = 4.0
OFFSET_GAIN = 4.0
PLACE_GAIN = 2.0
HIDDEN_GAIN = 0.6
LINEAR_GAIN = 0.3


class Glimpse(NamedTuple):
    attention: Tensor  # nodes cells: att_out
    query: Tensor  # nodes width: what the word alone looks for
    logits: Tensor  # nodes cells
    seen: Tensor  # nodes width: h', for the composition
    cover: Tensor  # nodes cells: what a modifier hides from its parent
    evidence: Tensor  # nodes channels cells: further maps for the parent


class AdversarialAttention(nn.Module):
    """The paper's att_out = softmax f_a(mask * v, w), with a low-rank bilinear f_a.

    f_a is linear in v, so the mask and the projection of v move to the cheap side of the product.
    """

    channels = 0

    def __init__(self, word: int, cell: int, fusion: int) -> None:
        super().__init__()
        self.seen_width = cell
        self.query = nn.Sequential(nn.Linear(word, fusion), nn.Tanh(), nn.Linear(fusion, cell, bias=False))

    def forward(self, words: Tensor, mask: Tensor, evidence: Tensor, passed: Tensor, level: Level) -> Glimpse:
        query = self.query(words)
        logits = level.steer(self.score(words, query, mask, level)) + level.log_presence
        attention = logits.softmax(-1)
        return Glimpse(attention, query, logits, level.pool(attention), attention, evidence)

    def score(self, words: Tensor, query: Tensor, mask: Tensor, level: Level) -> Tensor:
        return mask * level.match(query[:, None])[:, 0]


class Controls(NamedTuple):
    """The weights that a node's word writes for its own step."""

    query: Tensor
    threshold: Tensor
    aversion: Tensor  # how strongly the mask repels
    trust: Tensor  # in each channel of the children's evidence
    aspects: Tensor  # in which a cell may be like the find
    first: Tensor  # the per-cell network's two layers
    second: Tensor
    linear: Tensor  # and its shortcut
    carry: Tensor  # how much of each channel goes on to the parent unchanged


class FindAndRelate(nn.Module):
    """The default attention: find what the phrase names, then rate every cell in relation to it.

    Find: a cell's score is its match with the word, plus the children's evidence, less a penalty where
    the mask hides it. The softmax of the scores is the attention; their sigmoid is a set.
    Relate: a small per-cell network turns the find, the offsets from it and the likeness to it into
    evidence for the parent, and into sets to count. It never reads what the modifiers said, so their
    constraints have to show in the attention.
    """

    channels = 4
    hidden = 12
    counts = 2

    def __init__(self, word: int, cell: int) -> None:
        super().__init__()
        self.seen_width = cell + 2 + 1 + self.counts
        clues, outputs = self.channels + 8, self.channels + 2 * self.counts
        layers = self.hidden * clues, outputs * self.hidden, outputs * clues
        self.sizes = [cell, 1, 1, self.channels, cell, *layers, self.channels + 1]
        self.control = nn.Linear(word, sum(self.sizes))
        self.facets = nn.Linear(cell, cell)
        nn.init.orthogonal_(self.facets.weight)
        self.scale = cell**-0.5

    def forward(self, words: Tensor, mask: Tensor, evidence: Tensor, passed: Tensor, level: Level) -> Glimpse:
        """`evidence` is summed over all children; `passed` over those that are not modifiers."""
        control = Controls._make(self.control(words).split(self.sizes, -1))
        query = control.query * (MATCH_GAIN * self.scale)
        scores = level.match(query[:, None])[:, 0] + control.threshold
        scores = scores + reduce(
            control.trust[..., None] * evidence, "nodes channels cells -> nodes cells", "sum"
        )
        scores = level.steer(scores - MASK_GAIN * F.softplus(control.aversion) * (1 - mask))
        logits = scores + level.log_presence
        attention = logits.softmax(-1)
        members, cover = scores.sigmoid(), attention / attention.amax(-1, keepdim=True)
        found = level.pool(attention)
        place = reduce(level.positions * attention[:, None], "nodes xy cells -> nodes xy", "sum")

        offsets = OFFSET_GAIN * (level.positions - place[..., None])
        distance = (offsets.square().sum(1, keepdim=True) + 0.01).sqrt()
        alike = ((1 + control.aspects) * self.facets(found)) @ self.facets.weight
        likeness = level.match(alike[:, None] * self.scale)
        own = torch.stack([members, cover, 1 - mask, torch.ones_like(cover)], 1)
        # tanh keeps evidence from compounding from level to level.
        maps = self.relate(control, torch.cat([passed.tanh(), likeness, offsets, distance, own], 1))
        told, related, subject = maps.split([self.channels, self.counts, self.counts], 1)

        # From the start, a node offers its set in the first channel, and counts within its children's.
        carry, offer = (control.carry + 1).sigmoid()[..., None].split([self.channels, 1], 1)
        offered = F.pad(offer * 3 * (members[:, None] - 1), (0, 0, 0, self.channels - 1))
        counted = related.sigmoid() * (subject + passed[:, : self.counts] + 1).sigmoid()
        sets = torch.cat([members[:, None], counted], 1) * level.log_presence.exp()[:, None]
        # Only a noun or the root reports what it found, which keeps the finding at the word that names it.
        seen = torch.cat([found * level.names_thing, PLACE_GAIN * place, self.count(sets)], -1)
        return Glimpse(attention, query, logits, seen, cover, told + carry * evidence + offered)

    def count(self, sets: Tensor) -> Tensor:
        return reduce(sets, "nodes heads cells -> nodes heads", "sum")

    def relate(self, control: Controls, clues: Tensor) -> Tensor:
        def matrix(weights: Tensor, inputs: int) -> Tensor:
            return rearrange(weights, "nodes (outputs inputs) -> nodes outputs inputs", inputs=inputs)

        hidden = torch.bmm(matrix(control.first * LINEAR_GAIN, clues.shape[1]), clues).relu()
        shortcut = torch.bmm(matrix(control.linear * LINEAR_GAIN, clues.shape[1]), clues)
        return torch.baddbmm(shortcut, matrix(control.second * HIDDEN_GAIN, self.hidden), hidden)
