"""From texts to trees, with errors that name the row."""

import sys
from collections.abc import Callable, Iterator, Sequence

from acmn.errors import AcmnError
from parsers import Parser, TextError, Tree, make_tree


def parse_trees(
    texts: Sequence[str], parser: Parser, layout: str, locate: Callable[[int], str], nominals: bool = False
) -> Iterator[Tree]:
    """One tree for each text. `locate` says where the text with this index stands in its file."""
    try:
        for parse in parser.for_layout(layout).parse(texts, progress=sys.stderr.isatty()):
            yield make_tree(parse, layout, nominals)
    except TextError as fault:
        where = locate(fault.index)
        raise AcmnError(f"{where}: {fault.cause}" if where else fault.cause) from None
