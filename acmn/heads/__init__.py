"""Heads turn the trunk's reading into scores and a loss. The trainer knows only this interface."""

from typing import NamedTuple

from torch import Tensor, nn

from acmn.model.batch import Batch, Reading


class Head(nn.Module):
    """`forward(reading)` returns the scores, examples by answers, and is all that inference runs."""

    def loss(self, output: "Output", batch: Batch, progress: float) -> Tensor:
        """`progress` runs from 0 at the first step towards 1 at the last."""
        raise NotImplementedError


class Output(NamedTuple):
    scores: Tensor
    reading: Reading


class Model(nn.Module):
    def __init__(self, trunk: nn.Module, head: Head) -> None:
        super().__init__()
        self.trunk = trunk
        self.head = head

    def forward(self, batch: Batch) -> Output:
        reading = self.trunk(batch)
        return Output(self.head(reading), reading)
