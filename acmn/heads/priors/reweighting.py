"""Each answer weighs more the rarer it is within its question type."""

from torch import Tensor

from acmn.heads import Output
from acmn.heads.priors.base import WithPrior
from acmn.model.batch import Batch

# An answer seen once or twice would otherwise swamp its batch.
RAREST = 0.01


class Reweighting(WithPrior):
    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        prior = self.prior(batch)
        weights = prior.clamp(min=RAREST) ** -self.strength
        weights = weights / (prior * weights).sum(1, keepdim=True)  # so that a type's mean weight is 1
        return self.weighted(weights.gather(1, batch.targets.ids), output, batch, progress)
