"""Trains on CLEVR's scenes, and scores on new compositions and on people's questions.

python -m experiments.generalisation CLEVR CLOSURE HUMANS --out FOLDER

People's questions are scored before fine-tuning, and after it by cross-validation over their scenes.
Run it again to resume.
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import yaml
from tabulate import tabulate

import acmn
from acmn.evaluation.choice import chosen_split
from acmn.heads.answer.paraphrases import bare
from acmn.run import RunFolder
from experiments.measuring import arguments_of, percent
from experiments.wordings import training_texts

FOLDS = 3
MODELS: dict[str, dict[str, Any]] = {
    "acmn": {},
    "chain": {"text.layout": "chain"},
    "paper": {"model.variant": "paper"},
    "mac": yaml.safe_load(Path(__file__).with_name("benchmark.yaml").read_text())["mac"],
}


def metrics_on(run: Path, data: Path, split: str | None) -> dict[str, float]:
    predictor = acmn.load(run)
    _, chosen = chosen_split(RunFolder(run), predictor.config, {"data.path": data}, split)
    return predictor.evaluate(predictor.prepare(chosen))["metrics"]


def after_fine_tuning(run: Path, humans: Path, seed: int) -> dict[str, float]:
    """Over the folds' test parts."""
    tuned = RunFolder(run.with_name(f"{run.name}-humans"))
    settings = {"train.init": run, "data.path": humans, "data.folds": FOLDS, "train.seed": seed}
    acmn.train("clevr-humans", settings | {"wandb.mode": "disabled"}, out=tuned.path)
    credits = []
    confidences = []
    credits_if_new = []
    for fold in tuned.members():
        predictor = acmn.load(fold.path)
        splits, test = chosen_split(fold, predictor.config, {}, None)
        trained = training_texts(predictor, splits)
        for example, prediction in zip(
            test.examples, predictor.predict(predictor.prepare(test)), strict=True
        ):
            credits.append(example.credit(prediction.answer))
            confidences.append(prediction.confidence)
            credits_if_new += [credits[-1]] * (bare(example.text) not in trained)
    return {
        "Humans, tuned": fmean(credits),
        "Its confidence": fmean(confidences),
        "Its new wordings": fmean(credits_if_new),
    }


def measure(name: str, seed: int, clevr: Path, closure: Path, humans: Path, out: Path) -> dict[str, float]:
    run = out / f"{name}-{seed}"
    settings = {"data.path": clevr, "train.seed": seed, "wandb.mode": "disabled"} | MODELS[name]
    result = acmn.train("clevr-scenes", settings, out=run)
    tests = metrics_on(run, closure, None)
    return {
        "CLEVR": result["metrics"]["accuracy"],
        "CLOSURE": fmean(score for key, score in tests.items() if "/" in key),
        **{key.removeprefix("accuracy/"): score for key, score in tests.items() if "/" in key},
        "Humans": metrics_on(run, humans, "all")["accuracy"],
        **after_fine_tuning(run, humans, seed),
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
