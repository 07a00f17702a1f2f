"""Wrapping words into lines."""

from collections.abc import Iterable, Iterator

from acmn.explain.drawing import Shape, Text, printable

LEADING = 1.3


def styled(text: str, size: float, colour: str, bold: bool) -> list[Text]:
    return [Text(0, 0, word, size, colour, bold) for word in printable(text).split()]


def paragraph(words: Iterable[Text], left: float, top: float, width: float) -> tuple[list[Shape], float]:
    """Wrap the words to `width`, and return them with the paragraph's lower edge."""
    pieces = [piece for word in words for piece in _broken(word, width)]
    if not pieces:
        return [], top
    size = max(piece.size for piece in pieces)
    placed: list[Shape] = []
    x, baseline = left, top + size
    for piece in pieces:
        if x > left and x + piece.width > left + width:
            x, baseline = left, baseline + size * LEADING
        placed.append(piece._replace(x=x, baseline=baseline))
        x += piece.width + 0.33 * size
    return placed, baseline + size * (LEADING - 1)


def _broken(word: Text, width: float) -> Iterator[Text]:
    while word.width > width and len(word.text) > 1:
        cut = 1
        while word._replace(text=word.text[: cut + 1]).width <= width:
            cut += 1
        yield word._replace(text=word.text[:cut])
        word = word._replace(text=word.text[cut:])
    yield word
