"""Records which options and which rows of the registry the making of a run really used."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Usage:
    """What was read while `recording`."""

    options: set[str] = field(default_factory=set)  # such as "model.keep"
    rows: set[tuple[str, str]] = field(default_factory=set)  # such as ("attention", "mine")


_current: ContextVar[Usage | None] = ContextVar("usage", default=None)


@contextmanager
def recording(usage: Usage | None) -> Iterator[None]:
    """Add every read inside the block to `usage`. With None, reads count as no use."""
    token = _current.set(usage)
    try:
        yield
    finally:
        _current.reset(token)


def note_option(option: str) -> None:
    """Called by a section of the config whenever one of its options is read."""
    if usage := _current.get():
        usage.options.add(option)


def note_row(kind: str, name: str) -> None:
    """Called by a table of the registry whenever one of its rows is looked up."""
    if usage := _current.get():
        usage.rows.add((kind, name))
