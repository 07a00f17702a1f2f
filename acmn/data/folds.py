"""Folds for cross-validation: given in a file, or stratified with duplicates kept on one side."""

import hashlib
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from acmn.data.cleaning import STEPS
from acmn.data.example import Split
from acmn.data.inputs import fingerprint, load_picture
from acmn.data.pictures import Picture
from acmn.data.records import as_name
from acmn.errors import AcmnError, reading
from acmn.files import read_json

PART_NAMES = {"train": "train", "val": "held-out", "test": "test"}
# One part in nine of what is not tested chooses the checkpoint: 8:1:1 with ten folds.
VALIDATION_PARTS = 9


def count(folds: str) -> int:
    if folds.isdecimal() and int(folds) < 2:
        raise AcmnError(f"data.folds is {folds}, and needs to be 2 or more")
    return int(folds) if folds.isdecimal() else len(_read(Path(folds)))


def cut(split: Split, folds: str, fold: int) -> dict[str, Split]:
    if fold >= count(folds):
        raise AcmnError(f"data.fold is {fold}, but the folds are numbered from 0 to {count(folds) - 1}")
    chosen = _own(split, int(folds), fold) if folds.isdecimal() else _given(split, Path(folds), fold)
    return {name: split.only_examples(sorted(chosen[part]), name) for part, name in PART_NAMES.items()}


def _read(path: Path) -> list[Any]:
    folds = read_json(path)
    if not isinstance(folds, list) or not folds:
        raise AcmnError(f'{path} must hold a list of folds, each with the ids for "train", "val" and "test"')
    return folds


def _given(split: Split, path: Path, fold: int) -> dict[str, list[int]]:
    index_of = {example.id: index for index, example in enumerate(split.examples)}
    with reading(f"{path}, fold {fold}", TypeError):
        ids = {part: [as_name(id) for id in _read(path)[fold][part]] for part in PART_NAMES}
        if not all(ids.values()):
            raise ValueError("one of its parts is empty")
        for id, uses in Counter(id for part in ids.values() for id in part).items():
            if id not in index_of:
                raise ValueError(f"{split.source} has no labelled example with the id {id}")
            if uses > 1:
                raise ValueError(f"the id {id} stands in it twice")
    return {part: [index_of[id] for id in ids[part]] for part in PART_NAMES}


def _own(split: Split, folds: int, fold: int) -> dict[str, list[int]]:
    groups = _duplicates(split)
    if len(groups) < folds + 3:
        raise AcmnError(
            f"{split.source} has only {len(groups)} distinct posts, too few for {folds} folds; "
            "posts with the same text or image count as one"
        )
    bins = _stratify(split, groups, folds, 0)
    tested = bins.pop(fold)
    validation, *training = _stratify(split, [g for bin in bins for g in bin], VALIDATION_PARTS, fold)
    parts = {"train": [g for bin in training for g in bin], "val": validation, "test": tested}
    return {part: [index for group in members for index in group] for part, members in parts.items()}


def _duplicates(split: Split) -> list[list[int]]:
    """Examples that share an image's bytes, or their words apart from links, handles and punctuation."""
    from networkx.utils import UnionFind

    images = [load_picture(split, index, _content) for index in range(len(split.pictures))]
    linked, first = UnionFind(range(len(split.examples))), dict[object, int]()
    for index, example in enumerate(split.examples):
        words = tuple(re.findall(r"\w+", STEPS["handles"](STEPS["links"](example.text)).casefold()))
        for key in (words, images[example.picture]):
            if key:
                linked.union(index, first.setdefault(key, index))
    return sorted(sorted(group) for group in linked.to_sets())


def _content(picture: Picture) -> bytes | None:
    return _hash_once(picture, fingerprint(picture)) if isinstance(picture, Path) else None


@cache
def _hash_once(path: Path, _: object) -> bytes:
    with reading(path):
        return hashlib.sha256(path.read_bytes()).digest()


def _stratify(split: Split, groups: list[list[int]], bins: int, seed: int) -> list[list[list[int]]]:
    """Each group, largest first, joins the bin that has the least of its labels."""
    filled: list[list[list[int]]] = [[] for _ in range(bins)]
    held = [Counter[str | None]() for _ in range(bins)]
    shuffled = [groups[index] for index in np.random.default_rng(seed).permutation(len(groups))]
    for group in sorted(shuffled, key=len, reverse=True):
        labels = [split.examples[index].answer for index in group]
        emptiest = min(range(bins), key=lambda i: (sum(held[i][label] for label in labels), held[i].total()))
        filled[emptiest].append(group)
        held[emptiest].update(labels)
    return filled
