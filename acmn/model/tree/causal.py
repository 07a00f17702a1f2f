"""Find and relate, such that the maps are the cause of the answer.

The words that describe an object reach only the find of their own node. So a parent can learn which object
that is from nothing but its child's map. A node with no object of its own cannot look for one.
"""

import torch
from einops import reduce
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.model.batch import NodeRole
from acmn.model.tree.find_relate import MATCH_GAIN, Find, FindAndRelate
from acmn.model.tree.level import Level
from acmn.model.tree.node import Attended, Messages

# The score with which a node that does not look takes in every object.
EVERYTHING = 6.0
# At first a phrase takes in most objects, and its words learn to rule them out.
FIRST_THRESHOLD = 1.0
DESCRIPTION_GAIN = 0.5


class CausalFindAndRelate(FindAndRelate):
    """With d the sum of the describing words' embeddings, and s the score of `FindAndRelate`:

    finds:    s, with [q, b] += D d
    chooses:  s with q = 0, plus the log of how far any child holds the cell
    shows:    its only child's s
    blind:    every cell alike, and nothing is reported of them
    """

    counted_sets = 1

    def __init__(self, word_width: int, cell_width: int, description_width: int) -> None:
        super().__init__(word_width, cell_width)
        self.described = nn.Linear(description_width, cell_width + 1, bias=False)

    def forward(self, w: Tensor, mask: Tensor, children: Messages, level: Level) -> Attended:
        weights = self.write_weights(w)
        query = weights.query
        threshold = weights.threshold + FIRST_THRESHOLD
        if level.descriptions is not None:
            described = DESCRIPTION_GAIN * self.described(level.descriptions)
            query = query + described[:, :-1]
            threshold = threshold + MATCH_GAIN * described[:, -1:]
        query = query * level.has_role(NodeRole.FINDS, NodeRole.PREDICATES)
        return self.step(weights._replace(query=query, threshold=threshold), mask, children, level)

    def restrict(self, scores: Tensor, children: Messages, level: Level) -> Tensor:
        assert children.scores is not None
        held = level.sum_children(children.scores.sigmoid().maximum(children.att_out)).clamp(1e-6, 1)
        scores = torch.where(level.has_role(NodeRole.CHOOSES), scores + 2 * held.log(), scores)
        scores = torch.where(level.has_role(NodeRole.SHOWS), level.sum_children(children.scores), scores)
        return scores.masked_fill(level.has_role(NodeRole.BLIND), EVERYTHING)

    def gather(self, scores: Tensor, level: Level) -> Find:
        """A set's members weigh alike. What matches nothing reports nothing, and not its nearest miss."""
        logits = torch.where(level.is_set, F.logsigmoid(scores), scores) + level.log_presence
        att_out = logits.softmax(-1)
        strength = logits.logsumexp(-1, keepdim=True).clamp(max=0).exp()
        reported = att_out * strength * ~level.has_role(NodeRole.BLIND)
        return Find(
            scores=scores,
            logits=logits,
            att_out=att_out,
            members=scores.sigmoid(),
            peak_normalised=reported / att_out.amax(-1, keepdim=True),
            features=level.pool(reported),
            place=reduce(level.positions * reported[:, None], "nodes xy cells -> nodes xy", "sum"),
        )

    def count(self, found: Find, set_logits: Tensor, evidence: Tensor, level: Level) -> Tensor:
        """A node counts its own map. Only "are behind the cube", which finds the cube, counts another set."""
        own, related = super().count(found, set_logits, evidence, level).split([1, self.counted_sets], -1)
        return torch.cat([own, related * level.has_role(NodeRole.PREDICATES)], -1)
