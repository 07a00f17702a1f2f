"""Greedy gradient ensemble (Han et al. 2021): each model fits the gradient that the earlier ones leave."""

from torch import Tensor

from acmn.head import Output, cross_entropy
from acmn.heads.priors.base import WithBranch, WithPrior
from acmn.model.batch import Batch, Targets


class GGE(WithPrior, WithBranch):
    """The prior, then a question-only branch, then z."""

    def residual_targets(self, probabilities: Tensor, targets: Targets) -> Targets:
        """The negative gradient of the cross-entropy, y - p, clipped at zero."""
        explained = self.strength * probabilities.detach().gather(1, targets.ids)
        return targets._replace(soft_targets=(targets.soft_targets - explained).relu())

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        prior = self.prior(batch)
        b = self.question_only_logits(output)
        # The two are joined as experts, and not added: their sum could pass 1 and leave nothing to learn.
        rest = batch._replace(targets=self.residual_targets((prior.log() + b).softmax(-1), batch.targets))
        return cross_entropy(b, self.residual_targets(prior, batch.targets)) + self.head.loss(
            output, rest, progress
        )
