"""What a parser accepts. Parsing takes quadratic memory, so long texts are refused up front."""

import re

from parsers.errors import TextError

MAX_WORDS = 256
MAX_CHARACTERS = 4096
MAX_WORD_LENGTH = 200  # Stanza replaces longer tokens with "<UNK>"

_BLANK = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b\ufeff]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def normalise(text: str) -> str:
    """Fold white space and control characters: Stanza would start a new sentence at a blank line."""
    return " ".join((text if text.isprintable() else _BLANK.sub(" ", text)).split())


def too_many_words(count: int) -> str:
    return f"the text has {count:,} words; the limit is {MAX_WORDS}"


def check_text(index: int, text: object) -> None:
    """Raise `TextError` unless the text can be given to a parser."""
    if not isinstance(text, str):
        raise TextError(index, f"the text is of type {type(text).__name__}, not a string")
    text = normalise(text)
    if not text:
        raise TextError(index, "the text is empty")
    if not text.isascii() and _SURROGATE.search(text):
        raise TextError(index, "the text is not valid Unicode")
    if len(text) <= MAX_WORD_LENGTH:  # too short to break any limit
        return
    words = text.split()
    if len(words) > MAX_WORDS:
        raise TextError(index, too_many_words(len(words)))
    if len(text) > MAX_CHARACTERS:
        raise TextError(index, f"the text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    if (longest := max(map(len, words))) > MAX_WORD_LENGTH:
        raise TextError(index, f"one word has {longest:,} characters; the limit is {MAX_WORD_LENGTH}")
