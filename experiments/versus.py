"""Time a whole `acmn train` beside that of an earlier commit, each from an empty cache.

python -m experiments.versus COMMIT --out DIR [--seeds 0 1 2] [PRESET] [--section.key=value ...]

Paths in the options must be absolute. The commit runs once, with the first seed.
"""

import subprocess
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from zipfile import ZipFile

from tabulate import tabulate

from acmn.utils.files import read_json
from experiments.measuring import ACMN, arguments_of, cost_of, empty_cache

PROJECT = Path(__file__).parents[1]
SHOWN = ("accuracy", "accuracy/relational")


def check_out(commit: str, folder: Path) -> Path:
    archive = folder.with_suffix(".zip")
    subprocess.run(["git", "archive", "--output", archive, commit], cwd=PROJECT, check=True)
    with ZipFile(archive) as files:
        files.extractall(folder)
    return folder


def measure(source: Path, run: Path, options: Sequence[str]) -> dict[str, float]:
    """`python -m` takes the package from the folder that it starts in."""
    with chdir(source), empty_cache():
        cost = cost_of(*ACMN, "train", *options, "--out", run)
    result = read_json(run / "result.json")
    scores = {key: 100 * result["metrics"][key] for key in SHOWN if key in result["metrics"]}
    return scores | {"Peak MB": cost.peak_mb, "Training": result["train_seconds"], "Seconds": cost.seconds}


def compare(commit: str, out: Path, seeds: Sequence[int], options: Sequence[str]) -> str:
    """A Markdown table. `out` must be new, since a finished run would take no time."""
    out.mkdir(parents=True)
    source = check_out(commit, out / "source")
    earlier = measure(source, out / "earlier", [*options, f"--train.seed={seeds[0]}"])
    rows = [{"": commit, **earlier}]
    for seed in seeds:
        own = measure(PROJECT, out / f"seed-{seed}", [*options, f"--train.seed={seed}"])
        rows.append({"": f"Seed {seed}", **own, "Ratio": earlier["Seconds"] / own["Seconds"]})
    return tabulate(rows, "keys", "github", floatfmt=".2f")


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("commit")
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    arguments, options = parser.parse_known_args()
    print(compare(arguments.commit, arguments.out.absolute(), arguments.seeds, options))


if __name__ == "__main__":
    main()
