"""The listener of Luo and Shakhnarovich 2017. Its scores are the root's attention itself."""

from torch import Tensor
from torch.nn import functional as F

from acmn.data.pictures import MAX_REGIONS
from acmn.head import Head, Output
from acmn.model.batch import ABSENT, Batch, Reading, Targets
from acmn.model.binding import fading_binding_loss


class SoftmaxListener(Head):
    """The regions compete."""

    def __init__(self, binding: float) -> None:
        super().__init__()
        self.binding = binding

    def forward(self, reading: Reading) -> Tensor:
        """-> examples cells"""
        assert reading.logits is not None
        logits = reading.logits[-len(reading.summary) :]
        detections = reading.cells.detections
        if detections is None or reading.root is None:
            return logits
        # The candidates come first. The other cells are there to be related to.
        return (logits + ABSENT * (1 - detections.is_candidate[reading.root.image]))[:, :MAX_REGIONS]

    def loss(self, output: Output, batch: Batch, progress: float) -> Tensor:
        binding = fading_binding_loss(output.reading, batch.forest, self.binding, progress)
        return self.choice_loss(output.scores, batch.targets) + binding

    def choice_loss(self, scores: Tensor, targets: Targets) -> Tensor:
        """examples cells -> a scalar. Any of the right cells will do, and a detector may have found none."""
        right = scores.log_softmax(-1).gather(1, targets.ids) + ABSENT * (1 - targets.soft_targets)
        return -(right.logsumexp(1) * targets.soft_targets[:, 0]).mean()


class LogisticListener(SoftmaxListener):
    """Each region is judged by itself."""

    def choice_loss(self, scores: Tensor, targets: Targets) -> Tensor:
        is_target = scores.new_zeros(scores.shape).scatter_add_(
            1, targets.ids, targets.soft_targets.to(scores)
        )
        return F.binary_cross_entropy_with_logits(scores, is_target, reduction="none").sum(1).mean()
