"""RUBi (Cadene et al. 2019): a question-only branch masks the logits while training."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.head import Model, Output
from acmn.heads.priors.base import Setting, WithBranch
from acmn.model.batch import Batch


class RUBi(WithBranch):
    """z * sigmoid(b)"""

    def __init__(self, plain: Model, setting: Setting) -> None:
        super().__init__(plain, setting)
        # The branch's own classifier; the paper's square matrix would dwarf the model on 3,000 answers.
        self.gain = nn.Parameter(torch.ones(setting.answers))

    def fuse(self, z: Tensor, b: Tensor) -> Tensor:
        """Each is examples answers."""
        return z * b.sigmoid()

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        b = self.question_only_logits(output)
        fused = self.head_loss(self.fuse(output.scores, b), output, batch, progress)
        return fused + self.strength * self.answer_loss(self.gain * b, batch.targets).mean()


class LogRUBi(RUBi):
    """In log space, so that a negative logit is masked downward too (Mahabadi et al. 2020)."""

    def fuse(self, z: Tensor, b: Tensor) -> Tensor:
        return z + F.logsigmoid(b)


class StandardisedRUBi(RUBi):
    """b is standardised over the answers first."""

    def fuse(self, z: Tensor, b: Tensor) -> Tensor:
        return z * F.layer_norm(b, b.shape[-1:]).sigmoid()
