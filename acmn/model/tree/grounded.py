"""Find and relate on photographs: find starts from what the frozen models know, and relate reads boxes."""

import torch
from einops import einsum, rearrange, reduce
from torch import Tensor, nn

from acmn.model.batch import ABSENT, Cells, Forest
from acmn.model.encoders.detections import LOGIT_SPREAD, RELATION_CHANNELS, TYPICAL_LOGIT
from acmn.model.tree.find_relate import Find, FindAndRelate, HyperWeights
from acmn.model.tree.level import Level
from acmn.model.tree.node import Attended, Messages

# The weight with which each match starts: the detector's for the node's word, its phrase and the whole text,
# the matcher's for the whole text, and the phrase's again, less its best in the image.
FIRST_GAINS = (0.4, 0.8, 0.4, 0.6, 0.4)
# How far a word can change those at first.
CORRECTION_GAIN = 0.1
PHRASE = 1
# Of the detector's logit. On COCO, 3% of the named things that are there fall below it, and 77% of others.
NO_MATCH = -5.0


class GroundedFindAndRelate(FindAndRelate):
    """The same three steps, with two more terms:

    find:   s = ... + g . m, where m holds a cell's matches with the node's words, and g = g0 + G w
    relate: x = [..., the sum over cells i of att_out[i] * r(box i, the cell's box)]
    """

    own_inputs = FindAndRelate.own_inputs + RELATION_CHANNELS + 1

    first_gains: Tensor

    def __init__(self, word_width: int, cell_width: int) -> None:
        super().__init__(word_width, cell_width)
        self.h_prime_width += 3 * len(FIRST_GAINS)
        self.register_buffer("first_gains", torch.tensor(FIRST_GAINS), persistent=False)
        self.gains = nn.Linear(word_width, len(FIRST_GAINS))
        with torch.no_grad():  # The learnt query is only a correction, so it starts at zero.
            self.control.weight[:cell_width] = 0
            self.control.bias[:cell_width] = 0

    def forward(self, w: Tensor, mask: Tensor, children: Messages, level: Level) -> Attended:
        """h' also says how well the find, the best cell and the whole image match."""
        matches = matches_of(level)
        gains = self.first_gains + CORRECTION_GAIN * self.gains(w)
        weights = level.own(self.write_weights)
        start = einsum(gains, matches, "nodes matches, nodes matches cells -> nodes cells")
        attended = self.step(weights._replace(threshold=weights.threshold + start), mask, children, level)

        is_whole = level.per_node(level.detections.is_whole)
        at = torch.stack([attended.att_out, is_whole], 1) @ matches.mT
        best = (matches + _absence(level)).amax(-1)
        reported = torch.cat([at.flatten(1), best], -1) * level.is_noun_or_root
        return attended._replace(h_prime=torch.cat([attended.h_prime, reported], -1))

    def compare(self, weights: HyperWeights, found: Find, mask: Tensor, level: Level) -> Tensor:
        relations = level.multiply(found.att_out, level.detections.relations)
        relations = rearrange(
            relations, "nodes (channels cells) -> nodes channels cells", cells=mask.shape[1]
        )
        # Softer than the attention, so that a parent can take this node's phrase as a hint about itself.
        fit = (found.logits.log_softmax(-1)[:, None] / 4).tanh()
        return torch.cat([super().compare(weights, found, mask, level), relations, 2 * fit + 1], 1)


def matches_of(level: Level) -> Tensor:
    """-> nodes matches cells, in the order of FIRST_GAINS, scaled so that they lie around zero"""
    keys = level.detections.keys
    towers = (0, 0, 0, 1)
    logits = torch.stack(
        [level.multiply(level.phrases[:, i], keys[:, t].mT) for i, t in enumerate(towers)], 1
    )
    matches = (logits - TYPICAL_LOGIT) / LOGIT_SPREAD
    own = matches[:, PHRASE : PHRASE + 1]
    best = reduce(own + _absence(level), "nodes 1 cells -> nodes 1 1", "max")
    return torch.cat([matches, own - best], 1) * (_absence(level) == 0)


def matches_nothing(forest: Forest, cells: Cells) -> Tensor:
    """nodes: whether the detector sees neither a node's word nor its phrase. Never, on any other input."""
    if cells.detections is None or forest.phrases is None:
        return torch.zeros(len(forest.image), dtype=torch.bool)
    keys = cells.detections.keys[:, 0].float().cpu()
    is_padding = cells.log_presence.cpu() < ABSENT / 2
    best = [
        (keys[image] @ phrases[: PHRASE + 1].float().T)[~is_padding[image]].max()
        for image, phrases in zip(forest.image.tolist(), forest.phrases, strict=True)
    ]
    return torch.stack(best) < NO_MATCH


def _absence(level: Level) -> Tensor:
    """nodes 1 cells: ABSENT for padding, and zero for any other cell"""
    return ABSENT * (level.log_presence[:, None] < ABSENT / 2)
