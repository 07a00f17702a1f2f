"""Trees given as CoNLL-U (https://universaldependencies.org/format.html)."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

from parsers.base import Parser, content_hash
from parsers.errors import ParserError, TextError
from parsers.text import normalise
from parsers.tree import ROOT, Parse, is_tree, join_sentences

_TEXT_COMMENT = re.compile(r"#\s*text\s*=(.*)")
_NOT_A_WORD = re.compile(r"\d+[-.]\d+\t")  # a multi-word token's range, or an empty node


class ConlluParser(Parser):
    """Finds each text's tree in a file, whatever their order and however the words are spaced."""

    def __init__(self, path: Path, cache_dir: Path | None = None) -> None:
        super().__init__(cache_dir)
        self.path = path

    @cached_property
    def identity(self) -> str:
        return f"conllu-{content_hash([self.path])}"

    @cached_property
    def _trees(self) -> dict[str, Parse]:
        trees: dict[str, Parse] = {}
        for parse in read_conllu(self.path):
            trees.setdefault(parse.text, parse)
            trees.setdefault(parse.text.replace(" ", ""), parse)
        return trees

    def _parse_new(self, texts: Sequence[str]) -> list[Parse]:
        parses = []
        for index, text in enumerate(texts):
            sentences = [self._find(text)]
            if sentences == [None]:  # most tools write each sentence of a text as its own tree
                sentences = [self._find(sentence) for sentence in re.split(r"(?<=[.?!;]) ", text)]
            if None in sentences:
                raise TextError(index, f"{self.path} has no tree for {text[:80]!r}")
            parses.append(join_sentences([sentence for sentence in sentences if sentence], text))
        return parses

    def _find(self, text: str) -> Parse | None:
        return self._trees.get(text) or self._trees.get(text.replace(" ", ""))


def read_conllu(path: Path) -> Iterator[Parse]:
    """The file's sentences. One without a `# text` comment takes its words as its text."""
    text, start = "", 0
    rows: list[list[str]] = []
    for number, line in enumerate(chain(_lines(path), [""]), 1):
        if line.startswith("#"):
            if comment := _TEXT_COMMENT.match(line):
                text = comment[1]
        elif not line.strip():
            if rows:
                yield _sentence(rows, text, f"{path}, line {start}")
                text, rows = "", []
        elif not _NOT_A_WORD.match(line):
            start = start if rows else number
            rows.append(_columns(line, len(rows) + 1, f"{path}, line {number}"))


def _lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            for number, line in enumerate(file, 1):
                try:
                    line.encode()
                except UnicodeEncodeError:
                    raise ParserError(f"{path}, line {number}: the file is not UTF-8") from None
                yield line.rstrip("\n")
    except OSError as error:
        raise ParserError(f"{path}: {error.strerror}") from error


def _columns(line: str, expected_id: int, place: str) -> list[str]:
    columns = line.split("\t")
    if len(columns) != 10:
        raise ParserError(f"{place}: expected 10 tab-separated columns, found {len(columns)}")
    if columns[0] != str(expected_id):
        raise ParserError(f"{place}: expected word number {expected_id}, found {columns[0][:20]!r}")
    if not columns[1].strip():
        raise ParserError(f"{place}: the word is empty")
    if columns[3] in ("", "_"):
        raise ParserError(f"{place}: the word has no UPOS tag, which pruning needs")
    if not re.fullmatch(r"[0-9]{1,9}", columns[6]):
        raise ParserError(f"{place}: the head {columns[6][:20]!r} is not a word number")
    return columns


def _sentence(rows: list[list[str]], text: str, place: str) -> Parse:
    words, tags, relations = (tuple(row[column] for row in rows) for column in (1, 3, 7))
    heads = tuple(int(row[6]) - 1 for row in rows)
    if (roots := heads.count(ROOT)) != 1:
        raise ParserError(f"{place}: the sentence has {roots} roots; a tree has one")
    if not is_tree(heads):
        raise ParserError(f"{place}: the sentence's heads form a cycle or point outside it")
    return Parse(words, tags, heads, relations, normalise(text) or normalise(" ".join(words)))


def format_conllu(parse: Parse, notes: Sequence[str]) -> str:
    """One sentence, with a note per word in the MISC column."""
    columns = zip(parse.words, parse.tags, parse.heads, parse.relations, notes, strict=True)
    rows = [
        f"{number}\t{word}\t_\t{tag}\t_\t_\t{head + 1}\t{relation}\t_\t{note}\n"
        for number, (word, tag, head, relation, note) in enumerate(columns, 1)
    ]
    return f"# text = {parse.text or ' '.join(parse.words)}\n{''.join(rows)}"
