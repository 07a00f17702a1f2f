"""How much of a run's score comes from the question alone."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.parts import Parts
from acmn.data.priors import answer_counts
from acmn.errors import AcmnError
from acmn.explain.drawing import printable
from acmn.files import replacing, write_json
from acmn.predictor import Predictor, prior_baselines
from acmn.scoring import Result, score
from acmn.training.train import train

TYPES_DRAWN, ANSWERS_DRAWN = 12, 6
BLIND = {
    "model.variant": "question-only",
    "model.ablation": "none",
    "model.regat": False,
    "model.context": 0,
    "head.remedy": "none",
    "head.readout": "tree",
    "image.input": "none",
    "train.init": None,
    "wandb.mode": "disabled",
}


def diagnose(predictor: Predictor, config: Config, out: Path) -> Result:
    """Trains a question-only model with the run's own settings, into `out`, beside the figures and a plot."""
    if config.head.task not in ("answer", "sentiment"):
        raise AcmnError(
            f"a diagnosis is for runs that choose an answer, and this one's head.task is {config.head.task}"
        )
    parts = Parts(config)
    split = parts.report
    answers = [prediction.answer for prediction in predictor.predict(predictor.prepare(split))]
    # A random cycle, so that no question keeps its own image.
    order = np.random.default_rng(0).permutation(len(split.pictures))
    shuffled = split.with_pictures([split.pictures[index] for index in np.roll(order, 1)[np.argsort(order)]])
    blind = config.changed(BLIND | {f"streams.{name}": None for name, _ in config.streams})
    result = score(split, answers)
    result["metrics"] = {
        "accuracy": result["metrics"]["accuracy"],
        "shuffled_images": predictor.evaluate(predictor.prepare(shuffled))["metrics"]["accuracy"],
        "baseline/question_only": train(blind, out / "question-only")["metrics"]["accuracy"],
        **prior_baselines(parts.train, split),
    }
    with replacing(out / "answers.png") as draft:
        plot_answers(parts.train, split, answers).savefig(draft, format="png", dpi=110)
    write_json(out / "diagnosis.json", result)
    return result


def plot_answers(train: Split, test: Split, answers: Sequence[str]) -> Figure:
    """For the commonest question types: the answers in training, in the test, and predicted."""
    predicted = Split("", "", [e._replace(answer=a) for e, a in zip(test.examples, answers, strict=True)], [])
    sides = {
        "train": answer_counts(train),
        "test": answer_counts(test),
        "predicted": answer_counts(predicted),
    }
    types = sorted(sides["test"], key=lambda type: -sides["test"][type].total())[:TYPES_DRAWN]
    columns = min(3, len(types))
    rows = -(-len(types) // columns)
    figure = Figure((4.2 * columns, 1.7 * rows), layout="constrained")
    for place, type in enumerate(types, 1):
        axes = figure.add_subplot(rows, columns, place, xlim=(0, 1), xticks=[])
        counts = [side.get(type, Counter()) for side in sides.values()]
        shares = [Counter({a: n / own.total() for a, n in own.items()}) for own in counts]
        left = np.zeros(len(sides))
        for answer, _ in sum(shares, Counter()).most_common(ANSWERS_DRAWN):
            widths = np.array([own[answer] for own in shares])
            axes.barh(list(sides), widths, left=left, label=f" {printable(answer)[:16]}")
            left += widths
        axes.barh(list(sides), 1 - left, left=left, color="#dddddd")
        axes.invert_yaxis()
        axes.set_title(printable(type)[:36], fontsize=10, parse_math=False)
        for label in axes.legend(fontsize=7, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False).texts:
            label.set_parse_math(False)
    return figure
