"""The rows of a table in CSV, TSV, JSON, JSON Lines or xlsx, as people save it."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from acmn.data.io.text_files import decode
from acmn.errors import AcmnError, read_errors

REQUIRED = ("image", "question")
COLUMNS = (
    *REQUIRED,
    "answer",
    "answers",
    "split",
    "id",
    "type",
    "caption",
    "box",
    "text label",
    "image label",
)
SYNONYMS = {"text": "question", "label": "answer"}
# These stand in for a column only where the table lacks it.
FALLBACKS = {
    "image": ("file name", "filename", "image name", "image path", "image file", "img name", "img"),
    "question": ("expression",),
    "id": ("question id", "qid"),
    "box": ("bbox",),
}
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
SEPARATORS = ",;\t|"
# A title and notes may stand above the header.
MAX_ROWS_TO_HEADER = 30
# No Western word has four accented letters in a row, is made of them alone, or holds one of UTF-8's pairs.
_GARBLED = re.compile(r"[¡-ÿ]{4}|(?<!\w)[À-ÖØ-öø-ÿ]{2,}(?!\w)|Ã[\xa0-\xbf]|â€|\ufffd")


class Row(NamedTuple):
    """A row that is not empty."""

    number: int  # as an editor shows it
    cells: dict[str, Any]  # by column: text, or in JSON also a list or an object


class Sheet(NamedTuple):
    """The rows under one header. Only a workbook has more than one."""

    name: str
    rows: Iterable[Row]


def read_sheets(path: Path) -> tuple[list[Sheet], list[str]]:
    """The file's tables, and the names of a workbook's other sheets that hold anything."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        return _workbook(path)
    text, is_unicode = decode(path)
    is_json = suffix in (".json", ".jsonl", ".ndjson")
    rows = _json_rows(path, text) if is_json else _separated_rows(path, text)
    return [Sheet("", rows if is_unicode else _refusing_garbled(path, rows))], []


def _separated_rows(path: Path, text: str) -> Iterator[Row]:
    rows: list[list[str]] = []
    try:
        separator = next((s for s in SEPARATORS if _find_header(_cells(text, s)) is not None), ",")
        rows.extend(_cells(text, separator, strict=True))
    except csv.Error as fault:
        raise AcmnError(
            f"{path}, row {len(rows) + 1}: a quotation mark is not closed or not doubled ({fault})"
        ) from None
    return _under_header(str(path), rows)


def _cells(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _refusing_garbled(path: Path, rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        for cell in map(str, row.cells.values()):
            if _GARBLED.search(cell):
                raise AcmnError(
                    f"{path}, row {row.number}: {cell[:40]!r} is garbled, so the file's encoding is neither "
                    "UTF-8 nor Windows-1252 throughout; save it as UTF-8"
                )
        yield row


def _workbook(path: Path) -> tuple[list[Sheet], list[str]]:
    import openpyxl

    with read_errors(path, zipfile.BadZipFile, KeyError), path.open("rb") as file:
        worksheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        grids = {sheet.title: _filled_part(sheet) for sheet in worksheets}
        hidden = {sheet.title for sheet in worksheets if sheet.sheet_state != "visible"}
    tables = [name for name, grid in grids.items() if _find_header(iter(grid)) is not None]
    tables = [name for name in tables if name not in hidden] or tables or list(grids)[:1]
    sheets = [Sheet(name, _under_header(f"{path}, sheet {name}", grids[name])) for name in tables]
    return sheets, [name for name, grid in grids.items() if name not in tables and any(grid)]


def _filled_part(sheet: Any) -> list[list[str]]:
    """A sheet's stated size can leave rows out, or take in billions of cells for one that is coloured."""
    sheet.reset_dimensions()
    rows = [{at: cell for at, cell in enumerate(row) if cell is not None} for row in sheet.values]
    columns = sorted({at for row in rows for at in row})
    return [[_as_cell(row.get(at)) for at in columns] if row else [] for row in rows]


def _json_rows(path: Path, text: str) -> Iterator[Row]:
    for number, record in _json_records(path, text):
        if not isinstance(record, dict):
            raise AcmnError(f"cannot read {path}, row {number}: it is not a JSON object")
        header = _header(list(record))
        _refuse_repeats(f"{path}, row {number}", header)
        if any(value not in (None, "") for value in record.values()):
            yield Row(number, dict(zip(header, map(_as_cell, record.values()), strict=True)))


def _json_records(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Of a list, of an object that holds one list of objects, or of a file with an object on each line."""
    is_one_list = re.match(r"\s*\[\s*\{", text)
    if is_one_list or (path.suffix.lower() == ".json" and not re.match(r"\s*\{.*\}\s*\n\s*\{", text)):
        with read_errors(path, RecursionError):
            document = _parse_json(text)
        yield from enumerate(_list_in(path, document), 1)
        return
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.strip():
            with read_errors(f"{path}, row {number}", RecursionError):
                record = _parse_json(line)
            yield number, record


def _list_in(path: Path, document: Any) -> list[Any]:
    if isinstance(document, list):
        return document
    if isinstance(document, dict) and {*_header(list(document))} >= {*REQUIRED}:
        return [document]
    values = document.values() if isinstance(document, dict) else ()
    lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) != 1:
        raise AcmnError(f"{path} must hold one list of rows, each an object with an image and a question")
    return lists[0]


def _parse_json(text: str) -> Any:
    """Numbers stay as they were typed, and NaN is a gap."""
    return json.loads(
        text, parse_int=str, parse_float=str, parse_constant=lambda _: None, object_pairs_hook=_unique_keys
    )


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"an object repeats the key {max(keys, key=keys.count)!r}")
    return record


def _under_header(source: str, rows: list[list[str]]) -> Iterator[Row]:
    start = _find_header(iter(rows))
    if start is None:
        names = {name for row in rows[:MAX_ROWS_TO_HEADER] for name in _header(row)}
        missing = "question (or text)" if "image" in names else "image"
        raise AcmnError(f"{source} has no {missing} column; its header needs image, and question or text")
    header = _header(rows[start])
    _refuse_repeats(f"{source}, row {start + 1}", header)
    question = header.index("question")
    for number, row in enumerate(rows[start + 1 :], start + 2):
        cells = [cell.strip() for cell in row]
        if any(cells[len(header) :]):
            raise AcmnError(
                f"{source}, row {number}: it has more cells than the header; is a separator unquoted?"
            )
        is_header_again = (
            len(cells) > question and _column(cells[question]) == "question" and _header(cells) == header
        )
        if any(cells) and not is_header_again:
            yield Row(number, dict(zip(header, cells + [""] * len(header), strict=False)))


def _refuse_repeats(where: str, header: Sequence[str]) -> None:
    for column in COLUMNS:
        if header.count(column) > 1:
            raise AcmnError(f"{where}: more than one column could be the {column}")


def _find_header(rows: Iterator[Sequence[str]]) -> int | None:
    for index, row in enumerate(islice(rows, MAX_ROWS_TO_HEADER)):
        if {*_header(row)} >= {*REQUIRED}:
            return index
    return None


def _header(names: Sequence[str]) -> list[str]:
    header = [_column(name) for name in names]
    for column, others in FALLBACKS.items():
        stand_in = next((other for other in others if other in header), None)
        if stand_in and column not in header:
            header[header.index(stand_in)] = column
    return header


def _column(name: str) -> str:
    name = " ".join(name.lower().replace("_", " ").replace("-", " ").split())
    return SYNONYMS.get(name, name)


def _as_cell(value: object) -> Any:
    if isinstance(value, list | dict):
        return value
    return "" if value is None else str(value).strip()
