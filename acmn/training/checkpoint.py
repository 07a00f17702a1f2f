"""Saving a run's state, resuming from it, and starting from another run's weights."""

import io
import pickle
from dataclasses import asdict, dataclass, field

import torch

from acmn.errors import AcmnError, read_errors
from acmn.head import Model
from acmn.run import Manifest, RunFolder
from acmn.training.step import TrainStep
from acmn.utils.files import atomic_write
from acmn.utils.tensors import load_tensors, save_tensors

LOAD_FAULTS = (RuntimeError, EOFError, KeyError, TypeError, pickle.UnpicklingError)


@dataclass
class Progress:
    """How far a run has come."""

    step: int = 0
    steps: int | None = None  # in all
    seconds: float = 0.0
    best_accuracy: float = -1.0
    losses: list[float] = field(default_factory=list)  # since the last row
    rows: list[dict[str, float]] = field(default_factory=list)  # of metrics.jsonl

    def stretch(self, steps: int) -> None:
        """Another number of processes takes another number of steps, and keeps the share that is done."""
        self.step = self.step * steps // (self.steps or steps)
        self.steps = steps

    @property
    def is_at_best(self) -> bool:
        """Whether the weights of this very step are the best so far."""
        last = self.rows[-1] if self.rows else {}
        return last.get("step") == self.step and last.get("validation/accuracy") == self.best_accuracy


def save_checkpoint(run: RunFolder, step: TrainStep, progress: Progress) -> None:
    """All or nothing."""
    state = {"model": step.model.state_dict(), **step.state_dict(), "progress": asdict(progress)}
    content = io.BytesIO()  # Writing to a file, torch would hide that the disk is full.
    torch.save(state, content)
    with atomic_write(run.last) as draft:
        draft.write_bytes(content.getbuffer())


def restore_checkpoint(run: RunFolder, step: TrainStep) -> Progress:
    """Into the model and its optimizers. A run with no checkpoint is at its start."""
    if not run.last.exists():
        return Progress()
    with read_errors(run.last, *LOAD_FAULTS):
        state = torch.load(run.last, map_location="cpu", weights_only=True)
        step.model.load_state_dict(state["model"])
        step.load_state_dict(state)
        return Progress(**state["progress"])


def recover_best(run: RunFolder) -> None:
    """Deleted best weights come from the checkpoint, or else the run is set back to its start."""
    if run.best.exists():
        return
    if run.last.exists():
        with read_errors(run.last, *LOAD_FAULTS):
            state = torch.load(run.last, map_location="cpu", weights_only=True)
            progress = Progress(**state["progress"])
        if progress.best_accuracy < 0:
            return  # It has not validated yet.
        if progress.is_at_best:
            save_tensors(run.best, state["model"])
            return
    run.result.unlink(missing_ok=True)
    run.last.unlink(missing_ok=True)


def warm_start(model: Model, parent: RunFolder, manifest: Manifest) -> None:
    """New words and answers come after the old ones, so a grown table starts with the old one's rows."""
    theirs = parent.read_manifest()
    if manifest.frozen not in theirs.frozen or theirs.channels != manifest.channels:
        raise AcmnError(
            f"{parent.path} was trained on other features than this run's, so it cannot be the start"
        )
    is_same_task = theirs.config.head.task == manifest.config.head.task
    own = model.state_dict()
    for name, old in load_tensors(parent.best).items():
        if not (name.startswith("trunk.") or (is_same_task and name in own)):
            continue
        if name not in own or own[name].shape[1:] != old.shape[1:] or own[name].shape < old.shape:
            raise AcmnError(f"{parent.path} has another model ({name}); with --init, keep its model options")
        (own[name][: len(old)] if old.ndim else own[name]).copy_(old)
