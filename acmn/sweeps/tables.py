"""A report as text, Markdown, LaTeX, CSV and a plot."""

import re
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure as Plot
from tabulate import tabulate

from acmn.export import as_csv
from acmn.files import replacing, write_text
from acmn.sweeps.report import Figure, Report

STYLES = {"text": "simple", "markdown": "github", "latex": "latex_booktabs"}
SUFFIXES = {"text": ".txt", "markdown": ".md", "latex": ".tex", "csv": ".csv"}


def render(report: Report, format: str) -> str:
    if format == "csv":
        return as_csv(records(report))
    header = [*report.rows[0].settings, "seeds"]
    header += [column for metric in report.metrics for column in (metric, "difference (95%)")] + ["seconds"]
    rows = [
        [
            *map(str, row.settings.values()),
            str(row.seeds),
            *(cell for metric in report.metrics for cell in _cells(row.figures.get(metric))),
            f"{row.seconds:.0f}",
        ]
        for row in report.rows
    ]
    if format == "markdown":
        header, *rows = ([re.sub(r"([|<*`\[\\])", r"\\\1", cell) for cell in row] for row in (header, *rows))
    table = tabulate(rows, header, STYLES[format], disable_numparse=True) + "\n"
    return table.replace("±", r"$\pm$") if format == "latex" else table


def _cells(figure: Figure | None) -> tuple[str, str]:
    """In percent: the mean with the standard deviation, and the difference with its interval."""
    if figure is None:
        return "", ""
    mean, deviation, difference, interval = (None if value is None else 100 * value for value in figure)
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
            f"{metric} {part}": getattr(row.figures.get(metric), part, None)
            for metric in report.metrics
            for part in Figure._fields
        }
        | {"seconds": row.seconds}
        for row in report.rows
    ]


def plot(report: Report) -> Plot:
    figure = Plot((3 + 3 * len(report.metrics), 1 + 0.3 * len(report.rows)), layout="constrained")
    panels = figure.subplots(1, len(report.metrics), sharey=True, squeeze=False)[0]
    for axes, metric in zip(panels, report.metrics, strict=True):
        for place, row in enumerate(report.rows):
            if own := row.figures.get(metric):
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


def write_all(report: Report, folder: Path) -> None:
    for format, suffix in SUFFIXES.items():
        write_text(folder / f"report{suffix}", render(report, format))
    for suffix in ("png", "pdf"):
        with replacing(folder / f"report.{suffix}") as draft:
            plot(report).savefig(draft, format=suffix, dpi=130)
