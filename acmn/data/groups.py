"""What must stay on one side of a split: equal images, and for posts equal wording too."""

import numpy as np

from acmn.data.answers import answer_key
from acmn.data.cleaning import wording_of
from acmn.data.example import Split
from acmn.data.identity import hash_text
from acmn.data.kinds import DataKind


def units_of(split: Split, kind: DataKind) -> np.ndarray:
    """examples units: hashes of what would give an example away to a model that had seen it. Zero is none."""
    images = np.array([key.image for key in split.keys], np.uint64)
    columns = [images[[example.picture for example in split.examples]]]
    if kind.wording_repeats_example:
        wordings = (wording_of(example.text) for example in split.examples)
        columns.append(np.array([hash_text(wording) if wording else 0 for wording in wordings], np.uint64))
    if kind.splits_by_class:
        classes = {label: hash_text(answer_key(str(label))) for label in {e.answer for e in split.examples}}
        columns.append(np.array([classes[example.answer] for example in split.examples], np.uint64))
    return np.stack(columns, 1)


def distinct_units(split: Split, kind: DataKind) -> np.ndarray:
    """Every hash of `units_of`, once."""
    units = np.unique(units_of(split, kind))
    return units[units != 0]


def has_any(units: np.ndarray, among: np.ndarray) -> np.ndarray:
    """examples units -> examples: whether one of each example's units is among these"""
    return np.asarray(np.isin(units, among).any(1))


def group_pictures(split: Split, kind: DataKind) -> list[list[int]]:
    """The pictures in groups that share no image or wording, in the order of each group's first."""
    if not kind.wording_repeats_example:
        groups: dict[object, list[int]] = {}
        for picture, key in enumerate(split.keys):
            groups.setdefault(key.image or ("none", picture), []).append(picture)
        return list(groups.values())

    from networkx.utils import UnionFind

    linked = UnionFind(range(len(split.pictures)))
    first_with: dict[int, int] = {}
    for example, units in zip(split.examples, units_of(split, kind).tolist(), strict=True):
        for unit in filter(None, units):
            linked.union(example.picture, first_with.setdefault(unit, example.picture))
    return sorted(sorted(group) for group in linked.to_sets())


def in_content_order(split: Split) -> Split:
    """The same order, however the rows were sorted and the images named."""

    def content(index: int) -> tuple[object, ...]:
        example = split.examples[index]
        return split.keys[example.picture], example.text.casefold(), answer_key(example.answer or "")

    ordered = split.only_examples(sorted(range(len(split.examples)), key=content))
    return ordered.only_pictures(list(dict.fromkeys(example.picture for example in ordered.examples)))


def in_file_order(split: Split) -> Split:
    """As the rows stand in their files."""
    rows = [(example.source, example.row) for example in split.examples]
    return split.only_examples(sorted(range(len(rows)), key=rows.__getitem__))
