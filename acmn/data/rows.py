"""The rows of a table in CSV, TSV, JSON Lines or xlsx, as people save it."""

import csv
import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from acmn.data.texts import read_text
from acmn.errors import AcmnError, reading

SYNONYMS = {"text": "question", "label": "answer"}
REQUIRED = ("image", "question")
COLUMNS = (*REQUIRED, "answer", "split", "id", "type", "caption", "text label", "image label")
SEPARATORS = ",;\t|"
# A title and notes may stand above the header.
HEADER_WITHIN = 30

Row = tuple[int, dict[str, str]]


def read_rows(path: Path) -> Iterator[Row]:
    """Yield each row that is not empty, with its number as an editor shows it. Every value is text."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        return _under_header(path, _sheet(path))
    text = read_text(path)
    if suffix in (".jsonl", ".ndjson"):
        return _json_lines(path, text)
    rows: list[list[str]] = []
    try:
        separator = next((s for s in SEPARATORS if _find_header(_cells(text, s)) is not None), ",")
        rows.extend(_cells(text, separator, strict=True))
    except csv.Error as fault:
        raise AcmnError(
            f"{path}, row {len(rows) + 1}: a quotation mark is not closed or not doubled ({fault})"
        ) from None
    return _under_header(path, rows)


def _cells(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )


def _sheet(path: Path) -> list[list[str]]:
    import openpyxl

    with reading(path, zipfile.BadZipFile, KeyError), path.open("rb") as file:
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        tables = [_filled_part(sheet) for sheet in sheets]
    return next((table for table in tables if _find_header(iter(table)) is not None), tables[0])


def _filled_part(sheet: Any) -> list[list[str]]:
    """A sheet's stated size can leave rows out, or take in billions of cells for one that is coloured."""
    sheet.reset_dimensions()
    rows = [{at: cell for at, cell in enumerate(row) if cell is not None} for row in sheet.values]
    columns = sorted({at for row in rows for at in row})
    return [[_as_text(row.get(at)) for at in columns] if row else [] for row in rows]


def _json_lines(path: Path, text: str) -> Iterator[Row]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.strip():
            with reading(f"{path}, row {number}", RecursionError):
                record = json.loads(line, parse_int=str, parse_float=str)
                if not isinstance(record, dict):
                    raise ValueError("it is not a JSON object")
            yield number, {_column(key): _as_text(value) for key, value in record.items()}


def _under_header(path: Path, rows: list[list[str]]) -> Iterator[Row]:
    start = _find_header(iter(rows))
    if start is None:
        names = {_column(cell) for row in rows[:HEADER_WITHIN] for cell in row}
        missing = "question (or text)" if "image" in names else "image"
        raise AcmnError(f"{path} has no {missing} column; its header needs image, and question or text")
    header = [_column(cell) for cell in rows[start]]
    for column in COLUMNS:
        if header.count(column) > 1:
            raise AcmnError(f"{path}, row {start + 1}: more than one column could be the {column}")
    for number, row in enumerate(rows[start + 1 :], start + 2):
        if any(cell.strip() for cell in row[len(header) :]):
            raise AcmnError(
                f"{path}, row {number}: it has more cells than the header; is a separator unquoted?"
            )
        if any(cell.strip() for cell in row) and [_column(cell) for cell in row] != header:
            yield number, {name: cell.strip() for name, cell in zip(header, row, strict=False)}


def _find_header(rows: Iterator[Sequence[str]]) -> int | None:
    headers = (i for i, row in enumerate(islice(rows, HEADER_WITHIN)) if {*map(_column, row)} >= {*REQUIRED})
    return next(headers, None)


def _column(name: str) -> str:
    name = " ".join(name.lower().replace("_", " ").replace("-", " ").split())
    return SYNONYMS.get(name, name)


def _as_text(value: object) -> str:
    return "" if value is None else str(value).strip()
