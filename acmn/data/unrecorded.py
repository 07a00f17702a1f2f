"""The splits of a stored run that has no record of its data, cut again as version 0.3.0 cut them.

That version went by the order of the rows and the names of the images. run.json's digest of the training
split shows whether the result is still the run's own.
"""

from collections import Counter
from pathlib import Path

import numpy as np

from acmn.data.cleaning import wording_of
from acmn.data.example import Split
from acmn.data.folds import VALIDATION_PARTS
from acmn.data.record import HELD_OUT, TEST, TRAIN
from acmn.data.splits import DataSplits
from acmn.utils.files import file_digest

Group = list[int]


class UnrecordedSplits(DataSplits):
    """For opening, scoring and resuming such a run. No new run is cut in this way."""

    def _ordered(self, split: Split) -> Split:
        return split

    def _groups(self, split: Split) -> list[Group]:
        return [[picture] for picture in range(len(split.pictures))]

    def _having(self, split: Split, groups: object, units: np.ndarray) -> list[bool]:
        return [False] * len(split.pictures)

    def _even_fold(self, count: int, fold: int) -> dict[str, list[int]]:
        bins = _stratify(self.whole, _linked_examples(self.whole), count, seed=0)
        tested = bins.pop(fold)
        rest = [group for bin in bins for group in bin]
        validation, *training = _stratify(self.whole, rest, VALIDATION_PARTS, seed=fold)
        sides = {TRAIN: [group for bin in training for group in bin], HELD_OUT: validation, TEST: tested}
        return {side: [index for group in own for index in group] for side, own in sides.items()}


def _linked_examples(split: Split) -> list[Group]:
    from networkx.utils import UnionFind

    files = [file_digest(picture) if isinstance(picture, Path) else None for picture in split.pictures]
    linked = UnionFind(range(len(split.examples)))
    first_with: dict[str, int] = {}
    for index, example in enumerate(split.examples):
        for key in filter(None, (wording_of(example.text), files[example.picture])):
            linked.union(index, first_with.setdefault(key, index))
    return sorted(sorted(group) for group in linked.to_sets())


def _stratify(split: Split, groups: list[Group], count: int, seed: int) -> list[list[Group]]:
    bins: list[list[Group]] = [[] for _ in range(count)]
    held = [Counter[str | None]() for _ in range(count)]
    shuffled = [groups[index] for index in np.random.default_rng(seed).permutation(len(groups))]
    for group in sorted(shuffled, key=len, reverse=True):
        labels = [split.examples[index].answer for index in group]
        chosen = min(range(count), key=lambda bin: (sum(held[bin][a] for a in labels), held[bin].total()))
        bins[chosen].append(group)
        held[chosen].update(labels)
    return bins
