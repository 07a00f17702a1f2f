"""Teaching a trained run new answers from a few examples, into a new run."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from acmn.data.answers import answer_key, count_answers
from acmn.data.example import Split
from acmn.errors import AcmnError
from acmn.predictor import Predictor
from acmn.run import RunFolder
from acmn.tasks import open_run
from acmn.training.train import train_run
from acmn.utils.files import LOCK, is_taken, lock_folder

MAX_MISTAKES_NAMED = 5


class Taught(NamedTuple):
    """What `teach` achieved."""

    new_answers: list[str]
    lessons: int
    mistakes: list[str]  # for each lesson that the new run gets wrong, its row and what it says


def teach(run: Path, lessons: Path, out: Path, overrides: Mapping[str, Any]) -> Taught:
    """`out` appears only once the new run is whole and has learnt its lessons."""
    predictor = open_run(run)
    if not lessons.exists():
        raise AcmnError(f"{lessons} does not exist")
    if out.resolve() == run.resolve():
        raise AcmnError(f"--out would overwrite {run}, which is an input of this command")
    if RunFolder(out).result.exists():  # Its task refuses unless it is this very run.
        return _teach_into(predictor, run, lessons, out, overrides)
    if is_taken(out):
        raise AcmnError(f"{out} exists; choose another --out")

    workspace = out.absolute().with_name(f".{out.absolute().name}.part")
    draft = workspace / out.absolute().name
    with lock_folder(workspace, "run", is_one=True):
        try:
            shutil.rmtree(draft, ignore_errors=True)
            taught = _teach_into(predictor, run, lessons, draft, overrides)
            _move_into(draft, out)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            shutil.rmtree(workspace, ignore_errors=True)
    return taught


def _teach_into(
    parent: Predictor, run: Path, lessons: Path, out: Path, overrides: Mapping[str, Any]
) -> Taught:
    known = set(map(answer_key, parent.answers))
    split = parent.write_taught(RunFolder(run).members()[0], lessons, out, overrides, train_run)
    mistakes = _mistakes(open_run(out), split)
    right = len(split.examples) - len(mistakes)
    if right < parent.min_lessons_right * len(split.examples):
        raise AcmnError(
            f"teaching failed: the new run got only {right} of its {len(split.examples)} lessons right "
            f"({'; '.join(mistakes[:MAX_MISTAKES_NAMED])}), so it was not kept. Check that the lessons agree "
            "with the run's own data, or train longer with --train.epochs"
        )
    answers = count_answers(str(example.answer) for example in split.examples)
    return Taught(
        [answer for answer in answers if answer_key(answer) not in known], len(split.examples), mistakes
    )


def _mistakes(predictor: Predictor, lessons: Split) -> list[str]:
    predictions = predictor.predict(predictor.prepare(lessons))
    return [
        f"{lessons.locate(index)}: it says {prediction.answer}, not {example.answer}"
        for index, (example, prediction) in enumerate(zip(lessons.examples, predictions, strict=True))
        if not example.accepts(prediction.answer)
    ]


def _move_into(draft: Path, out: Path) -> None:
    """In one step if `out` is new. Otherwise it may hold hidden files, which stay."""
    if not out.exists():
        draft.rename(out)
        return
    for path in sorted(draft.iterdir(), key=lambda path: path.name == "run.json"):
        if path.name != LOCK:
            path.rename(out / path.name)
