"""The training loop of all three trainers: bfloat16, a warm-up and a linear decay, and resuming."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, nn

from acmn.utils.device import CPU, choose_precision

Batch = TypeVar("Batch")

WARM_UP_SHARE = 0.04
MAX_GRADIENT_NORM = 1.0
# Without it in hardware, an LSTM cannot run in it at all.
HAS_BFLOAT16 = choose_precision("auto", CPU) == "bfloat16"
STEPS_PER_REPORT = 100


def fit(
    model: nn.Module,
    optimizers: Sequence[torch.optim.Optimizer],
    epochs: int,
    draw_batches: Callable[[int], Sequence[Batch]],
    compute_loss: Callable[[Batch], Tensor],
    evaluate: Callable[[], str],
    checkpoint: Path,
) -> None:
    """`draw_batches` is given the epoch's number. A stopped run goes on after its last whole epoch."""
    first_epoch = _resume(checkpoint, model, optimizers) if checkpoint.exists() else 0
    groups = [group for optimizer in optimizers for group in optimizer.param_groups]
    for epoch in range(first_epoch, epochs):
        torch.manual_seed(epoch)
        batches = draw_batches(epoch)
        model.train()
        losses = []
        start = time.perf_counter()
        for step, batch in enumerate(batches, 1):
            progress = (epoch + (step - 0.5) / len(batches)) / epochs
            factor = min(progress / WARM_UP_SHARE, (1 - progress) / (1 - WARM_UP_SHARE))
            for group in groups:
                group["lr"] = group.setdefault("peak_lr", group["lr"]) * factor
            with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
                loss = compute_loss(batch)
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), MAX_GRADIENT_NORM)
            for optimizer in optimizers:
                optimizer.step()
            model.zero_grad()
            losses.append(loss.item())
            if step % STEPS_PER_REPORT == 0:
                mean = sum(losses[-STEPS_PER_REPORT:]) / STEPS_PER_REPORT
                seconds = time.perf_counter() - start
                print(f"step {step} of {len(batches)}  loss {mean:.4f}  {seconds:.0f} s", flush=True)
        _save(checkpoint, model, optimizers, epoch + 1)
        model.eval()
        with torch.no_grad():
            print(f"epoch {epoch + 1} of {epochs}  {evaluate()}", flush=True)
    model.eval()


def _save(path: Path, model: nn.Module, optimizers: Sequence[torch.optim.Optimizer], epochs: int) -> None:
    states = [optimizer.state_dict() for optimizer in optimizers]
    unfinished = path.with_suffix(".part")
    torch.save({"model": model.state_dict(), "optimizers": states, "epochs": epochs}, unfinished)
    unfinished.replace(path)


def _resume(path: Path, model: nn.Module, optimizers: Sequence[torch.optim.Optimizer]) -> int:
    saved = torch.load(path, weights_only=True)
    model.load_state_dict(saved["model"])
    for optimizer, state in zip(optimizers, saved["optimizers"], strict=True):
        optimizer.load_state_dict(state)
    return saved["epochs"]
