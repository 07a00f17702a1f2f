"""One optimisation step."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from acmn.head import Model
from acmn.model.batch import Batch
from acmn.options import TrainOptions
from acmn.training.distributed import Distributed
from acmn.training.optimizers import build_optimizers
from acmn.utils.device import choose_precision

MAX_GRADIENT_NORM = 1.0
# Below this many parameters, casting costs more time than bfloat16 saves.
MIN_WEIGHTS_FOR_BFLOAT16 = 5_000_000


class TrainStep:
    """In one process, nothing in it makes the host wait for a GPU."""

    def __init__(self, model: Model, options: TrainOptions, distributed: Distributed) -> None:
        self.model = model.to(distributed.device)
        self.distributed = distributed
        self._weights: list[Tensor] = [weight for weight in model.parameters() if weight.requires_grad]
        is_large = sum(weight.numel() for weight in self._weights) >= MIN_WEIGHTS_FOR_BFLOAT16
        precision = choose_precision(options.precision, distributed.device) if is_large else options.precision
        self.autocast = torch.autocast(
            distributed.device.type, torch.bfloat16, enabled=precision == "bfloat16"
        )
        self.optimizers = build_optimizers(model, options)

    def __call__(self, batch: Batch | None, lr: float, progress: float = 0.0, batches: int = 1) -> Tensor:
        """Returns the loss. The processes have `batches` in all, so at an epoch's end one may have none."""
        if not self.model.training:
            self.model.train()
        return self._take(batch, lr, progress, batches).detach()

    def _take(self, batch: Batch | None, lr: float, progress: float, batches: int) -> Tensor:
        loss = torch.zeros(())
        if batch is not None:
            with self.autocast:
                loss = self.model.loss(batch.to(self.distributed.device), progress)
            loss.backward()
        self.distributed.average_gradients(self._weights, batches)
        self._update(lr)
        return loss

    def catch_up(self) -> None:
        """Make any update that is still owed."""

    @contextmanager
    def running(self) -> Iterator[None]:
        """Steps are taken inside this."""
        yield

    def state_dict(self) -> dict[str, Any]:
        """All that resuming needs, beside the model's weights."""
        return {"optimizers": [optimizer.state_dict() for optimizer in self.optimizers]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """The reverse."""
        for optimizer, stored in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(stored)

    def _update(self, lr: float) -> None:
        torch.nn.utils.clip_grad_norm_(self._weights, MAX_GRADIENT_NORM, foreach=True)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = lr * group.get("rate", 1)
            optimizer.step()
            optimizer.zero_grad()
