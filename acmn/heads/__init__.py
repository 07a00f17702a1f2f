"""Heads turn the trunk's reading into scores and a loss. The trainer knows only `Model`."""

from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from acmn.data.dataset import Dataset
from acmn.model.batch import Batch, Reading, Senses, Targets
from acmn.model.trunk import Trunk


class Head(nn.Module):
    """`forward(reading)` returns the scores, examples by answers, and is all that inference runs."""

    def loss(self, output: "Output", batch: Batch, progress: float) -> Tensor:
        """`progress` runs from 0 at the first step towards 1 at the last."""
        raise NotImplementedError


class Output(NamedTuple):
    scores: Tensor
    reading: Reading
    node_scores: Tensor | None = None  # nodes answers: what each subtree would answer by itself


class Model(nn.Module):
    """A head that needs a second pass, the training set or its own batches overrides a method here."""

    def __init__(self, trunk: Trunk, head: Head) -> None:
        super().__init__()
        self.trunk = trunk
        self.head = head

    def forward(self, batch: Batch) -> Output:
        reading = self.trunk(batch)
        return Output(self.head(reading), reading)

    def reason(self, batch: Batch, senses: Senses) -> Output:
        reading = self.trunk.reason(batch, senses)
        return Output(self.head(reading), reading)

    def study(self, train: Dataset) -> None:
        """Called before the first step, and again on resuming."""

    def plan(self, train: Dataset, batch_size: int, random: np.random.Generator) -> list[np.ndarray]:
        """One epoch's batches. Every epoch must have as many."""
        return train.plan(batch_size, random)

    def loss(self, batch: Batch, progress: float) -> Tensor:
        return self.head.loss(self(batch), batch, progress)


def cross_entropy(scores: Tensor, targets: Targets) -> Tensor:
    """Against soft targets, which need not sum to one."""
    return -(scores.float().log_softmax(-1).gather(1, targets.ids) * targets.credits).sum(1).mean()


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.LayerNorm(inputs), nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs)
    )
