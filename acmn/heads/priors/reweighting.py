"""Each answer weighs more the rarer it is within its question type."""

from torch import Tensor

from acmn.head import Output
from acmn.heads.priors.base import WithPrior, of_answer, smoothed
from acmn.model.batch import Batch

# An answer seen once or twice would otherwise swamp its batch.
MIN_SHARE = 0.01


class Reweighting(WithPrior):
    """The weight is b[y] ** -strength."""

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        prior = smoothed(self.prior(batch))
        weights = prior.clamp(min=MIN_SHARE) ** -self.strength
        weights = weights / (prior * weights).sum(1, keepdim=True)  # so that a type's mean weight is 1
        return self.weighted(of_answer(weights, batch), output, batch, progress)
