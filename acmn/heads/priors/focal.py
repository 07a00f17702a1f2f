"""An example weighs (1 - b[y]) ** strength (Mahabadi et al. 2020; Liang et al. 2021)."""

from torch import Tensor

from acmn.head import Output, cross_entropy
from acmn.heads.priors.base import WithBranch, WithPrior
from acmn.model.batch import Batch


class DebiasedFocal(WithPrior):
    """b is the prior."""

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        expected = self.prior(batch).gather(1, batch.targets.ids)
        return self.weighted((1 - expected) ** self.strength, output, batch, progress)


class LPF(WithBranch):
    """b is a question-only branch."""

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        b = self.question_only_logits(output)
        expected = b.softmax(-1).gather(1, batch.targets.ids)
        main = self.weighted((1 - expected) ** self.strength, output, batch, progress)
        return main + cross_entropy(b, batch.targets)
