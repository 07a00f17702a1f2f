"""Training in an ensemble with the prior, so that z need only explain the rest (Clark et al. 2019).

The sigmoid forms are those of the authors' VQA code, and the softmax forms those of their entailment code.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.head import Model, Output
from acmn.heads.priors.base import Setting, WithPrior, entropy, smoothed
from acmn.model.batch import Batch

FIRST_SMOOTHING = -1.0  # before the sigmoid
# The entropy of one answer is at most 0.69, and stands beside a sum over the answers.
SIGMOID_ENTROPY_WEIGHT = 0.36
SOFTMAX_ENTROPY_WEIGHT = 0.03


class Ensemble(WithPrior):
    """It adds an offset from the prior to z."""

    authors_loss = "sigmoid"

    def __init__(self, plain: Model, setting: Setting) -> None:
        super().__init__(plain, setting)
        if self.is_sigmoid:
            self.smoothing = nn.Parameter(torch.tensor(FIRST_SMOOTHING))

    def offset(self, batch: Batch) -> Tensor:
        """-> examples answers: log((b + alpha) / (1 - b + alpha)) with alpha learnt, or log b"""
        b = self.prior(batch)
        if not self.is_sigmoid:
            return smoothed(b).log()
        alpha = self.smoothing.sigmoid()
        return (b + alpha).log() - (1 - b + alpha).log()


class ProductOfExperts(Ensemble):
    """z + offset"""

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        return self.head_loss(output.scores + self.strength * self.offset(batch), output, batch, progress)


class LearnedMixin(Ensemble):
    """z + g offset, with g learnt: how far to trust the prior. The strength weighs H(g offset)."""

    strength = 0.0
    # Until then g stays where it starts. Free from the first step, it can learn to carry the answer
    # while z learns only to contradict the prior, and never to see.
    warm_up = 0.5

    def __init__(self, plain: Model, setting: Setting) -> None:
        super().__init__(plain, setting)
        width = self.trunk.summary_width
        self.trust = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1))

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        losses = self.mixin_loss(output, batch, progress, self.strength)
        return losses + self.head.auxiliary_loss(output.reading, batch, progress)

    def mixin_loss(self, output: Output, batch: Batch, progress: float, entropy_weight: float) -> Tensor:
        """A scalar."""
        is_free = progress >= self.warm_up
        g = F.softplus(self.trust(output.reading.summary) * is_free)
        bias = g * self.offset(batch)
        doubt = binary_entropy(bias) if self.is_sigmoid else entropy(bias)
        return self.answer_loss(output.scores + bias, batch.targets).mean() + is_free * entropy_weight * doubt


class LearnedMixinH(LearnedMixin):
    """LMH: with the entropy penalty."""

    def __init__(self, plain: Model, setting: Setting) -> None:
        super().__init__(plain, setting)
        if setting.config.head.strength is None:
            self.strength = SIGMOID_ENTROPY_WEIGHT if self.is_sigmoid else SOFTMAX_ENTROPY_WEIGHT


class OverEnsemble(LearnedMixin):
    """A remedy on top of LMH or of the product of experts. With a softmax, it stands on the plain loss."""

    def __init__(self, plain: Model, setting: Setting) -> None:
        super().__init__(plain, setting)
        self.is_over_lmh = self.is_sigmoid and self.ensemble() == "learned-mixin-h"
        if not self.is_over_lmh:
            del self.trust

    def ensemble(self) -> str:
        """The one that it stands on."""
        return "learned-mixin-h"

    def base_loss(self, output: Output, batch: Batch, progress: float) -> Tensor:
        """A scalar, without the head's auxiliary loss."""
        if self.is_over_lmh:
            return self.mixin_loss(output, batch, progress, SIGMOID_ENTROPY_WEIGHT)
        scores = output.scores + self.offset(batch) if self.is_sigmoid else output.scores
        return self.answer_loss(scores, batch.targets).mean()

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        loss = self.base_loss(output, batch, progress)
        return loss + self.head.auxiliary_loss(output.reading, batch, progress)


def binary_entropy(logits: Tensor) -> Tensor:
    """examples answers -> the mean entropy of each one's sigmoid"""
    return (F.softplus(logits) - logits * logits.sigmoid()).mean()
