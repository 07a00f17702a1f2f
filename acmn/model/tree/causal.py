"""Find and relate, such that the maps are the cause of the answer.

The words that describe an object reach only the find of their own node. So a parent can learn which object
that is from nothing but its child's map. A node with no object of its own cannot look for one.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.model.batch import Forest, Link, NodeRole
from acmn.model.tree.find_relate import MATCH_GAIN, Find, FindAndRelate, HyperWeights
from acmn.model.tree.level import Level
from acmn.model.tree.node import Attended, Messages

# The score with which a node that does not look takes in every object.
EVERYTHING = 10.0
EPSILON = 1e-6
# At first a phrase takes in most objects, and its words learn to rule them out.
FIRST_THRESHOLD = 1.0
# Below this, a node has found nothing.
MIN_STRENGTH = 0.25


class CausalFindAndRelate(FindAndRelate):
    """With d the sum of the describing words' embeddings, and s the score of `FindAndRelate`:

    finds, locates:  s, with [q, b] += D d; or any alternative's
    predicates:      the same, and its subject's
    chooses:         s with q = 0, and its subject's, or with no subject any child's
    shows:           its only child's s
    blind:           every cell alike, and nothing is reported of them

    "Or" is a soft maximum of scores, and "and" a soft minimum.
    """

    counted_sets = 1

    def __init__(self, word_width: int, cell_width: int, description_width: int) -> None:
        super().__init__(word_width, cell_width)
        self.described = nn.Linear(description_width, cell_width + 1, bias=False)
        with torch.no_grad():  # At first the description alone is the query, whatever the wording around it.
            self.control.weight[:cell_width] = 0
            self.control.bias[:cell_width] = 0

    def write_weights(self, w: Tensor, forest: Forest) -> HyperWeights:
        weights = super().write_weights(w, forest)
        query = weights.query
        threshold = weights.threshold + FIRST_THRESHOLD
        if forest.descriptions is not None:
            described = MATCH_GAIN * self.described(forest.descriptions)
            query = query + self.scale * described[:, :-1]
            threshold = threshold + described[:, -1:]
        query = query * forest.has_role(NodeRole.FINDS, NodeRole.PREDICATES, NodeRole.LOCATES)
        return weights._replace(query=query, threshold=threshold)

    def forward(self, w: Tensor, mask: Tensor, children: Messages, level: Level) -> Attended:
        evidence = children.evidence * ~level.child_is(Link.ALTERNATIVE)[..., None]
        return super().forward(w, mask, children._replace(evidence=evidence), level)

    def restrict(self, scores: Tensor, children: Messages, level: Level) -> Tensor:
        assert children.scores is not None
        by_alternative, by_subject, by_any = _held_by_children(children, level)
        scores = _soft_maximum(scores, by_alternative)
        within = -_soft_maximum(-scores, -by_subject.minimum(by_any))
        scores = torch.where(level.has_role(NodeRole.CHOOSES, NodeRole.PREDICATES), within, scores)
        scores = torch.where(level.has_role(NodeRole.SHOWS), level.sum_children(children.scores), scores)
        return scores.masked_fill(level.has_role(NodeRole.BLIND), EVERYTHING)

    def gather(self, scores: Tensor, level: Level) -> Find:
        """A set's members weigh alike, and one object's only member is what its map shows.

        What matches nothing reports nothing, and not its nearest miss.
        """
        logits = torch.where(level.is_set, F.logsigmoid(scores), scores) + level.log_presence
        att_out = logits.softmax(-1)
        reported = att_out * _strength(logits) * ~level.has_role(NodeRole.BLIND)
        peak_normalised = reported / att_out.amax(-1, keepdim=True)
        return Find(
            scores=scores,
            logits=logits,
            att_out=att_out,
            members=torch.where(level.is_set, scores.sigmoid(), peak_normalised),
            peak_normalised=peak_normalised,
            features=level.pool(reported),
            place=(level.positions * reported[:, None]).sum(-1),
        )

    def count_of(self, attended: Attended, level: Level) -> Tensor:
        own, related = attended.h_prime[:, -2:].unbind(-1)
        return torch.where(level.has_role(NodeRole.LOCATES)[:, 0], related, own)

    def has_found(self, logits: Tensor) -> Tensor:
        return _strength(logits)[:, 0] > MIN_STRENGTH

    def count(self, found: Find, set_logits: Tensor, evidence: Tensor, level: Level) -> Tensor:
        """A node counts its own map. Only "are behind the cube", which finds the cube, counts another set."""
        own, related = super().count(found, set_logits, evidence, level).split([1, self.counted_sets], -1)
        return torch.cat([own, related * level.has_role(NodeRole.LOCATES)], -1)


def _held_by_children(children: Messages, level: Level) -> tuple[Tensor, ...]:
    """Three of nodes cells: the logit that an alternative, the subject, and any child holds each cell.

    With no such child, alternatives hold nothing, and the other two everything.
    """
    assert children.scores is not None
    is_in_group = level.children(_groups)
    members = torch.where(level.child_is_set, children.scores.sigmoid(), children.att_out)
    held = level.sum_children(is_in_group * members[:, None])
    is_empty = level.sum_children(is_in_group) == 0
    is_empty[:, 0] = False
    return _logit(held + is_empty).unbind(1)


def _groups(w: Tensor, forest: Forest) -> Tensor:
    """nodes 3 1: whether each is an alternative, a subject, and a child of any kind"""
    assert forest.link is not None
    is_child = torch.ones_like(forest.link, dtype=torch.bool)
    groups = [forest.link == Link.ALTERNATIVE, forest.link == Link.SUBJECT, is_child]
    return torch.stack(groups, 1)[..., None].to(w.dtype)


# Torch's own `logaddexp` and `logit` overflow in the second derivatives that some remedies take.
def _soft_maximum(first: Tensor, second: Tensor) -> Tensor:
    return first + F.softplus(second - first)


def _logit(probability: Tensor) -> Tensor:
    return probability.clamp(EPSILON, 1 - EPSILON).logit()


def _strength(logits: Tensor) -> Tensor:
    """nodes cells -> nodes 1: the odds that any cell fits, up to 1"""
    return logits.logsumexp(-1, keepdim=True).clamp(max=0).exp()
