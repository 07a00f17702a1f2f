"""The additive readout beside Se-MLNN, on the same streams and folds.

python -m experiments.sentiment --out FOLDER --data.path=MVSA_Single --data.folds=folds.json
"""

from collections.abc import Mapping
from pathlib import Path

import torch
from tabulate import tabulate

import acmn
from acmn.data.splits import DataSplits
from acmn.run import RunFolder
from acmn.utils.files import read_json
from experiments.measuring import arguments_of, paired_gain, percent, settings_from

READOUTS: dict[str, dict[str, object]] = {
    "additive": {},
    "se-mlnn": {"head.readout": "se-mlnn", "train.epochs": 10},
}
METRICS = {"accuracy": "Accuracy", "f1/weighted": "Weighted F1", "f1/macro": "Macro F1"}

Metrics = Mapping[str, float]


def without_what_the_nodes_saw(fold: RunFolder) -> Metrics:
    """The regression alone."""
    predictor = acmn.load(fold.path)
    for weight in predictor.model.head.parameters():
        torch.nn.init.zeros_(weight)
    return predictor.evaluate(predictor.prepare(DataSplits(predictor.config).test))["metrics"]


def table(settings: Mapping[str, object], out: Path) -> str:
    """In Markdown: the mean and deviation over the folds, and the difference from Se-MLNN, paired by fold."""
    rows: dict[str, list[Metrics]] = {}
    for name, own in READOUTS.items():
        acmn.train("sentiment", {**settings, **own}, out=out / name)
        rows[name] = [read_json(fold.result)["metrics"] for fold in RunFolder(out / name).members()]
    rows["regression alone"] = list(map(without_what_the_nodes_saw, RunFolder(out / "additive").members()))

    lines = []
    for name, folds in rows.items():
        line = [name]
        for key in METRICS:
            scores = [fold[key] for fold in folds]
            gain = "" if name == "se-mlnn" else paired_gain(scores, [fold[key] for fold in rows["se-mlnn"]])
            line += [percent(scores), gain]
        lines.append(line)
    headers = ["Model", *(header for title in METRICS.values() for header in (title, "Gain, 95% interval"))]
    return tabulate(lines, headers, "github", disable_numparse=True)


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("--out", type=Path, required=True)
    arguments, options = parser.parse_known_args()
    print(table(settings_from(options), arguments.out))


if __name__ == "__main__":
    main()
