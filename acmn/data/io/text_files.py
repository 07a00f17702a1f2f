"""Text files. Nothing here imports torch, so cached trees print at once."""

from pathlib import Path
from typing import NamedTuple

from bs4.dammit import UnicodeDammit

from acmn.errors import read_errors


class Decoded(NamedTuple):
    """A file's text."""

    text: str
    is_unicode: bool  # whether it was saved as UTF-8 or UTF-16, and so is certain


def decode(path: Path) -> Decoded:
    """UTF-8, UTF-16 or Windows-1252."""
    with read_errors(path):
        read = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    return Decoded(read.unicode_markup or "", (read.original_encoding or "utf").startswith("utf"))


def read_text(path: Path) -> str:
    """The whole file."""
    return decode(path).text


def read_lines(path: Path) -> list[str]:
    """Empty lines at the end are dropped. Dropping an earlier one would shift every later row."""
    return read_text(path).rstrip().replace("\r\n", "\n").replace("\r", "\n").split("\n")
