"""A question-only adversary behind a gradient reversal: Ramakrishnan et al. 2018; Grand and Belinkov 2019."""

from torch import Tensor
from torch.func import functional_call

from acmn.head import Output
from acmn.heads.priors.base import WithBranch, entropy
from acmn.model.batch import Batch


def reverse_gradient(values: Tensor, scale: float) -> Tensor:
    """The same values, whose gradient is multiplied by -scale."""
    return (1 + scale) * values.detach() - scale * values


class GRL(WithBranch):
    """The reversal starts late and rises slowly, since early on it drowns the main gradient."""

    authors_loss = "sigmoid"
    strength = 0.1
    warm_up = 0.2
    ramp = 0.3

    def reversal(self, progress: float) -> float:
        """The reversed gradient's scale."""
        return self.strength * min(1, max(0, (progress - self.warm_up) / self.ramp))

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        adversary = self.branch(reverse_gradient(output.reading.question, self.reversal(progress)))
        return self.head.loss(output, batch, progress) + self.answer_loss(adversary, batch.targets).mean()


class AdvReg(GRL):
    """Also rewards H(b) - H(z): the image should make the answer more certain than the question does."""

    authors_loss = "softmax"
    warm_up = 0.0

    def reversal(self, progress: float) -> float:
        return self.strength

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        # The adversary itself must not learn to be unsure.
        frozen = {name: weight.detach() for name, weight in self.branch.named_parameters()}
        gap = entropy(functional_call(self.branch, frozen, output.reading.question)) - entropy(output.scores)
        return super().remedy(output, batch, progress) - self.strength * gap
