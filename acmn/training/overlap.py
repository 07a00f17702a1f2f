"""A step on two cores: one runs this batch forward, while the other runs the last one backward.

A tree's step is thousands of small operations, which torch cannot spread over threads. But a backward pass
needs no Python, so it can run beside a forward pass. That pass cannot wait for the update before it, and
takes the weights as they are foreseen to be (Chen et al. 2018, SpecTrain). One core gives the same result.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from acmn.head import Model
from acmn.model.batch import Batch
from acmn.options import TrainOptions
from acmn.training.distributed import Distributed
from acmn.training.step import TrainStep

FORESIGHT = 1.0


class Pass(NamedTuple):
    """One that has run forward, and not yet backward."""

    loss: Tensor
    weights: list[Tensor]  # the copies that it used


class OverlappedStep(TrainStep):
    """Each call updates the weights by the batch of the call before. It is for a single process."""

    def __init__(self, model: Model, options: TrainOptions, distributed: Distributed) -> None:
        super().__init__(model, options, distributed)
        self._loss = _Loss(model)
        self._names = [name for name, weight in self._loss.named_parameters() if weight.requires_grad]
        self._before = [weight.detach().clone() for weight in self._weights]
        self._pass: Pass | None = None
        self._lr: float | None = None  # of the update that is owed
        self._thread = ThreadPoolExecutor(1)

    def _take(self, batch: Batch | None, lr: float, progress: float, batches: int) -> Tensor:
        assert batch is not None
        weights = self._foresee()
        # Held here, since freeing a graph takes Python's lock for each of its tensors.
        finished = self._pass
        updating = self._thread.submit(self.catch_up)
        try:
            with self.autocast:
                named = dict(zip(self._names, weights, strict=True))
                inputs = (batch.to(self.distributed.device), progress)
                loss = torch.func.functional_call(self._loss, named, inputs)
        finally:
            updating.result()
        del finished
        self._pass = Pass(loss, weights)
        self._lr = lr
        return loss

    def catch_up(self) -> None:
        self._run_backward()
        if self._lr is not None:
            self._update(self._lr)
            self._lr = None

    @contextmanager
    def running(self) -> Iterator[None]:
        """Each of the two passes gets half of the cores."""
        threads = torch.get_num_threads()
        torch.set_num_threads(max(1, threads // 2))
        try:
            yield
        finally:
            torch.set_num_threads(threads)

    def state_dict(self) -> dict[str, Any]:
        """With the update that is owed, so that saving changes nothing."""
        self._run_backward()
        gradients = [weight.grad for weight in self._weights]
        return super().state_dict() | {"owed": (self._lr, gradients, self._before)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        # Several processes leave nothing owed.
        nothing = (None, [None] * len(self._weights), self._weights)
        self._lr, gradients, before = state.get("owed", nothing)
        self._set_gradients(gradients)
        for own, stored in zip(self._before, before, strict=True):
            own.copy_(stored.detach())

    @torch.no_grad()
    def _foresee(self) -> list[Tensor]:
        """Copies of the weights, moved once more as they last moved."""
        foreseen = torch._foreach_lerp(self._before, self._weights, 1 + FORESIGHT)
        torch._foreach_copy_(self._before, self._weights)
        return [weight.requires_grad_() for weight in foreseen]

    def _run_backward(self) -> None:
        if self._pass:
            loss, weights = self._pass
            self._set_gradients(torch.autograd.grad(loss, weights, retain_graph=True, allow_unused=True))
            self._pass = None

    def _set_gradients(self, gradients: Sequence[Tensor | None]) -> None:
        """Each is copied into its weight's layout, as `backward` would, since AdamW's kernel relies on it."""
        for weight, gradient in zip(self._weights, gradients, strict=True):
            weight.grad = None if gradient is None else torch.empty_like(weight).copy_(gradient)


class _Loss(nn.Module):
    """`functional_call` can call only a `forward`."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Batch, progress: float) -> Tensor:
        return self.model.loss(batch, progress)
