"""What each remedy against language priors adds to the time of a training step.

python -m experiments.remedy_cost [PRESET] [--section.key=value ...]

The remedies take turns on the same batches, in one process, and past any warm-up.
"""

import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import numpy as np

from acmn.config import DEFAULT_PRESET, Config, resolve
from acmn.data.splits import DataSplits
from acmn.heads.answer.task import Answering
from acmn.heads.priors import REMEDIES
from acmn.run import RunFolder
from acmn.training.auto import resolve_input, resolve_sizes
from acmn.training.distributed import Distributed
from acmn.training.setup import set_up
from acmn.training.step import TrainStep
from acmn.usage import Usage, recording
from experiments.measuring import arguments_of, settings_from

LATE = 0.9


def added_time(config: Config, remedies: list[str], steps: int) -> dict[str, float]:
    """As a share of the plain model's step: the median over the batches."""
    distributed = Distributed(config.train.device)
    config = resolve_input(config, distributed.device)
    usage = Usage()
    with recording(usage):
        splits = DataSplits(config)
        record = splits.record()
    config = resolve_sizes(config, splits.train)
    with tempfile.TemporaryDirectory() as folder:
        run = RunFolder(Path(folder))
        _, dataset = set_up(run, config, splits.train, record, usage, distributed.device)
        sizes = run.read_manifest().sizes
    steppers = {}
    seconds = defaultdict(list)
    for name in ("none", *remedies):
        model = Answering.build_model(config.changed({"head.remedy": name}), sizes)
        model.study(dataset)
        steppers[name] = TrainStep(model, config.train, distributed)
    for examples in dataset.plan(config.train.batch_size, np.random.default_rng(0))[:steps]:
        for name, step in steppers.items():
            started = time.perf_counter()
            step(dataset.batch(examples), config.train.lr, LATE).item()
            seconds[name].append(time.perf_counter() - started)
    return {name: median(np.divide(seconds[name], seconds["none"])) - 1 for name in remedies}


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("preset", nargs="?", default=DEFAULT_PRESET)
    parser.add_argument("--remedies", nargs="+", choices=list(REMEDIES), default=list(REMEDIES))
    parser.add_argument("--steps", type=int, default=30)
    arguments, options = parser.parse_known_args()
    config = resolve(arguments.preset, settings_from(options))
    for name, share in added_time(config, arguments.remedies, arguments.steps).items():
        print(f"| `{name}` | {share:+.0%} |")


if __name__ == "__main__":
    main()
