"""How much of a run's score comes from the question alone."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.prior_shift import answer_counts
from acmn.data.record import DataRecord
from acmn.data.splits import DataSplits
from acmn.errors import AcmnError
from acmn.evaluation.choice import on_other_data
from acmn.evaluation.results import overlap, with_left_out
from acmn.explain.drawing import printable
from acmn.metrics import Result, prior_baselines, score
from acmn.predictor import Predictor
from acmn.run import RunFolder
from acmn.run_data import NOTHING_RECORDED, recorded_data
from acmn.training.train import train_run
from acmn.utils.files import digest
from acmn.utils.outputs import OutputFile

TYPES_DRAWN = 12
ANSWERS_DRAWN = 6
# The blind model keeps the run's sizes and schedule, and nothing that looks at the image or the tree.
KEPT_SECTIONS = ("data", "text", "clean", "train")
KEPT_OPTIONS = (
    "head.task",
    "head.textblob",
    "model.embedding",
    "model.lstm",
    "model.classifier",
    "model.dropout",
)
BLIND = {
    "model.variant": "question-only",
    "image.input": "none",
    "data.lessons": None,
    "data.folds": None,
    "data.fold": None,
    "train.init": None,
    "wandb.mode": "disabled",
}


def diagnose(
    run: RunFolder, predictor: Predictor, overrides: Mapping[str, Any], out: Path, overwrite: bool = False
) -> Result:
    """Trains a question-only model with the run's own settings, into `out`, beside the figures and a plot."""
    if not predictor.is_diagnosable:
        task = predictor.config.head.task
        raise AcmnError(f"a diagnosis is for runs that choose an answer, and this one's head.task is {task}")
    plot = OutputFile(out / "answers.png", overwrite, in_own_folder=True)
    figures = OutputFile(out / "diagnosis.json", overwrite, in_own_folder=True)

    config = on_other_data(predictor.config, overrides)
    record = recorded_data(run, config) or NOTHING_RECORDED
    splits = _splits(config, record)
    test = splits.test
    for output in (plot, figures):
        output.spare([*splits.train.pictures, *test.pictures, Path(test.source)])
    answers = [prediction.answer for prediction in predictor.predict(predictor.prepare(test))]
    blind = _blind_config(config, predictor.config)
    own = splits.record()
    blind_run = out / f"question-only-{digest([blind.defining(), own.digest, own.training_order])[:8]}"

    result = with_left_out(score(test, answers), test.left_out)
    result["metrics"] = {
        "accuracy": result["metrics"]["accuracy"],
        "shuffled_images": predictor.evaluate(predictor.prepare(shuffled(test)))["metrics"]["accuracy"],
        "baseline/question_only": train_run(blind, blind_run, splits)["metrics"]["accuracy"],
        **prior_baselines(splits.train, test),
    }
    if seen := overlap(record, test, splits.kind):
        result["overlap"] = seen
    with plot.writing() as draft:
        plot_answers(splits.train, test, answers).savefig(draft, format="png", dpi=110)
    figures.write_text(json.dumps(result, indent=1) + "\n")
    return result


def plot_answers(train: Split, test: Split, answers: Sequence[str]) -> Figure:
    """For the commonest question types: the answers in training, in the test, and predicted."""
    predicted = [
        example._replace(answer=answer) for example, answer in zip(test.examples, answers, strict=True)
    ]
    sides = {
        "train": answer_counts(train),
        "test": answer_counts(test),
        "predicted": answer_counts(replace(test, examples=predicted)),
    }
    types = sorted(sides["test"], key=lambda type: -sides["test"][type].total())[:TYPES_DRAWN]
    columns = min(3, len(types))
    rows = math.ceil(len(types) / columns)
    figure = Figure((4.2 * columns, 1.7 * rows), layout="constrained")
    for place, type in enumerate(types, 1):
        axes = figure.add_subplot(rows, columns, place, xlim=(0, 1), xticks=[])
        _stacked_bars(axes, {name: side.get(type, Counter()) for name, side in sides.items()})
        axes.set_title(printable(type)[:36], fontsize=10, parse_math=False)
    return figure


def _splits(config: Config, record: DataRecord) -> DataSplits:
    """Cut as for a child of the run, so that its test stays the test. Lessons are no part of the data."""
    return DataSplits(
        config.changed({"data.lessons": None, "data.folds": None, "data.fold": None}), record.for_child()
    )


def _blind_config(config: Config, own: Config) -> Config:
    settings = config.flat()
    kept = {
        name: value
        for name, value in settings.items()
        if name.split(".")[0] in KEPT_SECTIONS or name in KEPT_OPTIONS
    }
    # A taught run's own schedule is a short one, for fine-tuning.
    schedule = {"train.epochs": None} if own.data.lessons else {}
    return Config(kept | BLIND | schedule)


def shuffled(split: Split) -> Split:
    """A random cycle, so that no question keeps its own image."""
    order = np.random.default_rng(0).permutation(len(split.pictures))
    return split.with_pictures([split.pictures[index] for index in np.roll(order, 1)[np.argsort(order)]])


def _stacked_bars(axes: Axes, counts: Mapping[str, Counter[str]]) -> None:
    shares = [Counter({answer: n / own.total() for answer, n in own.items()}) for own in counts.values()]
    left = np.zeros(len(counts))
    for answer, _ in sum(shares, Counter()).most_common(ANSWERS_DRAWN):
        widths = np.array([own[answer] for own in shares])
        axes.barh(list(counts), widths, left=left, label=f" {printable(answer)[:16]}")
        left += widths
    axes.barh(list(counts), 1 - left, left=left, color="#dddddd")
    axes.invert_yaxis()
    for label in axes.legend(fontsize=7, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False).texts:
        label.set_parse_math(False)
