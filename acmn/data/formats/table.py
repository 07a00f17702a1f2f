"""A table as a data set: images with questions and answers, or posts with labels."""

import ast
import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from acmn.config import Config
from acmn.data.answers import answer_key, count_answers
from acmn.data.cleaning import NO_WORDS
from acmn.data.example import Example, Split
from acmn.data.formats import posts
from acmn.data.formats.base import Format
from acmn.data.identity import file_stamp
from acmn.data.inputs import input_class
from acmn.data.io.tables import COLUMNS, SPLIT_NAMES, read_sheets
from acmn.data.kinds import EXPRESSIONS, POSTS, QUESTIONS, kind_of
from acmn.data.pictures import Caption, Picture
from acmn.errors import AcmnError

# Of a Hugging Face image folder.
METADATA = ("metadata.csv", "metadata.jsonl")
ALL = "all"


class Reader(NamedTuple):
    """How a run reads a table."""

    posts: bool = False  # a row may lack its text or its image
    captions: bool = False
    textblob: bool = False
    boxes: bool = False  # the answer may be a box, in a column of that name
    images: Path | None = None  # the folder that image paths start from, if not the table's own

    @classmethod
    def of(cls, config: Config, images: Path | None) -> "Reader":
        """For this config's task and input."""
        is_posts = kind_of(config).parts_are_optional
        return cls(
            posts=is_posts,
            captions="caption" in input_class(config).accepts,
            textblob=is_posts and config.head.textblob,
            boxes=kind_of(config) == EXPRESSIONS,
            images=images,
        )


class Table(NamedTuple):
    """Every row, in order."""

    rows: Split
    split_of_row: list[str] | None  # as typed, or None if the table is undivided


class Entry(NamedTuple):
    """One row, with where it came from."""

    source: str
    number: int
    cells: dict[str, Any]
    folder: Path


def read_table(path: Path, config: Config | None = None, images: Path | None = None) -> Split:
    """Every row, in order."""
    return _read(path, Reader.of(config, images) if config else Reader(images=images)).rows


def read(config: Config, name: str) -> Split:
    """The rows of one split, or of `all`."""
    table = _read_data(config)
    chosen = [index for index, own in enumerate(_splits_of(table)) if name in (own, ALL)]
    if not chosen:
        raise AcmnError(f"{table.rows.source} has no rows in the split {name}")
    split = table.rows.only_examples(chosen, name)
    if kind_of(config).parts_are_optional:
        split = split.without(
            lambda example: example.answer == posts.CONFLICT, f"{posts.CONFLICTS}, in {name}"
        )
    return split


def names(config: Config) -> set[str]:
    """The splits that have rows."""
    return set(_splits_of(_read_data(config)))


def labelled(config: Config) -> set[str]:
    """The splits that have a row with an answer."""
    table = _read_data(config)
    pairs = zip(_splits_of(table), table.rows.examples, strict=True)
    return {name for name, example in pairs if example.answer is not None}


def detect(path: Path) -> bool:
    """Any file but a pickle, or a Hugging Face image folder."""
    return (path.is_file() and path.suffix != ".p") or bool(_metadata_files(path))


def _splits_of(table: Table) -> list[str]:
    if table.split_of_row is None:
        return ["train"] * len(table.rows.examples)
    for index, name in enumerate(table.split_of_row):
        if name.lower() not in SPLIT_NAMES:
            raise AcmnError(f"{table.rows.locate(index)}: its split is {name!r}, and not train, val or test")
    return [SPLIT_NAMES[name.lower()] for name in table.split_of_row]


def _metadata_files(folder: Path) -> list[Path]:
    """In the folder, or else in each of its folders that is named for a split."""
    inner = [
        path
        for path in sorted([*folder.glob("*"), *folder.glob("data/*")])
        if path.name.lower() in SPLIT_NAMES
    ]
    for folders in ([folder], inner):
        found = [next((own / name for name in METADATA if (own / name).is_file()), None) for own in folders]
        if any(found):
            return [file for file in found if file]
    return []


def _read_data(config: Config) -> Table:
    return _read(config.data.located(), Reader.of(config, config.data.image_folder()))


def _read(path: Path, reader: Reader) -> Table:
    files = _metadata_files(path) if path.is_dir() else [path]
    if not files:
        raise AcmnError(f"{path} is a folder with no {' or '.join(METADATA)}; give the table's own path")
    return _read_once(path, tuple(files), reader, tuple(map(file_stamp, files)))


@lru_cache(maxsize=1)
def _read_once(path: Path, files: Sequence[Path], reader: Reader, stamps: object) -> Table:
    other_sheets: list[str] = []
    entries = list(_entries(files, other_sheets))
    if not entries:
        raise AcmnError(f"{path} has no rows")
    index_of_picture: dict[object, int] = {}
    pictures: list[Picture] = []
    examples: list[Example] = []
    for entry in entries:
        example = _example(entry, reader)
        picture = _picture(entry, reader)
        # Posts without an image share nothing, so each counts as a picture of its own.
        index = index_of_picture.setdefault(picture or len(examples), len(pictures))
        if index == len(pictures):
            pictures.append(picture)
        examples.append(
            example._replace(picture=index, source="" if entry.source == str(path) else entry.source)
        )
    split = Split(path.stem, str(path), _with_one_spelling_of_types(examples), pictures)
    unread = f"sheets that are hidden or have no image and question columns ({', '.join(other_sheets)})"
    return Table(split.counting(unread, len(other_sheets)), _split_column(entries))


