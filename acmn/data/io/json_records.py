"""Long lists in JSON files, read one record at a time: whole, they take several GB as Python objects."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import ijson

from acmn.errors import AcmnError, read_errors

MAX_DEPTH = 5000
CHUNK = 8192


class _Shallow:
    """ijson's memory grows with the square of the nesting, so that is watched as the file is read."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._depth = 0

    def read(self, size: int) -> bytes:
        chunk = self._file.read(size)
        self._depth += sum(map(chunk.count, b"[{")) - sum(map(chunk.count, b"]}"))
        if self._depth > MAX_DEPTH:
            raise ValueError(f"its brackets are nested more than {MAX_DEPTH:,} deep")
        return chunk


def records(path: Path, key: str) -> Iterator[Any]:
    """The items of the list under `key`, or with no key, of a file that is a bare list."""
    with read_errors(path, ijson.JSONError), path.open("rb") as file:
        file.seek(len(codecs.BOM_UTF8) if file.read(3) == codecs.BOM_UTF8 else 0)
        yield from ijson.items(_Shallow(file), f"{key}.item".lstrip("."), use_float=True, buf_size=CHUNK)


@contextmanager
def record_errors(path: Path, unit: str, row: int) -> Iterator[None]:
    """Names a record that lacks a field, or has one of the wrong type."""
    try:
        yield
    except KeyError as missing:
        raise AcmnError(f"{path}, {unit} {row}: it has no {missing}") from None
    except (TypeError, ValueError, AttributeError, IndexError, OverflowError) as fault:
        raise AcmnError(f"{path}, {unit} {row}: it is malformed ({fault})") from None


def as_name(value: object) -> str:
    """An id, a type or an answer. Tools that write JSON turn 7 into 7.0, and a gap into null."""
    if value is None:
        raise ValueError("a value is null")
    if isinstance(value, list | dict):
        raise TypeError("a list or an object stands where one value should")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
