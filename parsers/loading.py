"""From a parser's name to a parser. No choice ever falls back on another."""

from pathlib import Path

from parsers.base import Parser
from parsers.conllu import ConlluParser
from parsers.errors import ParserError
from parsers.stanza_parser import BUNDLED_FOLDER, StanfordParser, StanzaParser


def load_parser(name: str = "bundled", cache_dir: Path | None = None) -> Parser:
    """`name` is "bundled", "stanford", a Stanza folder or a .conllu file. No model is loaded yet."""
    cache_dir = Path(cache_dir).expanduser() if cache_dir else None
    if name == "bundled":
        return StanzaParser(BUNDLED_FOLDER, cache_dir)
    if name == "stanford":
        return StanfordParser(cache_dir)
    path = Path(name).expanduser().absolute()
    if name and path.is_dir():
        return StanzaParser(path, cache_dir)
    if path.suffix.lower() != ".conllu":
        raise ParserError(
            f"unknown parser {name!r}; give bundled, stanford, a Stanza folder or a .conllu file"
        )
    if not path.is_file():
        raise ParserError(f"{name}: no such file")
    return ConlluParser(path, cache_dir)
