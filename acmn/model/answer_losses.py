"""The two losses of question answering. Each gives one value for each example."""

import torch
from torch import Tensor
from torch.nn import functional as F

from acmn.model.batch import Targets


class AnswerLoss:
    """`scores` are always logits, examples answers."""

    def __call__(self, scores: Tensor, targets: Targets) -> Tensor:
        """-> examples, against soft targets that need not sum to one"""
        raise NotImplementedError

    def of_no_answer(self, scores: Tensor) -> Tensor:
        """-> examples, when no answer is right. It favours none of them."""
        raise NotImplementedError

    def probabilities(self, scores: Tensor) -> Tensor:
        """-> examples answers"""
        raise NotImplementedError


class SoftmaxLoss(AnswerLoss):
    """Cross-entropy over the answers."""

    def __call__(self, scores: Tensor, targets: Targets) -> Tensor:
        log_probabilities = scores.float().log_softmax(-1).gather(1, targets.ids)
        return -(log_probabilities * targets.soft_targets).sum(1)

    def of_no_answer(self, scores: Tensor) -> Tensor:
        """A softmax cannot go to zero, so the target is uniform."""
        return -scores.float().log_softmax(-1).mean(1)

    def probabilities(self, scores: Tensor) -> Tensor:
        return scores.float().softmax(-1)


class SigmoidLoss(AnswerLoss):
    """Binary cross-entropy, summed over the answers (Teney et al. 2018)."""

    def __call__(self, scores: Tensor, targets: Targets) -> Tensor:
        # -y log s(z) - (1 - y) log(1 - s(z)) = softplus(z) - y z
        earned = scores.float().gather(1, targets.ids) * targets.soft_targets
        return self.of_no_answer(scores) - earned.sum(1)

    def of_no_answer(self, scores: Tensor) -> Tensor:
        return F.softplus(scores.float()).sum(1)

    def probabilities(self, scores: Tensor) -> Tensor:
        return torch.sigmoid(scores.float())


ANSWER_LOSSES: dict[str, AnswerLoss] = {"softmax": SoftmaxLoss(), "sigmoid": SigmoidLoss()}
