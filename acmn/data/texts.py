"""From text files to trees. Nothing here imports torch, so cached trees print at once."""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bs4.dammit import UnicodeDammit

from acmn.errors import AcmnError, reading
from parsers import Parser, TextError, Tree, make_tree


def read_text(path: Path) -> str:
    with reading(path):
        text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return text or ""


def read_lines(path: Path) -> list[str]:
    """Empty lines at the end are dropped. Dropping an earlier one would shift every later tree."""
    return read_text(path).rstrip().replace("\r\n", "\n").replace("\r", "\n").split("\n")


def parse_trees(
    texts: Sequence[str], parser: Parser, layout: str, locate: Callable[[int], str]
) -> Iterator[Tree]:
    try:
        for parse in parser.parse(texts, progress=sys.stderr.isatty()):
            yield make_tree(parse, layout)
    except TextError as fault:
        where = locate(fault.index)
        raise AcmnError(f"{where}: {fault.cause}" if where else fault.cause) from None
