"""The runs that ship in the package, which stand wherever a run folder does."""

from pathlib import Path

from acmn.errors import AcmnError

BUILT_IN = Path(__file__).parents[1] / "built_in"
PREFIX = "acmn:"
NAMES = ("acmn:answer", "acmn:refer")


def is_built_in(run: Path) -> bool:
    """Whether it names one, or lies among them."""
    return str(run).startswith(PREFIX) or run.is_relative_to(BUILT_IN)


def folder_of(run: Path) -> Path:
    """The path itself, unless it names a built-in run."""
    if not str(run).startswith(PREFIX):
        return run
    if str(run) not in NAMES:
        raise AcmnError(f"there is no built-in run {run}; there are {' and '.join(NAMES)}")
    return BUILT_IN / str(run).removeprefix(PREFIX)
