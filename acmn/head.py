"""Heads turn the trunk's reading into scores and a loss. The trainer knows only `Model`."""

from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from acmn.data.dataset import Dataset
from acmn.model.answer_losses import AnswerLoss, SoftmaxLoss
from acmn.model.batch import Batch, Encoded, Reading, Targets
from acmn.model.binding import fading_binding_loss
from acmn.model.trunk import Trunk


class Output(NamedTuple):
    """What a model returns."""

    scores: Tensor  # examples answers
    reading: Reading
    node_scores: Tensor | None = None  # nodes answers: what each subtree would answer by itself
    parts: dict[str, Tensor] | None = None  # each examples answers, from a model whose scores are their sum


class Head(nn.Module):
    """`forward(reading)` returns the scores, examples answers, and is all that inference runs."""

    def loss(self, output: Output, batch: Batch, progress: float) -> Tensor:
        """A scalar. `progress` runs from 0 at the first step towards 1 at the last."""
        raise NotImplementedError

    def read_map(self, reading: Reading) -> Tensor | None:
        """examples cells, for a head that looks at the cells itself. Pictures show it."""
        return None


class Model(nn.Module):
    """A trunk and a head. What needs a second pass, the training set or its own batches is overridden."""

    #: The share of training before its own loss begins. No earlier weights are chosen as the best.
    warm_up = 0.0

    def __init__(self, trunk: Trunk, head: Head) -> None:
        super().__init__()
        self.trunk = trunk
        self.head = head

    def forward(self, batch: Batch) -> Output:
        """The one pass that training, prediction and pictures share."""
        reading = self.trunk(batch)
        return Output(self.head(reading), reading)

    def reason(self, batch: Batch, encoded: Encoded) -> Output:
        """`forward`, from what `trunk.sense` returned."""
        reading = self.trunk.reason(batch, encoded)
        return Output(self.head(reading), reading)

    def study(self, train: Dataset) -> None:
        """Gather statistics of the training set. Called before the first step, and again on resuming."""

    def plan(self, train: Dataset, batch_size: int, random: np.random.Generator) -> list[np.ndarray]:
        """The batch sampler: the examples of each batch of one epoch. Every epoch must have as many."""
        return train.plan(batch_size, random)

    def loss(self, batch: Batch, progress: float) -> Tensor:
        """The scalar that a training step minimises."""
        return self.head.loss(self(batch), batch, progress)


class AnswerHead(Head):
    """It scores a list of answers. Its loss is in two parts, so that a remedy can replace the first."""

    answer_loss: AnswerLoss = SoftmaxLoss()

    def loss(self, output: Output, batch: Batch, progress: float) -> Tensor:
        answering = self.answer_loss(output.scores, batch.targets).mean()
        return answering + self.auxiliary_loss(output.reading, batch, progress)

    def auxiliary_loss(self, reading: Reading, batch: Batch, progress: float) -> Tensor | float:
        """What does not depend on the scores."""
        return 0.0


class Classifier(AnswerHead):
    """The paper's three-layer MLP over the root's state."""

    def __init__(self, summary: int, hidden: int, answers: int, binding: float, dropout: float = 0) -> None:
        """`binding` is the starting weight of the binding loss."""
        super().__init__()
        self.binding = binding
        self.mlp = nn.Sequential(
            *mlp(summary, hidden, hidden),
            nn.Sequential(nn.ReLU(), nn.Dropout(dropout)),
            nn.Linear(hidden, answers),
        )

    def forward(self, reading: Reading) -> Tensor:
        """-> examples answers"""
        return self.mlp(reading.summary)

    def auxiliary_loss(self, reading: Reading, batch: Batch, progress: float) -> Tensor | float:
        """Early in training, the binding loss."""
        return fading_binding_loss(reading, batch.forest, self.binding, progress)


def cross_entropy(scores: Tensor, targets: Targets) -> Tensor:
    """examples answers -> a scalar, against soft targets that need not sum to one"""
    return SoftmaxLoss()(scores, targets).mean()


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    """Two layers, behind a LayerNorm."""
    return nn.Sequential(
        nn.LayerNorm(inputs),
        nn.Linear(inputs, hidden),
        nn.ReLU(),
        nn.Linear(hidden, outputs),
    )
