"""The training loop. It knows nothing of the task: the model supplies the batches and the loss."""

import math
import sys
import time
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from acmn.data.dataset import Dataset
from acmn.errors import AcmnError
from acmn.predictor import Predictor
from acmn.run import RunFolder
from acmn.training.checkpoint import restore_checkpoint, save_checkpoint
from acmn.training.curriculum import short_first
from acmn.training.distributed import Distributed
from acmn.training.optimizers import lr_schedule
from acmn.training.overlap import OverlappedStep
from acmn.training.step import TrainStep
from acmn.training.tracking import Tracker
from acmn.utils.tensors import save_tensors

LOG_EVERY = 50
SHOWN_TREES = 8


class Trainer:
    """Trains a predictor's model on one dataset, from its start or from the run's checkpoint."""

    def __init__(
        self, run: RunFolder, predictor: Predictor, train: Dataset, distributed: Distributed
    ) -> None:
        self.run = run
        self.predictor = predictor
        self.model = predictor.model
        self.train = train
        train.kept_together = predictor.kept_together(predictor.config)
        self.distributed = distributed
        self.options = predictor.config.train
        self.batch_size = predictor.batch_size(predictor.config)
        overlaps = self.options.overlap and distributed.world_size == 1
        self.step = (OverlappedStep if overlaps else TrainStep)(self.model, self.options, distributed)
        self.progress = restore_checkpoint(run, self.step)

        assert self.options.epochs, "resolved before training"
        self.epoch_steps = math.ceil(len(self._plan(0)) / distributed.world_size)
        self.steps = min(self.options.epochs * self.epoch_steps, self.options.max_steps or sys.maxsize)
        self.progress.stretch(self.steps)

    def work(self) -> None:
        """What every process but the main one does."""
        for _ in self._take_steps():
            pass

    def fit(self, validation: Dataset, tracker: Tracker) -> None:
        """Take the steps that are left, and log, validate and save on the way."""
        progress = self.progress
        validation_periods = (self.epoch_steps, self.steps, self.options.validate_every or self.steps)
        started = time.perf_counter() - progress.seconds
        sample = np.random.default_rng(0).permutation(len(validation))[:SHOWN_TREES]
        shown = validation.split.only_examples(sample.tolist())
        losses: list[Tensor] = []
        bar = tqdm(desc="training", initial=progress.step, total=self.steps, unit="step", disable=None)
        with bar, self.step.running():
            for loss, lr in self._take_steps():
                losses.append(loss)
                bar.update()
                validating = any(progress.step % period == 0 for period in validation_periods)
                logging = validating or progress.step % LOG_EVERY == 0
                saving = validating or progress.step % self.options.checkpoint_every == 0
                if logging or saving:
                    self._collect(losses)
                if logging:
                    row = {"train/loss": float(np.mean(progress.losses)), "train/lr": lr}
                    progress.losses.clear()
                    row |= self._validate(validation) if validating else {}
                    epoch = progress.step / self.epoch_steps
                    row = {
                        "step": progress.step,
                        "epoch": epoch,
                        "seconds": time.perf_counter() - started,
                    } | row
                    tracker.log(row)
                    if validating:
                        bar.write(_summary(row), sys.stderr)
                if saving:
                    progress.seconds = time.perf_counter() - started
                    save_checkpoint(self.run, self.step, progress)
                    tracker.publish((lambda: self.predictor.explain(shown)) if validating else None)

    def _plan(self, epoch: int) -> list[np.ndarray]:
        return self.model.plan(self.train, self.batch_size, np.random.default_rng([self.options.seed, epoch]))

    def _batches(self, epoch: int) -> list[np.ndarray]:
        plan = self._plan(epoch)
        if not self.options.curriculum:
            return plan
        progress = (epoch + np.arange(len(plan)) / len(plan)) * self.epoch_steps / self.steps
        random = np.random.default_rng([self.options.seed, epoch, 1])
        return short_first(plan, progress / self.options.curriculum, self.train, random)

    def _take_steps(self) -> Iterator[tuple[Tensor, float]]:
        """Yields each step's loss and learning rate."""
        progress = self.progress
        rank = self.distributed.rank
        world_size = self.distributed.world_size
        while progress.step < self.steps:
            epoch, position = divmod(progress.step, self.epoch_steps)
            plan = self._batches(epoch)[position * world_size :][: (self.steps - progress.step) * world_size]
            batches = iter(self.train.loader(plan[rank::world_size], self.distributed.device))
            for start in range(0, len(plan), world_size):
                # Seeding every step makes a resumed run draw what an unbroken one would.
                seed = np.random.SeedSequence([self.options.seed, progress.step, rank]).generate_state(1)
                torch.manual_seed(int(seed[0]))
                lr = self.options.lr * lr_schedule(progress.step, self.steps, self.options.warm_up)
                contributors = min(world_size, len(plan) - start)
                loss = self.step(next(batches, None), lr, progress.step / self.steps, contributors)
                progress.step += 1
                if progress.step == self.steps:
                    self.step.catch_up()
                yield loss, lr

    def _collect(self, losses: list[Tensor]) -> None:
        """Only now does the host wait for the losses."""
        self.progress.losses += torch.stack(losses).tolist()
        losses.clear()
        weights = torch.stack([weight.detach().sum() for weight in self.model.parameters()])
        if not (np.isfinite(self.progress.losses).all() and weights.isfinite().all()):
            raise AcmnError(
                f"training diverged by step {self.progress.step}, and any earlier checkpoint in "
                f"{self.run.path} is kept; try a lower --train.lr"
            )

    def _validate(self, validation: Dataset) -> dict[str, float]:
        metrics = self.predictor.evaluate(validation)["metrics"]
        if self.options.keep == "last" or metrics["accuracy"] >= self.progress.best_accuracy:
            # Or a run could end with weights that its remedy never touched.
            if self.progress.step - 1 >= self.model.warm_up * self.steps:
                self.progress.best_accuracy = metrics["accuracy"]
            save_tensors(self.run.best, self.model.state_dict())
        return {f"validation/{key}": value for key, value in metrics.items()}


def _summary(row: dict[str, float]) -> str:
    return (
        f"epoch {row['epoch']:.3g}: loss {row['train/loss']:.4f}, "
        f"validation accuracy {row['validation/accuracy']:.2%}, {row['seconds']:.0f} s"
    )
