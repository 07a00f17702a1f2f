"""The errors that bad input raises. Each message is one line."""


class ParserError(ValueError):
    """A parser could not be loaded or used."""


class TextError(ParserError):
    """The text at position `index` of the input (counted from 0) cannot be parsed."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(index, cause)
        self.index = index
        self.cause = cause

    def __str__(self) -> str:
        return f"text {self.index + 1}: {self.cause}"


def first_line(error: BaseException) -> str:
    """What a library's exception says, short enough to quote in a one-line message."""
    lines = str(error).strip().splitlines()
    return lines[0][:200] if lines else type(error).__name__
