"""A table as a data set: images with questions and answers, or posts with labels."""

import os
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from acmn.config import Config
from acmn.data import posts
from acmn.data.cleaning import NO_WORDS
from acmn.data.example import Example, Split
from acmn.data.pictures import Caption, Picture
from acmn.data.rows import read_rows
from acmn.errors import AcmnError, reading

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


class Kind(NamedTuple):
    """How a run reads a table."""

    posts: bool = False  # a row may lack its text or its image
    captions: bool = False
    textblob: bool = False

    @classmethod
    def of(cls, config: Config) -> "Kind":
        return cls(config.head.task == "sentiment", config.image.input == "description", config.head.textblob)


def read_table(path: Path, config: Config | None = None) -> Split:
    """Every row, in order."""
    return _read(path, Kind.of(config) if config else Kind())[0]


def read(config: Config, name: str) -> Split:
    path = config.data.located()
    whole, parts = _read(path, Kind.of(config))
    is_usable = [
        not (Kind.of(config).posts and example.answer == posts.CONFLICT) for example in whole.examples
    ]
    chosen = [
        i for i, part in enumerate(parts) if is_usable[i] and name in (_split_of(whole, i, part), "all")
    ]
    if not chosen:
        raise AcmnError(f"{path} has no rows in the split {name}")
    conflicts = {posts.CONFLICTS: is_usable.count(False)} if not all(is_usable) else {}
    return replace(whole.only_examples(chosen, name), left_out=conflicts)


def names(config: Config) -> set[str]:
    whole, parts = _read(config.data.located(), Kind.of(config))
    return {_split_of(whole, index, part) for index, part in enumerate(parts)}


def labelled(config: Config) -> set[str]:
    whole, parts = _read(config.data.located(), Kind.of(config))
    return {_split_of(whole, i, part) for i, part in enumerate(parts) if whole.examples[i].answer is not None}


def _split_of(table: Split, index: int, part: str | None) -> str:
    if part is not None and part.lower() not in SPLITS:
        raise AcmnError(f"{table.locate(index)}: its split is {part!r}, and not train, val or test")
    return "train" if part is None else SPLITS[part.lower()]


def _read(path: Path, kind: Kind) -> tuple[Split, list[str | None]]:
    with reading(path):
        status = path.stat()
    return _read_once(path, kind, (path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=1)
def _read_once(path: Path, kind: Kind, _: object) -> tuple[Split, list[str | None]]:
    pictures: dict[object, int] = {}
    examples, parts = [], []
    for number, row in read_rows(path):
        for column in () if kind.posts else ("image", "question"):
            if not row.get(column):
                raise AcmnError(f"{path}, row {number}: its {column} is empty")
        text, answer = row.get("question") or NO_WORDS, row.get("answer") or None
        if kind.posts:
            answer = posts.label_of(row, kind.textblob, f"{path}, row {number}")
        # Posts without an image share nothing, so each counts as a picture of its own.
        image = os.path.normpath(row["image"].replace("\\", "/")) if row.get("image") else number
        key = Caption(row["caption"]) if kind.captions and row.get("caption") else image
        types = (row["type"],) if row.get("type") else ()
        picture = pictures.setdefault(key, len(pictures))
        examples.append(Example(row.get("id", ""), picture, text, answer, types, number))
        parts.append(row.get("split"))
    if not examples:
        raise AcmnError(f"{path} has no rows")
    files: list[Picture] = [
        path.parent / key if isinstance(key, str) else key if isinstance(key, Caption) else None
        for key in pictures
    ]
    is_divided = any(parts)
    return Split(path.stem, str(path), examples, files), [(p or "") if is_divided else None for p in parts]
