"""A folder of runs as a table: rows grouped over seeds, each compared with a reference row."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev, variance
from typing import Any, NamedTuple

from scipy.special import stdtrit

from acmn.config import Config, read_stored, suggest
from acmn.errors import AcmnError, reading
from acmn.files import read_json

USUAL_METRICS = (
    "accuracy",
    "in_domain/accuracy",
    "accuracy/non-relational",
    "accuracy/relational",
    "f1/weighted",
)


class Figure(NamedTuple):
    """A metric over one row's seeds. With one seed there is neither a deviation nor an interval."""

    mean: float
    deviation: float | None
    difference: float | None  # from the reference row
    interval: float | None  # half the width of the difference's 95% interval


class Row(NamedTuple):
    settings: dict[str, Any]  # those that differ between the rows
    seeds: int
    figures: dict[str, Figure]
    seconds: float


class Report(NamedTuple):
    rows: list[Row]
    metrics: list[str]
    unfinished: int
    config: Config  # the reference's


def read_report(folder: Path, metrics: Sequence[str] | None = None, reference: Sequence[str] = ()) -> Report:
    """`reference` picks a row by `option=value` terms. Without any, it is the first trial's."""
    record = folder / "trials.json"
    began = list(read_json(record)) if record.exists() else []
    names = dict.fromkeys([*began, *sorted(path.parent.name for path in folder.glob("*/config.yaml"))])
    finished = [folder / name for name in names if (folder / name / "result.json").exists()]
    if not finished:
        raise AcmnError(f"{folder} holds no finished run")
    groups, configs = defaultdict(list), {}
    for run in finished:
        config = read_stored(run)
        key = tuple((config.defining() | {"train.seed": None, "data.path": config.data.path}).items())
        groups[key].append(result := read_json(run / "result.json"))
        with reading(run / "result.json", TypeError):
            result["metrics"], result["train_seconds"] = (
                dict(result["metrics"]),
                float(result["train_seconds"]),
            )
        configs[key] = config
    varying = [option for option, _ in key if len({dict(other)[option] for other in groups}) > 1]

    present = dict.fromkeys(name for results in groups.values() for name in results[0]["metrics"])
    metrics = list(metrics or [name for name in USUAL_METRICS if name in present])
    for name in metrics:
        if name not in present:
            raise AcmnError(f"no run in {folder} has the metric {name}{suggest(name, present)}")
    base = next(
        (key for key in groups if set(reference) <= {f"{option}={value}" for option, value in key}), None
    )
    if base is None:
        raise AcmnError(
            f"no row has {' and '.join(reference)}; the rows differ in {', '.join(varying) or 'nothing'}"
        )

    def values(key: Any, metric: str) -> list[float]:
        return [result["metrics"][metric] for result in groups[key] if metric in result["metrics"]]

    rows = [
        Row(
            {option: dict(key)[option] for option in varying},
            len(groups[key]),
            {
                m: compare(values(key, m), [] if key is base else values(base, m))
                for m in metrics
                if values(key, m)
            },
            fmean(result["train_seconds"] for result in groups[key]),
        )
        for key in sorted(groups, key=lambda key: key is not base)
    ]
    return Report(rows, metrics, len(names) - len(finished), configs[base])


def compare(values: Sequence[float], reference: Sequence[float]) -> Figure:
    """Welch's interval, which does not take the two rows to vary alike."""
    interval = None
    if min(len(values), len(reference)) > 1:
        errors = [(variance(side) / len(side), len(side) - 1) for side in (values, reference)]
        total = sum(error for error, _ in errors)
        freedom = total**2 / sum(error**2 / degrees for error, degrees in errors) if total else 1
        interval = float(stdtrit(freedom, 0.975)) * math.sqrt(total)
    difference = fmean(values) - fmean(reference) if reference else None
    return Figure(fmean(values), stdev(values) if len(values) > 1 else None, difference, interval)
