"""The training loop. It knows nothing of the task: the head supplies the loss."""

import io
import math
import pickle
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from acmn.data.dataset import Dataset
from acmn.errors import AcmnError, reading
from acmn.files import replacing
from acmn.hardware import choose_precision, to_device
from acmn.heads import Model
from acmn.model.batch import Batch
from acmn.options import TrainConfig
from acmn.predictor import Predictor
from acmn.run import RunFolder
from acmn.tensors import save_tensors
from acmn.training.optimizers import build_optimizers, rate_factor
from acmn.training.team import Team
from acmn.training.tracking import Tracker

LOG_EVERY = 50
SHOWN_TREES = 8
GRADIENT_NORM = 1.0
# Below this many parameters, casting costs more time than bfloat16 saves.
WORTH_MIXED_PRECISION = 5_000_000


class Stepper:
    """One optimisation step, with nothing in it that makes the host wait for a GPU."""

    def __init__(self, model: Model, config: TrainConfig, team: Team) -> None:
        self.model, self.team = model.to(team.device), team
        self._weights = [weight for weight in model.parameters() if weight.requires_grad]
        large = sum(weight.numel() for weight in self._weights) >= WORTH_MIXED_PRECISION
        precision = choose_precision(config.precision, team.device) if large else config.precision
        self.autocast = torch.autocast(team.device.type, torch.bfloat16, enabled=precision == "bfloat16")
        self.optimizers = build_optimizers(model, config)

    def __call__(self, batch: Batch | None, lr: float, progress: float = 0.0, batches: int = 1) -> Tensor:
        """The team has `batches` for this step. At an epoch's end, a process may have none."""
        if not self.model.training:
            self.model.train()
        loss = torch.zeros(())
        if batch is not None:
            with self.autocast:
                loss = self.model.loss(to_device(batch, self.team.device), progress)
            loss.backward()
        self.team.average_gradients(self._weights, batches)
        torch.nn.utils.clip_grad_norm_(self._weights, GRADIENT_NORM, foreach=True)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = lr
            optimizer.step()
            optimizer.zero_grad()
        return loss.detach()


@dataclass
class Progress:
    step: int = 0
    steps: int | None = None  # in all
    seconds: float = 0.0
    best_accuracy: float = -1.0
    losses: list[float] = field(default_factory=list)  # since the last row
    rows: list[dict[str, float]] = field(default_factory=list)

    def stretch(self, steps: int) -> None:
        """Another number of processes takes another number of steps, and keeps the share that is done."""
        self.step, self.steps = self.step * steps // (self.steps or steps), steps


