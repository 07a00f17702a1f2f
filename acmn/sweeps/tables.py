"""A report as text, Markdown, LaTeX, CSV and a plot."""

import re
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from tabulate import tabulate

from acmn.evaluation.export import as_csv
from acmn.sweeps.report import Report, Statistic
from acmn.utils.outputs import OutputFile

STYLES = {"text": "simple", "markdown": "github", "latex": "latex_booktabs"}
SUFFIXES = {"text": ".txt", "markdown": ".md", "latex": ".tex", "csv": ".csv"}


def render(report: Report, format: str) -> str:
    """As text, markdown, latex or csv."""
    if format == "csv":
        return as_csv(records(report))
    header = [*report.rows[0].settings, "seeds"]
    header += [column for metric in report.metrics for column in (metric, "difference (95%)")] + ["seconds"]
    rows = [
        [
            *map(str, row.settings.values()),
            str(row.seeds),
            *(cell for metric in report.metrics for cell in _cells(row.statistics.get(metric))),
            f"{row.seconds:.0f}",
        ]
        for row in report.rows
    ]
    if format == "markdown":
        header, *rows = ([re.sub(r"([|<*`\[\\])", r"\\\1", cell) for cell in row] for row in (header, *rows))
    table = tabulate(rows, header, STYLES[format], disable_numparse=True) + "\n"
    return table.replace("±", r"$\pm$") if format == "latex" else table


def _cells(statistic: Statistic | None) -> tuple[str, str]:
    """In percent: the mean with the standard deviation, and the difference with its interval."""
    if statistic is None:
        return "", ""
    mean, deviation, difference, interval = (None if value is None else 100 * value for value in statistic)
    score = f"{mean:.1f}" + ("" if deviation is None else f" ± {deviation:.1f}")
    if difference is None or interval is None:
        return score, "" if difference is None else f"{difference:+.1f}"
    return score, f"{difference:+.1f} ({difference - interval:+.1f} to {difference + interval:+.1f})"


def records(report: Report) -> list[dict[str, Any]]:
    """Unrounded, as fractions."""
    return [
        {option: str(value) for option, value in row.settings.items()}
        | {"seeds": row.seeds}
        | {
            f"{metric} {part}": getattr(row.statistics.get(metric), part, None)
            for metric in report.metrics
            for part in Statistic._fields
        }
        | {"seconds": row.seconds}
        for row in report.rows
    ]


def plot(report: Report) -> Figure:
    """A panel for each metric, with each row's mean and deviation."""
    figure = Figure((3 + 3 * len(report.metrics), 1 + 0.3 * len(report.rows)), layout="constrained")
    panels = figure.subplots(1, len(report.metrics), sharey=True, squeeze=False)[0]
    for axes, metric in zip(panels, report.metrics, strict=True):
        for place, row in enumerate(report.rows):
            if own := row.statistics.get(metric):
                axes.errorbar(
                    100 * own.mean, place, xerr=100 * (own.deviation or 0), fmt="o", color="C0", capsize=3
                )
                if place == 0:
                    axes.axvline(100 * own.mean, color="gray", linestyle=":")
        axes.set_xlabel(f"{metric}, %", parse_math=False)
    labels = [", ".join(str(value)[-30:] for value in row.settings.values()) for row in report.rows]
    panels[0].set_yticks(range(len(labels)), labels, parse_math=False)
    panels[0].set_ylim(len(labels) - 0.5, -0.5)
    return figure


def write_all(report: Report, folder: Path, overwrite: bool) -> None:
    """Every format, or none if one would replace a file of the user's."""

    def output(suffix: str) -> OutputFile:
        return OutputFile(folder / f"report{suffix}", overwrite, in_own_folder=True)

    texts = {format: output(suffix) for format, suffix in SUFFIXES.items()}
    plots = {format: output(f".{format}") for format in ("png", "pdf")}
    for format, file in texts.items():
        file.write_text(render(report, format))
    for format, file in plots.items():
        with file.writing() as draft:
            plot(report).savefig(draft, format=format, dpi=130)
