"""An example weighs (1 - b[y]) ** strength (Mahabadi et al. 2020; Liang et al. 2021)."""

from torch import Tensor

from acmn.head import Output
from acmn.heads.priors.base import EPSILON, WithBranch, WithPrior, of_answer
from acmn.model.batch import Batch


class DebiasedFocal(WithPrior):
    """b is the prior."""

    strength = 2.0

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        expected = of_answer(self.prior(batch), batch)
        return self.weighted((1 - expected) ** self.strength, output, batch, progress)


class LPF(WithBranch):
    """b is a question-only branch, which learns from the weight too."""

    strength = 5.0

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        b = self.question_only_logits(output)
        expected = of_answer(self.answer_loss.probabilities(b), batch)
        # A power under 1 has no gradient at zero.
        main = self.weighted((1 - expected).clamp(min=EPSILON) ** self.strength, output, batch, progress)
        return main + self.answer_loss(b, batch.targets).mean()
