"""Shrestha et al. 2020: on a fixed subset, also push every prediction toward zero, right or wrong."""

from torch import Tensor

from acmn.head import Output
from acmn.heads.priors.base import EPSILON, Remedy
from acmn.model.batch import Batch

# A prime, so that the subset does not follow a data set's own period.
ONE_IN = 11


class ZeroTarget(Remedy):
    """The subset is every eleventh example."""

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        against_zero = -(1 + EPSILON - output.scores.float().softmax(-1)).log().sum(1)
        penalty = (against_zero * (batch.examples % ONE_IN == 0)).mean()
        return self.head.loss(output, batch, progress) + self.strength * penalty
