"""The default attention: find what the phrase names, relate every cell to that find, and count."""

from typing import NamedTuple

import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.model.batch import Forest
from acmn.model.tree.level import Level
from acmn.model.tree.node import Attended, Attention, Messages

# Fixed gains, so that freshly initialised weights already give signals of a useful size.
MATCH_GAIN = 2.0
MASK_GAIN = 4.0
OFFSET_GAIN = 4.0
PLACE_GAIN = 2.0
OFFER_GAIN = 3.0
HIDDEN_GAIN = 0.6
LINEAR_GAIN = 0.3


class HyperWeights(NamedTuple):
    """The weights that a node's word writes for its own step. Each has a row for each node."""

    query: Tensor  # width
    threshold: Tensor  # 1
    mask_penalty: Tensor  # 1
    evidence_weights: Tensor  # channels 1
    similarity_weights: Tensor  # width: the respects in which a cell may be like the find
    w1: Tensor  # hidden inputs: the per-cell network's first layer
    w2: Tensor  # outputs hidden
    shortcut: Tensor  # outputs inputs
    carry: Tensor  # channels 1: the share of each channel of the children's evidence that goes on
    offer: Tensor  # channels 1: how strongly the node's own set goes on, which is in channel 0 alone


class Find(NamedTuple):
    """What a node found."""

    scores: Tensor  # nodes cells
    logits: Tensor  # nodes cells: the scores plus the log presence
    att_out: Tensor  # nodes cells
    members: Tensor  # nodes cells: how far each cell belongs to the set that the phrase names
    peak_normalised: Tensor  # nodes cells: att_out over its maximum
    features: Tensor  # nodes width: v, weighted by att_out
    place: Tensor  # nodes xy


