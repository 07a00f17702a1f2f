"""Two other ways for the mask to act. As a plug-in, it adds them to the values of `model.ablation`."""

from functools import partial

import torch
from torch import Tensor

from acmn.build.tree import Ablation, build_find_relate
from acmn.model.batch import Forest
from acmn.model.tree.causal import CausalFindAndRelate
from acmn.model.tree.find_relate import HyperWeights
from acmn.model.tree.level import Level
from acmn.model.tree.node import Attended, Messages
from acmn.registry import ABLATIONS

HARD_PENALTY = 16.0


class Remembering(CausalFindAndRelate):
    """The mask hides all that the modifiers' subtrees found, and not only their own finds."""

    def step(self, weights: HyperWeights, mask: Tensor, children: Messages, level: Level) -> Attended:
        attended = super().step(weights, mask, children, level)
        return attended._replace(att_for_parent=attended.att_for_parent.maximum(1 - mask))


class Hard(Remembering):
    """It remembers, and no word can lift it."""

    def write_weights(self, w: Tensor, forest: Forest) -> HyperWeights:
        weights = super().write_weights(w, forest)
        return weights._replace(mask_penalty=torch.full_like(weights.mask_penalty, HARD_PENALTY))


for name, kind in (("remembering-mask", Remembering), ("hard-mask", Hard)):
    ABLATIONS[name] = Ablation({"attention": partial(build_find_relate, causal=kind)}, ("default",))
