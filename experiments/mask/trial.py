"""Trains `clevr-scenes` with each design of the mask, and with none, on questions that need it.

python -m experiments.mask.trial --out FOLDER

Run it again to resume.
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

import acmn
from experiments.mask import designs  # noqa: F401
from experiments.mask.questions import KINDS_THAT_NEED_IT, OTHER_KINDS, write_split
from experiments.measuring import arguments_of, percent

SCENES = {"train": 4000, "val": 1000}
DESIGNS = ("no-mask", "none", "remembering-mask", "hard-mask")
SETTINGS = {"data.paraphrases": 0, "train.epochs": 10, "wandb.mode": "disabled"}
SETTINGS |= {"model.classifier": 256, "train.curriculum": 0, "train.vector_rate": 1, "train.warm_up": 0.03}
SETTINGS |= {"train.overlap": False, "train.validate_every": 300}


def measure(design: str, seed: int, out: Path) -> list[float]:
    """The mean over the kinds that need the mask, and then every kind's accuracy."""
    settings = SETTINGS | {"data.path": out / "data", "model.ablation": design, "train.seed": seed}
    metrics = acmn.train("clevr-scenes", settings, out=out / f"{design}-{seed}")["metrics"]
    need_it = [metrics[f"accuracy/{kind}"] for kind in KINDS_THAT_NEED_IT]
    return [fmean(need_it), *need_it, *(metrics[f"accuracy/{kind}"] for kind in OTHER_KINDS)]


def compare(names: Sequence[str], seeds: Sequence[int], out: Path) -> str:
    """A Markdown table, with the mean and the standard deviation over the seeds."""
    for split, count in SCENES.items():
        if not (out / "data" / "questions" / f"CLEVR_{split}_questions.json").exists():
            write_split(out / "data", split, count)
    rows = []
    for name in names:
        scores = [measure(name, seed, out) for seed in seeds]
        rows.append([name, *map(percent, zip(*scores, strict=True))])
    return tabulate(rows, ["", "Need it", *KINDS_THAT_NEED_IT, *OTHER_KINDS], "github", disable_numparse=True)


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=DESIGNS)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    print(compare(arguments.designs, arguments.seeds, arguments.out))


if __name__ == "__main__":
    main()
