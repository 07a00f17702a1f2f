"""What every parser shares: checking texts, parsing each once, the cache and the progress bar."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

from parsers.cache import ParseCache
from parsers.errors import ParserError, TextError
from parsers.text import MAX_WORDS, check_text, normalise, too_many_words
from parsers.tree import Parse

# Texts in memory at once, and the most work that a kill can lose.
BLOCK_SIZE = 4096


class Parser(ABC):
    def __init__(self, cache_dir: Path | None = None) -> None:
        self.cache_dir = cache_dir

    @property
    @abstractmethod
    def identity(self) -> str:
        """A hash of the files that decide the trees; the same on every machine."""

    @abstractmethod
    def _parse_new(self, texts: Sequence[str]) -> list[Parse]:
        """Parse distinct, normalised texts. A `TextError` gives the position within them."""

    def for_layout(self, layout: str) -> "Parser":
        """A parser that gives the same trees in this layout, and sooner if it can."""
        return self

    def copy_to(self, folder: Path) -> None:
        """Store this parser as a Stanza folder, if it is one and could not be downloaded again."""
        return None

    def parse(self, texts: Sequence[str], progress: bool = False) -> Iterator[Parse]:
        """One parse per text, in order. Every text is checked before the first is parsed."""
        if isinstance(texts, str):
            raise TypeError("parse takes a sequence of texts, not one string")
        for index, text in enumerate(texts):
            check_text(index, text)
        return self._stream(texts, progress)

    def _stream(self, texts: Sequence[str], progress: bool) -> Iterator[Parse]:
        from tqdm import tqdm  # a third of this package's import time

        path = self.cache_dir / "parses" / f"{self.identity}.sqlite" if self.cache_dir else None
        remaining = map(normalise, texts)
        bar = tqdm(total=len(texts), desc="Parsing", unit=" texts", delay=1, disable=not progress)
        with closing(ParseCache(path)) as cache, bar:
            for start in range(0, len(texts), BLOCK_SIZE):
                block = list(islice(remaining, BLOCK_SIZE))
                parses = self._parse_block(block, start, cache)
                bar.update(len(block))
                yield from (parses[text] for text in block)

    def _parse_block(self, block: list[str], start: int, cache: ParseCache) -> dict[str, Parse]:
        distinct = list(dict.fromkeys(block))
        parses = cache.read(distinct)
        if missing := [text for text in distinct if text not in parses]:
            try:
                new = self._parse_new(missing)
                check_word_counts(len(parse.words) for parse in new)
            except TextError as error:
                raise TextError(start + block.index(missing[error.index]), error.cause) from None
            cache.write(new)
            parses.update(zip(missing, new, strict=True))
        return parses


def check_word_counts(counts: Iterable[int]) -> None:
    """A tokenizer splits off punctuation, so a text can pass `check_text` and still be too long."""
    for index, count in enumerate(counts):
        if count > MAX_WORDS:
            raise TextError(index, too_many_words(count))


def content_hash(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        try:
            with path.open("rb") as file:
                while chunk := file.read(1 << 20):
                    digest.update(chunk)
        except OSError as error:
            raise ParserError(f"{path}: {error.strerror}") from error
    return digest.hexdigest()[:16]