def _entries(files: Sequence[Path], other_sheets: list[str]) -> Iterator[Entry]:
    """A sheet or a folder that is named for a split gives it to the rows that name none."""
    for file in files:
        sheets, others = read_sheets(file)
        other_sheets += others
        for sheet in sheets:
            has_others = len(sheets) > 1
            source = f"{file}, sheet {sheet.name}" if has_others else str(file)
            name = sheet.name if has_others else file.parent.name if len(files) > 1 else ""
            named = {"split": name.strip()} if name.strip().lower() in SPLIT_NAMES else {}
            for number, cells in sheet.rows:
                yield Entry(source, number, cells if cells.get("split") else cells | named, file.parent)


def _split_column(entries: Sequence[Entry]) -> list[str] | None:
    """`split`, or else a column of any name that holds nothing but the names of splits."""
    if any(entry.cells.get("split") for entry in entries):
        return [_text(entry, "split") for entry in entries]
    for column in entries[0].cells:
        values = (str(entry.cells.get(column, "")).lower() for entry in entries)
        if column not in COLUMNS and all(value in SPLIT_NAMES for value in values):
            return [entry.cells[column] for entry in entries]
    return None


def _example(entry: Entry, reader: Reader) -> Example:
    where = f"{entry.source}, row {entry.number}"
    for column in () if reader.posts else ("image", "question"):
        if column not in entry.cells:
            raise AcmnError(f"{where}: it has no {column} column")
        if not entry.cells[column]:
            raise AcmnError(f"{where}: its {column} is empty")
    text = _text(entry, "question")
    references = _references(entry, "answers") or _references(entry, "answer")
    answer = count_answers(sorted(references)).most_common(1)[0][0] if references else None
    if reader.boxes and (box := entry.cells.get("box")):
        answer = ", ".join(map(str, box)) if isinstance(box, list) else str(box)
    if reader.posts:
        labels = answer or "", _text(entry, "text label"), _text(entry, "image label")
        answer = posts.label_of(*labels, text if reader.textblob else None, where)
    types = (_text(entry, "type"),) if entry.cells.get("type") else ()
    id = re.sub(r"^(\d+)\.0$", r"\1", _text(entry, "id"))
    has_several = len(references) > 1 and not (reader.posts or reader.boxes)
    return Example(id, 0, text or NO_WORDS, answer, types, entry.number, references if has_several else ())


def _picture(entry: Entry, reader: Reader) -> Picture:
    if reader.captions and entry.cells.get("caption"):
        return Caption(_text(entry, "caption"))
    name = _text(entry, "image")
    return (reader.images or entry.folder) / os.path.normpath(name.replace("\\", "/")) if name else None


def _text(entry: Entry, column: str) -> str:
    value = entry.cells.get(column, "")
    if not isinstance(value, str):
        raise AcmnError(
            f"{entry.source}, row {entry.number}: its {column} is a list or an object, and not text"
        )
    return value


def _references(entry: Entry, column: str) -> tuple[str, ...]:
    """One answer, or a list of them: in JSON, or written into a cell as pandas does."""
    value = entry.cells.get(column, "")
    if isinstance(value, str) and re.match(r"""\[\s*['"{\]]""" if column == "answer" else r"\[", value):
        value = _list_in_cell(value)
    references = []
    for item in value if isinstance(value, list) else [value]:
        answer = item.get("answer", item) if isinstance(item, dict) else item
        if isinstance(answer, list | dict):
            raise AcmnError(
                f"{entry.source}, row {entry.number}: its {column} is neither text nor a list of texts"
            )
        references.append("" if answer is None else str(answer).strip())
    return tuple(filter(None, references))


def _list_in_cell(cell: str) -> object:
    # numpy prints a list with no commas, which Python would read as one long text.
    with_commas = re.sub(r"""(['"])\s+(['"])""", r"\1, \2", cell)
    try:
        return ast.literal_eval(with_commas)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return cell


def _with_one_spelling_of_types(examples: list[Example]) -> list[Example]:
    spelling = {answer_key(type): type for type in count_answers(t for e in examples for t in e.types)}
    return [e._replace(types=(spelling[answer_key(e.types[0])],)) if e.types else e for e in examples]


FORMAT = Format(
    read,
    labelled,
    gives=(QUESTIONS, POSTS, EXPRESSIONS),
    default_input=lambda config: "backbone" if kind_of(config) == QUESTIONS else "open",
    detect=detect,
    names=names,
    has_fixed_order=False,
    split_of_all=ALL,
    stands_in=True,
)
