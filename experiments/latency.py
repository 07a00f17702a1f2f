"""Time `ask`, cold and warm, and `predict` beside bare parsing and inference.

python -m experiments.latency RUN [RUN ...]

The examples come from each run's reported split, so its data must be where it was. No cache is used.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import acmn
from acmn.data.example import Split
from acmn.data.parts import read_split
from acmn.predictor import Predictor
from acmn.run import RunFolder
from experiments.measuring import ACMN, arguments_of, cost_of

COLD_REPEATS, WARM_REPEATS = 3, 50


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def cold(*command: object) -> float:
    return min(cost_of(*command).seconds for _ in range(COLD_REPEATS))


def write_table(predictor: Predictor, split: Split, folder: Path) -> list[dict[str, str]]:
    files = []
    for number, picture in enumerate(split.pictures):
        (folder / str(number)).mkdir()
        files.append(predictor.preparation.image_input.save_sample(picture, folder / str(number)))
    rows = [{"image": str(files[e.picture]), "text": e.text} for e in split.examples]
    (folder / "table.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return rows


def measure(run: Path, most: int, folder: Path) -> list[str]:
    os.environ["ACMN_CACHE"] = str(folder / "cache")
    predictor = acmn.load(run)
    preparation = predictor.preparation
    preparation.parser.cache_dir = None
    split = read_split(predictor.config)
    split = split.only_examples(range(min(most, len(split.examples))))
    rows = write_table(predictor, split, folder)
    asking = cold(*ACMN, "ask", run, rows[0]["image"], rows[0]["text"])
    warm = median(timed(lambda row=row: predictor.ask(**row)) for row in rows[:WARM_REPEATS])  # type: ignore[misc]

    trees = []
    bare = timed(lambda: trees.extend(preparation.trees(split)))
    bare += timed(lambda: predictor.predict(preparation.dataset_of(split, trees, predictor.answers)))
    os.environ["ACMN_CACHE"] = str(folder / "empty")
    whole = cost_of(*ACMN, "predict", run, folder / "table.jsonl", "--out", folder / "out.jsonl").seconds
    return [f"{asking:.1f}", f"{1000 * warm:.0f}", f"{len(rows):,}", f"{whole:.1f}", f"{bare:.1f}"]


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--rows", type=int, default=20_000, help="at most this many for predict")
    arguments = parser.parse_args()
    print(f"Importing torch and Stanza takes {cold(sys.executable, '-c', 'import torch, stanza'):.1f} s.\n")
    print("| Run | Cold `ask`, s | Warm `ask`, ms | Rows | `predict`, s | Bare, s |\n" + "|---" * 6 + "|")
    for run in arguments.runs:
        with tempfile.TemporaryDirectory() as folder:
            figures = measure(RunFolder(run).members()[0].path, arguments.rows, Path(folder))
        print(f"| {run.name} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
