"""Semantic loss (Kervadec et al. 2020): a wrong answer costs less when it is close to the right one."""

from torch import Tensor
from torch.nn import functional as F

from acmn.data.dataset import Dataset
from acmn.head import Output
from acmn.heads.priors.base import WithPrior, smoothed
from acmn.model.batch import Batch


class SemanticLoss(WithPrior):
    """Two answers are close when they answer the same types of question."""

    strength = 10.0
    embedding: Tensor  # answers types

    def study(self, train: Dataset) -> None:
        super().study(train)
        self.register_buffer(
            "embedding", F.normalize(smoothed(self.priors).T.sqrt(), dim=1), persistent=False
        )

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        predicted = output.scores.float().softmax(-1) @ self.embedding
        true = (batch.targets.soft_targets[..., None] * self.embedding[batch.targets.ids]).sum(1)
        distance = (1 - F.cosine_similarity(predicted, true)) * (batch.targets.soft_targets[:, 0] > 0)
        return self.head.loss(output, batch, progress) + self.strength * distance.mean()
