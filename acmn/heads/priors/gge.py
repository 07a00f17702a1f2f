"""Greedy gradient ensemble (Han et al. 2021): each model fits the gradient that the earlier ones leave."""

from torch import Tensor

from acmn.heads import Output, cross_entropy
from acmn.heads.priors.base import WithBranch, WithPrior
from acmn.model.batch import Batch, Targets


class GGE(WithPrior, WithBranch):
    def left_by(self, probabilities: Tensor, targets: Targets) -> Targets:
        """The negative gradient of the cross-entropy, y - p, clipped at zero."""
        explained = self.strength * probabilities.detach().gather(1, targets.ids)
        return targets._replace(credits=(targets.credits - explained).relu())

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        prior, b = self.prior(batch), self.blind(output)
        # The two are joined as experts, and not added: their sum could pass 1 and leave nothing to learn.
        rest = batch._replace(targets=self.left_by((prior.log() + b).softmax(-1), batch.targets))
        return cross_entropy(b, self.left_by(prior, batch.targets)) + self.head.loss(output, rest, progress)
