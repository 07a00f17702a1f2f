"""The processes that train one run, as started by `torchrun` or `accelerate launch`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import Tensor

from acmn.utils.device import choose_device
from acmn.utils.launch import rank_and_size

# The others wait while the main process extracts features or validates.
TIMEOUT = timedelta(days=1)


class Distributed:
    """The main process alone writes, logs and evaluates, so no example is counted twice."""

    def __init__(self, device_name: str) -> None:
        if os.environ.get("ACCELERATE_USE_CPU", "").lower() == "true":
            device_name = "cpu"
        self.device = choose_device(device_name)
        self.rank, self.world_size = rank_and_size()
        self.is_main_process = self.rank == 0
        if self.world_size > 1:
            from accelerate import PartialState

            self._state = PartialState(cpu=self.device.type == "cpu", timeout=TIMEOUT)
            if self.device.type != "cpu":
                self.device = self._state.device

    def barrier(self) -> None:
        """Wait for every process."""
        if self.world_size > 1:
            self._state.wait_for_everyone()

    @contextmanager
    def main_process_first(self) -> Iterator[None]:
        """The others then find the caches filled."""
        if not self.is_main_process:
            self.barrier()
        yield
        if self.is_main_process:
            self.barrier()

    def average_gradients(self, weights: Sequence[Tensor], contributors: int) -> None:
        """By hand, since DistributedDataParallel allows a head neither a second pass nor an idle weight.

        A weight that no process used keeps no gradient, so that it no more decays than with one process.
        """
        if self.world_size == 1:
            return
        gradients = [torch.zeros_like(weight) if weight.grad is None else weight.grad for weight in weights]
        has_gradient = weights[0].new_tensor([weight.grad is not None for weight in weights])
        flat = torch.cat([*(gradient.flatten() for gradient in gradients), has_gradient])
        torch.distributed.all_reduce(flat)
        *means, is_used = (flat / contributors).split([*(weight.numel() for weight in weights), len(weights)])
        for weight, mean, used in zip(weights, means, is_used.tolist(), strict=True):
            if used:
                weight.grad = torch.empty_like(weight).copy_(mean.view(weight.shape))