class FindAndRelate(Attention):
    """In place of equations (4) and (5). A softmax alone can neither count nor compare two cells."""

    evidence_channels = 4
    hidden_channels = 12
    counted_sets = 2
    # Similarity, x and y offset, distance, membership, attention, the mask and a constant.
    own_inputs = 8

    def __init__(self, word_width: int, cell_width: int) -> None:
        nn.Module.__init__(self)  # The paper's query network has no part here.
        self.h_prime_width = cell_width + 2 + 1 + self.counted_sets
        self.scale = cell_width**-0.5
        inputs = self.evidence_channels + self.own_inputs
        outputs = self.evidence_channels + 2 * self.counted_sets
        sizes = {
            "query": cell_width,
            "threshold": 1,
            "mask_penalty": 1,
            "evidence_weights": self.evidence_channels,
            "similarity_weights": cell_width,
            "w1": self.hidden_channels * inputs,
            "w2": outputs * self.hidden_channels,
            "shortcut": outputs * inputs,
            "carry": self.evidence_channels,
            "offer": 1,
        }
        self.sizes = [sizes[name] for name in HyperWeights._fields]
        self.control = nn.Linear(word_width, sum(self.sizes))
        self.facets = nn.Linear(cell_width, cell_width)
        nn.init.orthogonal_(self.facets.weight)

    def forward(self, w: Tensor, mask: Tensor, children: Messages, level: Level) -> Attended:
        """w: nodes width, mask: nodes cells. h' is the find's features, its place and three counts."""
        return self.step(level.own(self.write_weights), mask, children, level)

    def write_weights(self, w: Tensor, forest: Forest) -> HyperWeights:
        """For all of the forest's nodes at once. w: nodes width"""
        raw = HyperWeights._make(self.control(w).split(self.sizes, -1))
        inputs = self.evidence_channels + self.own_inputs
        offer = OFFER_GAIN * (raw.offer + 1).sigmoid()
        return HyperWeights(
            query=MATCH_GAIN * self.scale * raw.query,
            threshold=raw.threshold,
            mask_penalty=MASK_GAIN * F.softplus(raw.mask_penalty),
            evidence_weights=raw.evidence_weights[..., None],
            similarity_weights=self.scale * (1 + raw.similarity_weights),
            w1=_as_matrices(LINEAR_GAIN * raw.w1, inputs),
            w2=_as_matrices(HIDDEN_GAIN * raw.w2, self.hidden_channels),
            shortcut=_as_matrices(LINEAR_GAIN * raw.shortcut, inputs),
            carry=(raw.carry + 1).sigmoid()[..., None],
            offer=F.pad(offer, (0, self.evidence_channels - 1))[..., None],
        )

    def step(self, weights: HyperWeights, mask: Tensor, children: Messages, level: Level) -> Attended:
        """Find, relate and count, under the weights that the word wrote."""
        evidence = level.sum_children(children.evidence)
        # Relate never reads what the modifiers said, so their constraints have to show in the attention.
        non_modifier_evidence = level.sum_children(
            children.evidence * ~level.child_is_modifier[:, None, None]
        )

        scores = self.restrict(self.find(weights, evidence, mask, level), children, level)
        found = self.gather(level.override_scores(scores), level)
        maps = self.relate(weights, found, non_modifier_evidence, mask, level)
        new_evidence, set_logits = maps.split([self.evidence_channels, 2 * self.counted_sets], 1)
        counts = self.count(found, set_logits, non_modifier_evidence, level)

        # Only a noun or the root reports what it found, which keeps the finding at the word that names it.
        h_prime = torch.cat([found.features * level.is_noun_or_root, PLACE_GAIN * found.place, counts], -1)
        evidence_out = self.pass_on(weights, found, evidence, new_evidence)
        return Attended(
            found.att_out,
            found.logits,
            h_prime,
            weights.query,
            found.peak_normalised,
            evidence_out,
            found.scores,
        )

    def find(self, weights: HyperWeights, evidence: Tensor, mask: Tensor, level: Level) -> Tensor:
        """s = q . v + b + e . evidence - softplus(p) (1 - mask)

        evidence: nodes channels cells -> nodes cells
        """
        scores = level.match(weights.query) + weights.threshold
        scores = scores + (weights.evidence_weights * evidence).sum(1)
        return scores - weights.mask_penalty * (1 - mask)

    def restrict(self, scores: Tensor, children: Messages, level: Level) -> Tensor:
        """nodes cells, unchanged: here any node may look anywhere."""
        return scores

    def gather(self, scores: Tensor, level: Level) -> Find:
        """att_out = softmax(s + log presence), and members = sigmoid(s)"""
        logits = scores + level.log_presence
        att_out = logits.softmax(-1)
        return Find(
            scores=scores,
            logits=logits,
            att_out=att_out,
            members=scores.sigmoid(),
            peak_normalised=att_out / att_out.amax(-1, keepdim=True),
            features=level.pool(att_out),
            place=(level.positions * att_out[:, None]).sum(-1),
        )

    def relate(
        self, weights: HyperWeights, found: Find, evidence: Tensor, mask: Tensor, level: Level
    ) -> Tensor:
        """maps = W2 relu(W1 x) + S x, for each cell's x: how it stands to the find.

        evidence: nodes channels cells -> nodes (channels + 2 counted_sets) cells
        """
        own = self.compare(weights, found, mask, level)
        # tanh keeps evidence from compounding from level to level.
        x = torch.cat([evidence.tanh(), own], 1)
        hidden = torch.bmm(weights.w1, x).relu()
        return torch.baddbmm(torch.bmm(weights.shortcut, x), weights.w2, hidden)

    def compare(self, weights: HyperWeights, found: Find, mask: Tensor, level: Level) -> Tensor:
        """-> nodes own_inputs cells"""
        offsets = OFFSET_GAIN * (level.positions - found.place[..., None])
        distance = (offsets.square().sum(1, keepdim=True) + 0.01).sqrt()
        respects = (weights.similarity_weights * self.facets(found.features)) @ self.facets.weight
        similarity = level.match(respects)[:, None]
        own = torch.stack([found.members, found.peak_normalised, 1 - mask, torch.ones_like(mask)], 1)
        return torch.cat([similarity, offsets, distance, own], 1)

    def count(self, found: Find, set_logits: Tensor, evidence: Tensor, level: Level) -> Tensor:
        """n = the sum over cells of presence * set, for members and sigmoid(r) sigmoid(u + evidence + 1).

        set_logits, which is [r, u]: nodes (2 counted_sets) cells -> nodes (1 + counted_sets)
        """
        related, subject = set_logits.chunk(2, 1)
        # From the start, a node counts within the sets that its children offer.
        counted = related.sigmoid() * (subject + evidence[:, : self.counted_sets] + 1).sigmoid()
        sets = torch.cat([found.members[:, None], counted], 1) * level.log_presence.exp()[:, None]
        return sets.sum(-1)

    def pass_on(self, weights: HyperWeights, found: Find, evidence: Tensor, new_evidence: Tensor) -> Tensor:
        """nodes channels cells: new evidence, a share of the children's, and in channel 0 the set."""
        return new_evidence + weights.carry * evidence + weights.offer * (found.members[:, None] - 1)


def _as_matrices(weights: Tensor, inputs: int) -> Tensor:
    return rearrange(weights, "nodes (outputs inputs) -> nodes outputs inputs", inputs=inputs)
