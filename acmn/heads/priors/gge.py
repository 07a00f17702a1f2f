"""Greedy gradient ensemble (Han et al. 2021): each model fits the gradient that the earlier ones leave."""

import torch
from torch import Tensor

from acmn.head import Output
from acmn.heads.priors.base import WithBranch, WithPrior
from acmn.model.batch import Batch, Targets


class GGE(WithPrior, WithBranch):
    """The prior, then a question-only branch, then z."""

    authors_loss = "sigmoid"

    def residual_targets(self, ensemble: Tensor, targets: Targets) -> Targets:
        """2y s(-2y h), or for a softmax y (1 - min(1, h)). h (examples answers) sums the earlier models."""
        y = targets.soft_targets
        h = self.strength * ensemble.detach().gather(1, targets.ids)
        left = 2 * y * torch.sigmoid(-2 * y * h) if self.is_sigmoid else y * (1 - h.clamp(max=1))
        return targets._replace(soft_targets=left)

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        prior = self.prior(batch)
        b = self.question_only_logits(output)
        branch_loss = self.answer_loss(b, self.residual_targets(prior, batch.targets)).mean()
        rest = self.residual_targets(prior + self.answer_loss.probabilities(b), batch.targets)
        return branch_loss + self.head.loss(output, batch._replace(targets=rest), progress)
