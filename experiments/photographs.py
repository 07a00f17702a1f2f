"""`acmn train table` with its defaults on questions about photographs, beside three controls.

python -m experiments.photographs DAQUAR --out FOLDER

Run it again to resume.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from tabulate import tabulate

import acmn
from acmn.data.splits import DataSplits
from acmn.predictor import Predictor
from acmn.run import RunFolder
from acmn.training.diagnosis import diagnose
from experiments.measuring import arguments_of, percent

NO_TREE = {"text.layout": "sequence"}
NAMES_A_RELATION = re.compile(
    r"\b(left|right|behind|front|above|below|under|beneath|between|beside|next to|near|close to|around"
    r"|on top of|on the)\b"
)


def accuracies(predictor: Predictor) -> tuple[float, float]:
    """On the whole test split, and on its questions that name a relation."""
    test = DataSplits(predictor.config).test
    related = test.where(lambda example: bool(NAMES_A_RELATION.search(example.text.lower())))
    whole, part = (predictor.evaluate(predictor.prepare(own))["metrics"] for own in (test, related))
    return whole["accuracy"], part["accuracy"]


def compare(
    settings: dict[str, object], out: Path, seeds: Sequence[int], control_seeds: Sequence[int]
) -> str:
    """A Markdown table, with the mean and the standard deviation over the seeds."""
    scores: dict[str, list[tuple[float, ...]]] = defaultdict(list)
    for seed in seeds:
        seeded = settings | {"train.seed": seed}
        tree = out / f"tree-{seed}"
        acmn.train("table", seeded, out=tree)
        predictor = acmn.load(tree)
        scores["acmn"].append(accuracies(predictor))

        if seed not in control_seeds:
            continue
        acmn.train("table", seeded | NO_TREE, out=out / f"no-tree-{seed}")
        scores["No tree"].append(accuracies(acmn.load(out / f"no-tree-{seed}")))

        controls = diagnose(RunFolder(tree), predictor, {}, tree / "diagnosis")["metrics"]
        scores["Swapped photographs"].append((controls["shuffled_images"],))
        scores["The question alone"].append((controls["baseline/question_only"],))
    rows = [[name, *map(percent, zip(*own, strict=True))] for name, own in scores.items()]
    return tabulate(rows, ["", "All", "Names a relation"], "github", disable_numparse=True)


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("data", type=Path, help="DAQUAR's folder, COCO-QA's, or a table")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--control-seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    settings = {"data.path": arguments.data, "wandb.mode": "disabled"}
    print(compare(settings, arguments.out, arguments.seeds, arguments.control_seeds))


if __name__ == "__main__":
    main()
