"""Trains on CLEVR's scenes, and scores on new compositions and on people's questions.

python -m experiments.generalisation CLEVR CLOSURE HUMANS --out FOLDER

People's questions are scored before fine-tuning, and after it by cross-validation over their scenes.
No training has the wording of a scored one. Run it again to resume.
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import yaml
from tabulate import tabulate

import acmn
from acmn.config import resolve
from acmn.data.example import Split
from acmn.data.splits import DataSplits
from acmn.evaluation.choice import chosen_split
from acmn.run import RunFolder
from acmn.utils.files import write_text
from experiments.measuring import arguments_of, percent

FOLDS = 2
# The preset's quicker training does worse on new compositions.
THOROUGH = {
    "data.fraction": 1,
    "model.classifier": 256,
    "train.curriculum": 0,
    "train.vector_rate": 1,
    "train.warm_up": 0.03,
    "train.overlap": False,
    "train.validate_every": 300,
}
MODELS: dict[str, dict[str, Any]] = {
    "acmn": THOROUGH,
    "chain": THOROUGH | {"text.layout": "chain"},
    "paper": THOROUGH | {"model.variant": "paper"},
    "mac": yaml.safe_load(Path(__file__).with_name("benchmark.yaml").read_text())["mac"],
}


def metrics_on(run: Path, data: Path, split: str | None) -> dict[str, float]:
    predictor = acmn.load(run)
    _, chosen = chosen_split(RunFolder(run), predictor.config, {"data.path": data}, split)
    return predictor.evaluate(predictor.prepare(chosen))["metrics"]


def questions_of(humans: Path, fold: int | None) -> Split:
    """A fold's scored questions, or with None those of all the folds."""
    if fold is None:
        return DataSplits(resolve("clevr-humans", {"data.path": humans})).whole
    settings = {"data.path": humans, "data.folds": FOLDS, "data.fold": fold}
    return DataSplits(resolve("clevr-humans", settings)).test


def keeping_out(questions: Split, path: Path) -> dict[str, Any]:
    """The settings under which no training has the wording of one of these."""
    write_text(path, "\n".join(example.text for example in questions.examples))
    return {"data.without_texts": path, "wandb.mode": "disabled"}


def after_fine_tuning(run: Path, humans: Path, settings: dict[str, Any]) -> dict[str, float]:
    """Over the folds' test parts."""
    credits = []
    confidences = []
    for fold in range(FOLDS):
        test = questions_of(humans, fold)
        tuned = run.with_name(f"{run.name}-humans-{fold}")
        own = {"train.init": run, "data.path": humans, "data.folds": FOLDS, "data.fold": fold}
        own |= keeping_out(test, run.with_name(f"scored-{fold}.txt"))
        acmn.train("clevr-humans", settings | own, out=tuned)
        predictor = acmn.load(tuned)
        predictions = predictor.predict(predictor.prepare(test))
        for example, prediction in zip(test.examples, predictions, strict=True):
            credits.append(example.credit(prediction.answer))
            confidences.append(prediction.confidence)
    return {"Humans, tuned": fmean(credits), "Its confidence": fmean(confidences)}


def measure(name: str, seed: int, clevr: Path, closure: Path, humans: Path, out: Path) -> dict[str, float]:
    run = out / f"{name}-{seed}"
    settings = MODELS[name] | {"train.seed": seed}
    own = {"data.path": clevr} | keeping_out(questions_of(humans, None), out / "scored.txt")
    result = acmn.train("clevr-scenes", settings | own, out=run)
    tests = metrics_on(run, closure, None)
    same_model = {key: value for key, value in settings.items() if key != "train.epochs"}
    return {
        "CLEVR": result["metrics"]["accuracy"],
        "CLOSURE": fmean(score for key, score in tests.items() if "/" in key),
        **{key.removeprefix("accuracy/"): score for key, score in tests.items() if "/" in key},
        "Humans": metrics_on(run, humans, "all")["accuracy"],
        **after_fine_tuning(run, humans, same_model),
    }


def compare(models: Sequence[str], seeds: Sequence[int], *folders: Path) -> str:
    """A Markdown table with a column for each model: the mean and the standard deviation over the seeds."""
    columns = []
    for name in models:
        scores = [measure(name, seed, *folders) for seed in seeds]
        columns.append({key: percent(own[key] for own in scores) for key in scores[0]})
    rows = [[key, *(column[key] for column in columns)] for key in columns[0]]
    return tabulate(rows, ["", *models], "github", disable_numparse=True)


def main() -> None:
    parser = arguments_of(__doc__)
    for name in ("clevr", "closure", "humans"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    folders = arguments.clevr, arguments.closure, arguments.humans, arguments.out
    print(compare(arguments.models, arguments.seeds, *folders))


if __name__ == "__main__":
    main()
