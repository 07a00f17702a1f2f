"""Teaching a trained run new answers from a few examples, into a new run."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from acmn.data.classes import read_support
from acmn.data.table import read_table
from acmn.errors import AcmnError
from acmn.files import LOCK
from acmn.run import RunFolder
from acmn.tasks import open_run
from acmn.tasks.few_shot import FewShot, save_support
from acmn.training.train import train

# One gentle pass over the lessons, among old examples that keep the old answers in place.
REHEARSAL = {
    "train.epochs": 1,
    "train.max_steps": None,
    "train.validate_every": None,
    "train.lr": 1e-3,
    "train.binding": 0,
    "data.answers": None,
}


def teach(run: Path, lessons: Path, out: Path, overrides: Mapping[str, Any]) -> list[str]:
    """Returns the answers that are new."""
    predictor = open_run(run)
    split = read_support(lessons) if lessons.is_dir() else read_table(lessons, predictor.config)
    split.require_answers()
    new = [a for a in dict.fromkeys(str(e.answer) for e in split.examples) if a not in predictor.answers]
    if isinstance(predictor, FewShot):
        predictor.teach(split)
        if out.exists():
            raise AcmnError(f"{out} exists; choose another --out")
        shutil.copytree(run, out, ignore=shutil.ignore_patterns("wandb", "support", LOCK))
        save_support(split, RunFolder(out))
    elif predictor.config.head.task in ("answer", "sentiment") and not lessons.is_dir():
        predictor.prepare(split)  # Names a bad row as the table's own.
        source = {"train.init": str(RunFolder(run).members()[0].path), "data.lessons": str(lessons)}
        train(predictor.config.changed({**REHEARSAL, **source, **overrides}), out)
    else:
        raise AcmnError(
            "a run that answers questions is taught from a table, and a few-shot run from class folders"
        )
    return new
