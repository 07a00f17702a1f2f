"""The processes that train one run, as started by `torchrun` or `accelerate launch`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import Tensor

from acmn.hardware import choose_device
from acmn.launch import rank_and_size

# The others wait while the first extracts features or validates.
PATIENCE = timedelta(days=1)


class Team:
    """The leader alone writes, logs and evaluates, so no example is counted twice."""

    def __init__(self, device_name: str) -> None:
        if os.environ.get("ACCELERATE_USE_CPU", "").lower() == "true":
            device_name = "cpu"
        self.device, (self.rank, self.size) = choose_device(device_name), rank_and_size()
        if self.size > 1:
            from accelerate import PartialState

            self._state = PartialState(cpu=self.device.type == "cpu", timeout=PATIENCE)
            self.device = self.device if self.device.type == "cpu" else self._state.device
        self.leads = self.rank == 0

    def wait(self) -> None:
        if self.size > 1:
            self._state.wait_for_everyone()

    @contextmanager
    def leader_first(self) -> Iterator[None]:
        if not self.leads:
            self.wait()
        yield
        if self.leads:
            self.wait()

    def average_gradients(self, weights: Sequence[Tensor], contributors: int) -> None:
        """By hand, since DistributedDataParallel allows a head neither a second pass nor an idle weight."""
        if self.size == 1:
            return
        flat = torch.cat([(torch.zeros_like(w) if w.grad is None else w.grad).flatten() for w in weights])
        torch.distributed.all_reduce(flat)
        for weight, gradient in zip(
            weights, (flat / contributors).split([w.numel() for w in weights]), strict=True
        ):
            weight.grad = torch.empty_like(weight).copy_(gradient.view(weight.shape))
