"""Scores a built-in run on photographs that it never saw, beside its controls.

python -m experiments.built_in.score answer COCO WORK
python -m experiments.built_in.score refer COCO WORK
python -m experiments.built_in.score maps COCO WORK

WORK is the folder that `experiments.built_in.train` was given. The control with no tree is trained there.
"""

from pathlib import Path
from statistics import fmean

from tabulate import tabulate

import acmn
from acmn.data.example import Split
from acmn.data.splits import DataSplits
from acmn.evaluation.boxed_maps import score_on_boxes
from acmn.predictor import Predictor
from acmn.training.diagnosis import shuffled
from experiments.built_in.tables import id_of
from experiments.measuring import arguments_of
from experiments.photographs import NO_TREE

ANSWER_TYPES = ("yes/no", "number", "other")
REFERRING_SETS = ("refcoco", "refcoco+", "refcocog")
# With the preset's own values for the options that could not act.
QUESTION_ONLY = {
    "model.variant": "question-only",
    "image.input": "none",
    "image.boxes": 64,
    "data.mirror": True,
    "model.state": 64,
}


def control(name: str, work: Path, label: str, settings: dict[str, object]) -> Predictor:
    """A run like the built-in one, but for these settings."""
    out = work / f"{name}-{label}"
    table = {"data.path": work / f"{name}.jsonl", "wandb.mode": "disabled"}
    acmn.train(Path(__file__).with_name(f"{name}.yaml"), table | settings, out=out)
    return acmn.load(out)


def metrics_of(predictor: Predictor, split: Split) -> dict[str, float]:
    return predictor.evaluate(predictor.prepare(split))["metrics"]


def vqa_test(answerer: Predictor, work: Path) -> Split:
    """People's questions about the photographs that the table keeps for the test."""
    return DataSplits(answerer.config.changed({"data.path": work / "answer.jsonl"})).test


def score_answers(work: Path) -> str:
    answerer = acmn.load("acmn:answer")
    test = vqa_test(answerer, work)
    trials = {
        "acmn:answer": (answerer, test),
        "No tree": (control("answer", work, "no-tree", {**NO_TREE}), test),
        "Swapped photographs": (answerer, shuffled(test)),
        "The question alone": (control("answer", work, "question-only", QUESTION_ONLY), test),
    }
    rows = []
    for name, (predictor, split) in trials.items():
        metrics = metrics_of(predictor, split)
        by_type = [100 * metrics[f"accuracy/{type}"] for type in ANSWER_TYPES]
        rows.append([name, *by_type, fmean(by_type)])
    return tabulate(rows, [f"{len(test.examples):,} questions", *ANSWER_TYPES, "Mean"], "github", ".1f")


def reported_half(listener: Predictor, path: Path) -> Split:
    """The val images with odd ids. Settings were chosen on the others."""
    val = DataSplits(listener.config.changed({"data.path": path})).read("val")
    return val.where(lambda example: id_of(val.pictures[example.picture]) % 2 == 1)


def score_expressions(coco: Path, work: Path) -> str:
    listener = acmn.load("acmn:refer")
    no_tree = control("refer", work, "no-tree", {**NO_TREE})
    halves = [reported_half(listener, coco / name) for name in REFERRING_SETS]
    rows = [
        [name, *(100 * metrics_of(predictor, change(half))["accuracy"] for half in halves)]
        for name, predictor, change in (
            ("acmn:refer", listener, lambda split: split),
            ("No tree", no_tree, lambda split: split),
            ("Swapped photographs", listener, shuffled),
        )
    ]
    headers = [f"{name}, {len(half.examples):,}" for name, half in zip(REFERRING_SETS, halves, strict=True)]
    return tabulate(rows, ["", *headers], "github", ".1f")


def score_maps(coco: Path, work: Path) -> str:
    """Whether both runs' pictures are true, by COCO's boxes."""
    answerer = acmn.load("acmn:answer")
    listener = acmn.load("acmn:refer")
    trials = {
        "acmn:answer": (answerer, vqa_test(answerer, work)),
        "acmn:refer": (listener, reported_half(listener, coco / "refcocog")),
    }
    rows = []
    for name, (predictor, split) in trials.items():
        scores = score_on_boxes(predictor, split, coco / "instances.json")
        rows.append({"": name} | {key: 100 * score for key, score in scores.items()})
    return tabulate(rows, "keys", "github", ".1f")


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("name", choices=["answer", "refer", "maps"])
    parser.add_argument("coco", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    if arguments.name == "answer":
        print(score_answers(work))
    elif arguments.name == "refer":
        print(score_expressions(arguments.coco, work))
    else:
        print(score_maps(arguments.coco, work))


if __name__ == "__main__":
    main()