class Trainer:
    def __init__(self, run: RunFolder, predictor: Predictor, team: Team) -> None:
        self.run = run
        self.predictor = predictor
        self.team = team
        self.config = predictor.config.train
        self.step = Stepper(predictor.model, self.config, team)
        self.progress = self._restore() if run.last.exists() else Progress()

    def follow(self, train: Dataset) -> None:
        """What every process but the leader does."""
        for _ in self._steps(train, *self._schedule(train)):
            pass

    def fit(self, train: Dataset, selection: Dataset, tracker: Tracker) -> None:
        config, progress, (epoch_steps, steps) = self.config, self.progress, self._schedule(train)
        periods = epoch_steps, steps, config.validate_every or steps
        started = time.perf_counter() - progress.seconds
        shown = selection.split.only_examples(
            np.random.default_rng(0).permutation(len(selection))[:SHOWN_TREES].tolist()
        )
        losses = list[Tensor]()
        with tqdm(desc="training", initial=progress.step, total=steps, unit="step", disable=None) as bar:
            for loss, lr in self._steps(train, epoch_steps, steps):
                losses.append(loss)
                bar.update()
                validating = any(progress.step % period == 0 for period in periods)
                logging = validating or progress.step % LOG_EVERY == 0
                saving = validating or progress.step % config.checkpoint_every == 0
                if logging or saving:
                    self._collect(losses)
                if logging:
                    row = {"train/loss": float(np.mean(progress.losses)), "train/lr": lr}
                    progress.losses.clear()
                    if validating:
                        row |= self._validate(selection)
                        bar.write(
                            _summary(progress.step / epoch_steps, row, time.perf_counter() - started),
                            sys.stderr,
                        )
                    elapsed = time.perf_counter() - started
                    tracker.log(
                        {"step": progress.step, "epoch": progress.step / epoch_steps, "seconds": elapsed}
                        | row
                    )
                if saving:
                    progress.seconds = time.perf_counter() - started
                    self._save()
                    tracker.publish((lambda: self.predictor.explain(shown)) if validating else None)

    def _plan(self, train: Dataset, epoch: int) -> list[np.ndarray]:
        random = np.random.default_rng([self.config.seed, epoch])
        return self.predictor.model.plan(train, self.config.batch_size, random)

    def _schedule(self, train: Dataset) -> tuple[int, int]:
        """Steps in an epoch, and in all."""
        assert self.config.epochs, "settled before training"
        epoch_steps = math.ceil(len(self._plan(train, 0)) / self.team.size)
        steps = min(self.config.epochs * epoch_steps, self.config.max_steps or sys.maxsize)
        self.progress.stretch(steps)
        return epoch_steps, steps

    def _steps(self, train: Dataset, epoch_steps: int, steps: int) -> Iterator[tuple[Tensor, float]]:
        progress, team, plan = self.progress, self.team, list[np.ndarray]()
        while progress.step < steps:
            epoch, position = divmod(progress.step, epoch_steps)
            if position == 0 or not plan:
                plan = self._plan(train, epoch)
            shared = plan[position * team.size : (position + 1) * team.size]
            # Seeding every step makes a resumed run draw what an unbroken one would.
            seed = np.random.SeedSequence([self.config.seed, progress.step, team.rank]).generate_state(1)
            torch.manual_seed(int(seed[0]))
            lr = self.config.lr * rate_factor(progress.step, steps)
            batch = train.batch(shared[team.rank]) if team.rank < len(shared) else None
            loss = self.step(batch, lr, progress.step / steps, len(shared))
            progress.step += 1
            yield loss, lr

    def _collect(self, losses: list[Tensor]) -> None:
        self.progress.losses += torch.stack(losses).tolist()
        losses.clear()
        weights = torch.stack([weight.detach().sum() for weight in self.predictor.model.parameters()])
        if not (np.isfinite(self.progress.losses).all() and weights.isfinite().all()):
            raise AcmnError(
                f"training diverged by step {self.progress.step}, and any earlier checkpoint in "
                f"{self.run.path} is kept; try a lower --train.lr"
            )

    def _validate(self, selection: Dataset) -> dict[str, float]:
        metrics = self.predictor.evaluate(selection)["metrics"]
        if metrics["accuracy"] >= self.progress.best_accuracy:
            self.progress.best_accuracy = metrics["accuracy"]
            save_tensors(self.run.best, self.predictor.model.state_dict())
        return {f"validation/{key}": value for key, value in metrics.items()}

    def _save(self) -> None:
        state = {
            "model": self.predictor.model.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self.step.optimizers],
            "progress": asdict(self.progress),
        }
        torch.save(state, content := io.BytesIO())  # Writing to a file, it would hide that the disk is full.
        with replacing(self.run.last) as draft:
            draft.write_bytes(content.getbuffer())

    def _restore(self) -> Progress:
        with reading(self.run.last, RuntimeError, EOFError, KeyError, TypeError, pickle.UnpicklingError):
            state = torch.load(self.run.last, map_location="cpu", weights_only=True)
            self.predictor.model.load_state_dict(state["model"])
            for optimizer, stored in zip(self.step.optimizers, state["optimizers"], strict=True):
                optimizer.load_state_dict(stored)
            return Progress(**state["progress"])


def _summary(epoch: float, row: dict[str, float], seconds: float) -> str:
    return (
        f"epoch {epoch:.3g}: loss {row['train/loss']:.4f}, "
        f"validation accuracy {row['validation/accuracy']:.2%}, {seconds:.0f} s"
    )
