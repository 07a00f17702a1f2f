"""A folder of runs as a table: rows grouped over seeds, each compared with a reference row."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

from scipy.stats import ttest_ind

from acmn.config import Config, read_stored_settings, with_unstored_options
from acmn.errors import AcmnError, read_errors
from acmn.schema import all_traits, suggest
from acmn.utils.files import read_json

RECORD = "trials.json"
USUAL_METRICS = (
    "accuracy",
    "in_domain/accuracy",
    "accuracy/non-relational",
    "accuracy/relational",
    "f1/weighted",
)
DATA = "data"  # the column that tells apart runs on different rows


class Statistic(NamedTuple):
    """A metric over one row's seeds. With one seed there is neither a deviation nor an interval."""

    mean: float
    deviation: float | None
    difference: float | None  # from the reference row
    interval: float | None  # half the width of the difference's 95% interval


class Row(NamedTuple):
    """Runs that differ only in their seed."""

    settings: dict[str, Any]  # those that differ between the rows
    seeds: int
    statistics: dict[str, Statistic]
    seconds: float


class Report(NamedTuple):
    """The reference row is the first."""

    rows: list[Row]
    metrics: list[str]
    notes: list[str]  # on the runs that were left out or kept apart
    settings: dict[str, Any]  # the reference's


class Run(NamedTuple):
    """What a report needs of a finished run."""

    name: str
    settings: dict[str, Any]
    metrics: dict[str, float]
    seconds: float
    data: str | None  # its rows' identity, if it recorded one
    has_overlap: bool

    def group(self) -> tuple[tuple[str, str], ...]:
        """All that decides its scores, but for the seed."""
        traits = all_traits()
        own = {
            name: value
            for name, value in self.settings.items()
            if not (name in traits and traits[name].is_operational)
        }
        own |= {"train.seed": None, DATA: self.data or self.settings["data.path"]}
        return tuple(sorted((name, str(value)) for name, value in own.items()))


def read_trials(folder: Path) -> dict[str, dict[str, Any]]:
    """trials.json, or nothing for a folder without it."""
    trials = read_json(folder / RECORD) if (folder / RECORD).exists() else {}
    is_ours = isinstance(trials, dict) and all(
        isinstance(own, dict) and "searches" in own for own in trials.values()
    )
    if not is_ours:
        raise AcmnError(f"{folder / RECORD} is not the record of an acmn sweep")
    return trials


def read_report(folder: Path, metrics: Sequence[str] | None = None, reference: Sequence[str] = ()) -> Report:
    """`reference` picks a row by `option=value` terms. Without any, it is the first trial's."""
    groups, notes = _grouped_runs(folder)
    present = dict.fromkeys(name for runs in groups for name in runs[0].metrics)
    metrics = list(metrics or [name for name in USUAL_METRICS if name in present])
    for name in metrics:
        if name not in present:
            raise AcmnError(f"no run in {folder} has the metric {name}{suggest(name, present)}")

    labels = _labels([runs[0] for runs in groups])
    if DATA in labels[0]:
        notes.append("the data at one path changed between runs, so each version of it has rows of its own")
    terms = [
        {f"{name}={value}" for name, value in (runs[0].settings | own).items()}
        for runs, own in zip(groups, labels, strict=True)
    ]
    base = next((index for index, own in enumerate(terms) if set(reference) <= own), None)
    if base is None:
        raise AcmnError(
            f"no row has {' and '.join(reference)}; the rows differ in {', '.join(labels[0]) or 'nothing'}"
        )

    rows = []
    for index in sorted(range(len(groups)), key=lambda index: index != base):
        runs = groups[index]
        statistics = {
            metric: compare(_values(runs, metric), [] if index == base else _values(groups[base], metric))
            for metric in metrics
            if _values(runs, metric)
        }
        rows.append(Row(labels[index], len(runs), statistics, fmean(run.seconds for run in runs)))
    return Report(rows, metrics, notes, groups[base][0].settings)


def compare(values: Sequence[float], reference: Sequence[float]) -> Statistic:
    """With Welch's interval, which does not take the two rows to vary alike."""
    interval = None
    if min(len(values), len(reference)) > 1:
        interval = 0.0
        if stdev(values) or stdev(reference):
            with warnings.catch_warnings(
                action="ignore", category=RuntimeWarning
            ):  # about a row of equal scores
                low, high = ttest_ind(values, reference, equal_var=False).confidence_interval()
            interval = float(high - low) / 2
    difference = fmean(values) - fmean(reference) if reference else None
    return Statistic(fmean(values), stdev(values) if len(values) > 1 else None, difference, interval)


def _grouped_runs(folder: Path) -> tuple[list[list[Run]], list[str]]:
    names = dict.fromkeys(
        [*read_trials(folder), *sorted(path.parent.name for path in folder.glob("*/config.yaml"))]
    )
    finished = [_read_run(folder / name) for name in names if (folder / name / "result.json").exists()]
    if not finished:
        raise AcmnError(f"{folder} holds no finished run")
    notes = []
    if len(finished) < len(names):
        notes.append(f"{len(names) - len(finished)} trials have failed or not finished, and are left out")
    by_seed: dict[object, dict[int, Run]] = defaultdict(dict)
    for run in finished:
        first = by_seed[run.group()].setdefault(run.settings["train.seed"], run)
        if first is not run:
            notes.append(
                f"{run.name} has the settings, data and seed of {first.name}, so they count as one run"
            )
    if overlapping := [run.name for run in finished if run.has_overlap]:
        notes.append(
            f"{len(overlapping)} runs were tested on images that they had seen, such as {overlapping[0]}"
        )
    return [list(runs.values()) for runs in by_seed.values()], notes


def _read_run(folder: Path) -> Run:
    settings = Config({}).flat() | with_unstored_options(read_stored_settings(folder))
    result = read_json(folder / "result.json")
    with read_errors(folder / "result.json", TypeError):
        metrics = dict(result["metrics"])
        return Run(
            folder.name,
            settings,
            metrics,
            float(result["train_seconds"]),
            result.get("data"),
            "overlap" in result,
        )


def _labels(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """For each row, the settings in which the rows differ."""
    groups = [dict(run.group()) for run in runs]
    names = dict.fromkeys(
        name for run in runs for name in run.settings if name in groups[0] or name not in all_traits()
    )
    varying = [name for name in names if len({group.get(name) for group in groups}) > 1]
    if len({run.settings["data.path"] for run in runs}) > 1:
        varying.append("data.path")
    labels = [{name: run.settings.get(name) for name in varying} for run in runs]
    # Another setting may explain the difference, as another number of generated images does.
    versions = defaultdict(set)
    for run in runs:
        source = [
            (name, str(value))
            for name, value in run.settings.items()
            if name.startswith(("data.", "image.input"))
        ]
        versions[tuple(source)].add(run.data)
    if any(len(own) > 1 for own in versions.values()):
        labels = [
            label | {DATA: (run.data or "unknown")[:8]} for label, run in zip(labels, runs, strict=True)
        ]
    return labels


def _values(runs: Sequence[Run], metric: str) -> list[float]:
    return [run.metrics[metric] for run in runs if metric in run.metrics]
