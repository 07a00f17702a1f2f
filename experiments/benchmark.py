"""Train our model and the baselines alike, and compare accuracy, speed, latency and memory.

python -m experiments.benchmark CLEVR_FOLDER --out DIR

Each model trains in a process of its own, from an empty cache, into DIR/<name>-<seed>. Running it again does
only what is missing, then writes DIR/results.md and DIR/curves.png from every run there.
"""

import argparse
import json
import sys
from pathlib import Path
from statistics import mean, median
from typing import Any

import yaml

from acmn.utils.files import read_json, write_json, write_text
from experiments.measuring import ACMN, arguments_of, as_options, cost_of, empty_cache, timed

MODELS: dict[str, dict[str, Any]] = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
TARGET = 0.95
LATENCY_QUESTIONS = 50


def train_and_measure(run: Path, settings: dict[str, Any]) -> None:
    if run.exists():  # A resumed run would seem quicker than it was.
        sys.exit(f"{run} was not measured to its end; delete it")
    with empty_cache():
        cost = cost_of(*ACMN, "train", "clevr-scenes", "--out", run, *as_options(settings))
        cost_of(sys.executable, "-m", "experiments.benchmark", "--time", run)  # This process stays small.
    costs = {"peak_mb": cost.peak_mb, "command_seconds": cost.seconds}
    write_json(run / "benchmark.json", read_json(run / "speed.json") | costs)


def time_inference(run: Path) -> None:
    import torch

    import acmn
    from acmn.data.splits import DataSplits

    predictor = acmn.load(run, "auto")
    split = DataSplits(predictor.config).test
    dataset = predictor.prepare(split)
    rate = len(dataset) / timed(predictor.predict, dataset)
    predictor.preprocessor.parser.cache_dir = None  # A user's question is new, so it has to be parsed.
    asked = split.examples[:LATENCY_QUESTIONS]
    latencies = [timed(predictor.ask, split.pictures[example.picture], example.text) for example in asked]
    parameters = sum(weight.numel() for weight in predictor.model.parameters())
    speed = {
        "inference": rate,
        "latency": median(latencies),
        "parameters": parameters,
        "threads": torch.get_num_threads(),
    }
    write_json(run / "speed.json", speed)


def summarise(run: Path) -> dict[str, Any]:
    rows = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    curve = [(row["seconds"], row["validation/accuracy"]) for row in rows if "validation/accuracy" in row]
    result = read_json(run / "result.json")
    questions = rows[-1]["step"] * read_json(run / "run.json")["settings"]["train.batch_size"]
    measured = read_json(run / "benchmark.json")
    to_target = next((seconds for seconds, accuracy in curve if accuracy >= TARGET), None)
    besides_training = measured["command_seconds"] - result["train_seconds"]
    return measured | {
        "accuracy": 100 * result["metrics"]["accuracy"],
        "count": 100 * result["metrics"]["accuracy/count"],
        "seconds": result["train_seconds"],
        "training": questions / result["train_seconds"],
        "curve": curve,
        "to_target": to_target,
        "wait": to_target and to_target + besides_training,
    }


def table(models: dict[str, list[dict[str, Any]]]) -> str:
    def spread(runs: list[dict[str, Any]], key: str, format: str) -> str:
        values = [run[key] for run in runs]
        if None in values:
            return "not reached"
        extremes = f" ({min(values):{format}} to {max(values):{format}})" * (len(values) > 1)
        return f"{mean(values):{format}}{extremes}"

    lines = [
        f"| Model | Seeds | Accuracy | Count | Seconds to {TARGET:.0%} | With the rest of the command "
        "| Seconds trained | Trains, q/s | Answers, q/s | `ask`, ms | Peak MB | Parameters |",
        "|---" * 12 + "|",
    ]
    for name, runs in models.items():
        cells = [name, len(runs), spread(runs, "accuracy", ".1f"), spread(runs, "count", ".1f")]
        cells += [spread(runs, key, ".0f") for key in ("to_target", "wait")]
        for key, scale in (
            ("seconds", 1),
            ("training", 1),
            ("inference", 1),
            ("latency", 1000),
            ("peak_mb", 1),
            ("parameters", 1),
        ):
            cells.append(f"{scale * mean(run[key] for run in runs):,.0f}")
        lines.append(f"| {' | '.join(map(str, cells))} |")
    return "\n".join(lines) + "\n"


def plot(models: dict[str, list[dict[str, Any]]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((7, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="Minutes of training", ylabel="Held-out accuracy, %")
    for index, (name, runs) in enumerate(models.items()):
        for run in runs:
            minutes, accuracy = zip(
                *((seconds / 60, 100 * value) for seconds, value in run["curve"]), strict=True
            )
            axes.plot(minutes, accuracy, f"C{index}.-", label=name if run is runs[0] else None)
    axes.axhline(100 * TARGET, color="gray", linestyle=":")
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("path", help="a folder in CLEVR's layout, with scenes")
    parser.add_argument("--out", type=Path, default=Path("runs/benchmark"))
    parser.add_argument("--models", nargs="*", choices=list(MODELS), default=list(MODELS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--time", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.time:
        return time_inference(Path(arguments.path))

    for seed in arguments.seeds:
        for name in arguments.models:
            run = arguments.out / f"{name}-{seed}"
            if not (run / "benchmark.json").exists():
                train_and_measure(run, MODELS[name] | {"data.path": arguments.path, "train.seed": seed})
    finished = {name: sorted(arguments.out.glob(f"{name}-[0-9]*/benchmark.json")) for name in MODELS}
    models = {name: [summarise(path.parent) for path in paths] for name, paths in finished.items() if paths}
    write_text(arguments.out / "results.md", table(models))
    plot(models, arguments.out / "curves.png")
    print(table(models))


if __name__ == "__main__":
    main()
