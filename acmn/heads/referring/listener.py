"""The listener of Luo and Shakhnarovich 2017. Its scores are the root's attention itself."""

from torch import Tensor
from torch.nn import functional as F

from acmn.head import Head, Output
from acmn.model.batch import Batch, Reading
from acmn.model.binding import fading_binding_loss


class SoftmaxListener(Head):
    """The regions compete."""

    def __init__(self, binding: float) -> None:
        super().__init__()
        self.binding = binding

    def forward(self, reading: Reading) -> Tensor:
        """-> examples cells"""
        assert reading.logits is not None
        return reading.logits[-len(reading.summary) :]

    def loss(self, output: Output, batch: Batch, progress: float) -> Tensor:
        binding = fading_binding_loss(output.reading, batch.forest, self.binding, progress)
        return self.choice_loss(output.scores, batch.answers) + binding

    def choice_loss(self, scores: Tensor, regions: Tensor) -> Tensor:
        """examples cells, examples -> a scalar"""
        return F.cross_entropy(scores, regions)


class LogisticListener(SoftmaxListener):
    """Each region is judged by itself."""

    def choice_loss(self, scores: Tensor, regions: Tensor) -> Tensor:
        is_target = scores.new_zeros(scores.shape).scatter_(1, regions[:, None], 1)
        return F.binary_cross_entropy_with_logits(scores, is_target, reduction="none").sum(1).mean()
