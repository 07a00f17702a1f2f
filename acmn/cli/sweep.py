"""The commands on many runs: sweep and report."""

import shlex
import sys
from pathlib import Path

from acmn.cli.arguments import Arguments, Commands, add_out, overrides_in, positive
from acmn.config import Config
from acmn.errors import AcmnError, warn
from acmn.schema import add_flags, all_options


def add_commands(commands: Commands) -> None:
    """With their arguments."""
    command = commands.add("sweep", sweep)
    command.add_argument("file", type=Path)
    command.add_argument("--out", type=Path, required=True, help="the folder for its trials")
    command.add_argument("--jobs", type=positive, help="trials at once; by default one for each GPU or core")
    command.add_argument("--count", type=positive, help="at most this many trials, in place of run_cap")
    add_flags(command, all_options(), listed=False)

    command = commands.add("report", report)
    command.add_argument("folder", type=Path)
    command.add_argument(
        "--format", choices=["text", "markdown", "latex", "csv"], default="text", help="to print"
    )
    command.add_argument("--metrics", nargs="+", metavar="METRIC")
    reference = "the row to compare with; by default the first trial's"
    command.add_argument("--reference", nargs="+", default=[], metavar="OPTION=VALUE", help=reference)
    add_out(command, "the folder for every format; by default DIR/report")
    add_flags(command, ("wandb.mode", "wandb.project"))


def sweep(arguments: Arguments) -> None:
    """Run a W&B sweep file here; train's options apply to every trial."""
    from acmn.sweeps.runner import Runner

    runner = Runner(arguments.file, arguments.out, overrides_in(arguments), arguments.count)
    failures = runner.run(arguments.jobs)
    if len(failures) == len(runner.trials):
        raise AcmnError(f"every trial failed; the first: {failures[0]}")
    if failures:
        print(f"{len(failures)} trials failed; see {arguments.out / 'logs'}", file=sys.stderr)
    print(f"For the table: {shlex.join(['acmn', 'report', str(arguments.out)])}")


def report(arguments: Arguments) -> None:
    """Tabulate a folder of runs over their seeds."""
    from acmn.sweeps import tables
    from acmn.sweeps.report import read_report
    from acmn.training.tracking import log_table

    report = read_report(arguments.folder, arguments.metrics, arguments.reference)
    out = arguments.out or arguments.folder / "report"
    tables.write_all(report, out, arguments.overwrite)
    wandb = {name: value for name, value in report.settings.items() if name.startswith("wandb.")}
    log_table(out, Config(wandb | overrides_in(arguments)), tables.records(report))
    print(tables.render(report, arguments.format), end="")
    for note in report.notes:
        warn(note)
    print(f"Wrote it as Markdown, LaTeX, CSV and a plot in {out}", file=sys.stderr)
