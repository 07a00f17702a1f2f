"""Predictions as files."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from acmn.errors import AcmnError
from acmn.utils.outputs import OutputFile

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Rows = Sequence[dict[str, Any]]


def check_suffix(path: Path) -> None:
    """It must name one of the formats."""
    if path.suffix.lower() not in WRITERS:
        raise AcmnError(f"cannot write {path}: its name must end in {', '.join(WRITERS)}")


def write_predictions(output: OutputFile, rows: Rows) -> None:
    """In the format that the file's suffix names."""
    output.write_text(WRITERS[output.path.suffix.lower()](rows))


def as_csv(rows: Rows) -> str:
    """With a header, and with no text that a spreadsheet would run."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows([_inert(value) for value in row.values()] for row in rows)
    return text.getvalue()


def _json_lines(rows: Rows) -> str:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _answers_only(rows: Rows) -> str:
    """One answer a line, which is what CLEVR's test server takes."""
    return "".join(" ".join(row["answer"].split()) + "\n" for row in rows)


def _submission(rows: Rows) -> str:
    """What VQA's test server takes."""
    if not all(str(row.get("id", "")).isdecimal() for row in rows):
        raise AcmnError("a .json file is VQA's submission, which needs a number as each row's id; use .jsonl")
    return json.dumps([{"question_id": int(row["id"]), "answer": row["answer"]} for row in rows])


def _inert(value: object) -> object:
    """Keep a spreadsheet from running text as a formula. Negative numbers are left as they are."""
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return value if value.removeprefix("-").replace(".", "", 1).isdigit() else f"'{value}"
    return value


WRITERS = {".jsonl": _json_lines, ".csv": as_csv, ".json": _submission, ".txt": _answers_only}
