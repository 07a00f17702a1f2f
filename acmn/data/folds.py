"""Folds for cross-validation: given in a file, or of even size and stratified."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from acmn.data.answers import answer_key
from acmn.data.example import Split
from acmn.data.io.json_records import as_name
from acmn.data.io.tables import SPLIT_NAMES
from acmn.data.record import HELD_OUT, TEST, TRAIN
from acmn.errors import AcmnError, read_errors
from acmn.utils.files import read_json

SIDE_OF_PART = {"train": TRAIN, "val": HELD_OUT, "test": TEST}
# One part in nine of what is not tested chooses the checkpoint: 8:1:1 with ten folds.
VALIDATION_PARTS = 9

Group = list[int]  # examples that stay together


def count_folds(folds: str) -> int:
    """`folds` is the option: a number, or a file."""
    if not folds.isdecimal():
        return len(_read(Path(folds)))
    if int(folds) < 2:
        raise AcmnError(f"data.folds is {folds}, and needs to be 2 or more")
    return int(folds)


def given_fold(split: Split, path: Path, fold: int) -> dict[str, list[int]]:
    """Each side's examples, by the ids that the file lists."""
    index_of: dict[str, int] = {}
    for index, example in enumerate(split.examples):
        first = index_of.setdefault(example.id, index)
        if not example.id:
            raise AcmnError(f"{split.locate(index)}: it has no id, and the folds in {path} go by id")
        if first != index:
            raise AcmnError(
                f"{split.locate(index)}: its id {example.id} is repeated in {split.unit} "
                f"{split.examples[first].row}, and the folds in {path} need each id once"
            )
    with read_errors(f"{path}, fold {fold}", TypeError, AttributeError):
        parts = {SPLIT_NAMES.get(name.strip().lower()): ids for name, ids in _read(path)[fold].items()}
        ids_of_side = {side: _ids(parts[part]) for part, side in SIDE_OF_PART.items()}
        for id, uses in Counter(id for ids in ids_of_side.values() for id in ids).items():
            if id not in index_of:
                raise ValueError(f"{split.source} has no labelled example with the id {id}")
            if uses > 1:
                raise ValueError(f"the id {id} stands in it twice")
    return {side: [index_of[id] for id in ids] for side, ids in ids_of_side.items()}


def even_fold(split: Split, groups: Sequence[Group], folds: int, fold: int) -> dict[str, list[int]]:
    """Each side's examples. Every group is tested in exactly one of the folds."""
    if len(groups) < folds + 3:
        raise AcmnError(
            f"{split.source} has only {len(groups)} distinct images or posts, too few for {folds} folds"
        )
    labels = [answer_key(str(example.answer)) for example in split.examples]
    bins = _stratify(labels, groups, folds, seed=0)
    tested = bins.pop(fold)
    rest = [group for bin in bins for group in bin]
    validation, *training = _stratify(labels, rest, VALIDATION_PARTS, seed=fold)
    sides = {TRAIN: [group for bin in training for group in bin], HELD_OUT: validation, TEST: tested}
    return {side: [index for group in own for index in group] for side, own in sides.items()}


def _read(path: Path) -> list[Any]:
    folds = read_json(path)
    if not isinstance(folds, list) or not folds:
        raise AcmnError(f'{path} must hold a list of folds, each with the ids for "train", "val" and "test"')
    return folds


def _ids(part: object) -> list[str]:
    if not isinstance(part, list) or not part:
        raise ValueError("one of its parts is empty, or not a list of ids")
    return [as_name(id).strip() for id in part]


def _stratify(labels: Sequence[str], groups: Sequence[Group], count: int, seed: int) -> list[list[Group]]:
    """Each group, largest first, joins the bin that has the least of its labels, among those with room."""
    bins: list[list[Group]] = [[] for _ in range(count)]
    held = [Counter[str]() for _ in range(count)]
    sizes = [0] * count
    room = math.ceil(sum(map(len, groups)) / count)
    shuffled = [groups[index] for index in np.random.default_rng(seed).permutation(len(groups))]
    for group in sorted(shuffled, key=len, reverse=True):
        own = [labels[index] for index in group]
        empty = [bin for bin in range(count) if not sizes[bin]]
        fitting = [bin for bin in range(count) if sizes[bin] + len(group) <= room]
        candidates = empty or fitting or [sizes.index(min(sizes))]
        chosen = min(candidates, key=lambda bin: (sum(held[bin][label] for label in own), sizes[bin]))
        bins[chosen].append(group)
        held[chosen].update(own)
        sizes[chosen] += len(group)
    return bins
