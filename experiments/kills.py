"""Kill a training command at random moments, and check that it always ends as an unbroken run does.

python -m experiments.kills --out DIR [--kills 20] [PRESET] [--section.key=value ...]

Every run starts from an empty cache, so the kills fall in parsing and extraction too.
"""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from itertools import count
from pathlib import Path
from random import Random

from experiments.measuring import ACMN, arguments_of

SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT)


def attempt(folder: Path, options: list[str], seconds: float | None, ending: int = signal.SIGKILL) -> bool:
    """Whether it finished before its time was up."""
    command = [*ACMN, "train", *options, "--out", str(folder / "run")]
    environment = os.environ | {"ACMN_CACHE": str(folder / "cache")}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            if process.wait(seconds):
                sys.exit(f"the run in {folder} could not carry on")
        except subprocess.TimeoutExpired:
            process.send_signal(ending)
    return (folder / "run" / "result.json").exists()


def stage(folder: Path) -> str:
    """As far as the files show."""
    if (folder / "run" / "run.json").exists():
        return "training or scoring" if (folder / "run" / "last.pt").exists() else "before a checkpoint"
    return "parsing or extracting" if (folder / "cache").exists() else "starting"


def outcome(run: Path) -> object:
    rows = [json.loads(line) | {"seconds": 0} for line in (run / "metrics.jsonl").read_text().splitlines()]
    metrics = json.loads((run / "result.json").read_text())["metrics"]
    return (run / "best.safetensors").read_bytes(), rows, metrics


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    parser.add_argument("--kills", type=int, default=20)
    arguments, options = parser.parse_known_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job's children would ignore it.
    started, unbroken = time.perf_counter(), arguments.out / "unbroken"
    attempt(unbroken, options, None)
    whole, random, stages = time.perf_counter() - started, Random(0), Counter[str]()
    for runs in count(1):
        folder = arguments.out / f"killed-{runs}"
        while stages.total() < arguments.kills and not attempt(
            folder, options, random.uniform(0.05, 0.6) * whole, SIGNALS[stages.total() % len(SIGNALS)]
        ):
            stages[stage(folder)] += 1
        attempt(folder, options, None)
        if outcome(folder / "run") != outcome(unbroken / "run"):
            sys.exit(f"{folder} ended otherwise than {unbroken}")
        if stages.total() == arguments.kills:
            return print(f"{runs} runs ended as the unbroken one did, after these kills: {dict(stages)}")


if __name__ == "__main__":
    main()
