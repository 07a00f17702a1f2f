"""Time the commands that use a run, and `predict` beside bare parsing and inference.

python -m experiments.latency RUN [RUN ...]

The examples come from each run's reported split, so its data must be where it was. `ask`, `explain` and
`predict` start from an empty cache, so each text is parsed. `eval` and the gallery find the one that
training left.
"""

import gc
import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from tabulate import tabulate

import acmn
from acmn.cli import OBJECTS_BETWEEN_COLLECTIONS
from acmn.data.example import Split
from acmn.data.splits import DataSplits
from acmn.predictor import Predictor
from acmn.run import RunFolder
from experiments.measuring import ACMN, arguments_of, cost_of, empty_cache, timed

COLD_REPEATS, WARM_REPEATS = 5, 50


def cold(*command: object) -> float:
    with empty_cache():
        return cost_of(*command).seconds


def write_table(predictor: Predictor, split: Split, folder: Path) -> list[dict[str, str]]:
    files = []
    for number, picture in enumerate(split.pictures):
        if not isinstance(picture, Path):
            (folder / str(number)).mkdir()
            picture = predictor.preprocessor.image_input.save_sample(picture, folder / str(number))
        files.append(picture)
    rows = [{"image": str(files[e.picture]), "text": e.text} for e in split.examples]
    (folder / "table.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return rows


def measure(run: Path, most: int, folder: Path) -> dict[str, str]:
    scoring = cost_of(*ACMN, "eval", run).seconds
    gallery = cost_of(*ACMN, "explain", run, "--out", folder / "gallery.html").seconds
    predictor = acmn.load(run)
    preprocessor, split = predictor.preprocessor, DataSplits(predictor.config).test
    split = split.only_examples(range(min(most, len(split.examples))))
    rows = write_table(predictor, split, folder)
    drawing = cold(*ACMN, "explain", run, *rows[0].values(), "--out", folder / "tree.png")
    commands = (sys.executable, "-c", "import torch, stanza"), (*ACMN, "ask", run, *rows[0].values())
    turns = [[cold(*command) for command in commands] for _ in range(COLD_REPEATS)]
    importing, asking = map(median, zip(*turns, strict=True))

    def ask(row: dict[str, str]) -> float:
        with empty_cache() as preprocessor.parser.cache_dir:
            return timed(predictor.ask, row["image"], row["text"])

    def parse_and_infer() -> None:
        trees = preprocessor.trees(split)
        with empty_cache() as cache:
            for _ in predictor.outputs(preprocessor.dataset_of(split, trees, predictor.answers, cache)):
                pass

    warm = median(map(ask, rows[:WARM_REPEATS]))
    preprocessor.parser.cache_dir = None
    bare = timed(parse_and_infer)
    whole = cold(*ACMN, "predict", run, folder / "table.jsonl", "--out", folder / "out.jsonl")
    seconds = {
        "Imports": importing,
        "`ask`": asking,
        "`explain`": drawing,
        "Gallery": gallery,
        "`eval`": scoring,
    }
    return {name: f"{figure:.1f}" for name, figure in seconds.items()} | {
        "Warm `ask`, ms": f"{1000 * warm:.0f}",
        "Rows": f"{len(rows):,}",
        "Bare": f"{bare:.1f}",
        "`predict`": f"{whole:.1f}",
        "Ratio": f"{whole / bare:.1f}",
    }


def main() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)  # so that `predict` has no advantage over this process
    parser = arguments_of(__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--rows", type=int, default=20_000, help="at most this many for predict")
    arguments = parser.parse_args()
    table = []
    for run in arguments.runs:
        with tempfile.TemporaryDirectory() as folder:
            figures = measure(RunFolder(run).members()[0].path, arguments.rows, Path(folder))
        table.append({"Run": run.name} | figures)
    print(tabulate(table, "keys", "github", disable_numparse=True))


if __name__ == "__main__":
    main()
