"""Readers of data sets. Each module defines a `Format`, which has a row in the registry."""

from pathlib import Path

from acmn.config import Config
from acmn.data.example import Example, Split
from acmn.data.formats.base import Format
from acmn.data.kinds import kind_of
from acmn.errors import AcmnError
from acmn.registry import FORMATS
from acmn.usage import recording

__all__ = ["FORMATS", "Example", "Format", "Split", "format_of", "stand_in_for"]


def format_of(config: Config) -> Format:
    """The config's format, which must give what its task reads."""
    name = config.data.format
    with recording(None):  # Trying a format is no use of it.
        suitable = _suitable(config)
        if name == "auto":
            path = config.data.located()
            name = next((name for name in suitable if FORMATS[name].detect(path)), "")
    task = config.head.task
    if not name:
        raise AcmnError(
            f"{path} is in none of the layouts that head.task {task} reads: {', '.join(suitable)}"
        )
    if name not in suitable:
        raise AcmnError(f"head.task {task} reads {', '.join(suitable)}, and not {name}")
    return FORMATS[name]


def stand_in_for(config: Config, path: Path) -> str | None:
    """The name of a format that `path` is in, and that any run of this task can be scored on."""
    return next(
        (name for name in _suitable(config) if FORMATS[name].stands_in and FORMATS[name].detect(path)), None
    )


def _suitable(config: Config) -> list[str]:
    kind = kind_of(config)
    return [name for name, format in FORMATS.items() if kind in format.gives]
