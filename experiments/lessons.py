"""Train without some answers, teach them from five examples each, and score the new and the old apart.

python -m experiments.lessons CLEVR_FOLDER --out DIR [--section.key=value ...]

Each seed draws its own lessons from the training split. Running it again does only what is missing.
"""

import json
from pathlib import Path
from random import Random
from typing import Any

from tabulate import tabulate

import acmn
from acmn.config import resolve
from acmn.data.example import Split
from acmn.data.splits import DataSplits
from acmn.training.teaching import teach
from acmn.training.train import train
from acmn.utils.files import read_json, write_json, write_text
from experiments.measuring import arguments_of, percent, settings_from

SHOTS = 5


def write_lessons(whole: Split, answers: list[str], seed: int, folder: Path) -> Path:
    rows = list[str]()
    for answer in answers:
        for example in Random(seed).sample([e for e in whole.examples if e.answer == answer], SHOTS):
            if not (scene := folder / f"{len(rows)}.json").exists():
                write_json(scene, whole.pictures[example.picture])
            rows.append(json.dumps({"image": scene.name, "question": example.text, "answer": answer}))
    write_text(folder / "lessons.jsonl", "\n".join(rows))
    return folder / "lessons.jsonl"


def accuracies(run: Path, split: Split, answers: list[str]) -> list[float]:
    """On the questions whose answer is new, and on the rest."""
    predictor = acmn.load(run)
    sides = split.where(lambda e: e.answer in answers), split.where(lambda e: e.answer not in answers)
    return [predictor.evaluate(predictor.prepare(side))["metrics"]["accuracy"] for side in sides]


def compare(out: Path, settings: dict[str, Any], answers: list[str], seeds: list[int]) -> str:
    config = resolve("clevr-scenes", settings | {"data.without_answers": ",".join(answers)})
    train(config, out / "before")
    splits, taught = DataSplits(config), [out / f"taught-{seed}" for seed in seeds]
    for seed, run in zip(seeds, taught, strict=True):
        lessons = write_lessons(splits.whole, answers, seed, out / f"lessons-{seed}")
        teach(out / "before", lessons, run, {"train.seed": seed})
    rows = []
    for name, runs in (("before", [out / "before"]), ("taught", taught)):
        sides = zip(*(accuracies(run, splits.test, answers) for run in runs), strict=True)
        rows.append([name, *map(percent, sides), round(read_json(runs[0] / "result.json")["train_seconds"])])
    return tabulate(rows, ["", "new answers", "old answers", "seconds"], "github", disable_numparse=True)


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("path", help="a folder in CLEVR's layout, with scenes")
    parser.add_argument("--out", type=Path, default=Path("runs/lessons"))
    parser.add_argument("--answers", nargs="+", default=["cyan", "brown"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    arguments, options = parser.parse_known_args()
    settings = {"data.path": arguments.path} | settings_from(options)
    print(compare(arguments.out, settings, arguments.answers, arguments.seeds))


if __name__ == "__main__":
    main()
