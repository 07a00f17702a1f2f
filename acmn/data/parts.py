"""Which examples a run learns from, which choose its checkpoint, and which it is scored on."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from acmn.config import Config
from acmn.data import folds
from acmn.data.example import Grounding, Split
from acmn.data.formats import FORMATS, format_name
from acmn.data.priors import Sides
from acmn.data.table import read_table
from acmn.errors import AcmnError

HELD_OUT, IN_DOMAIN, TEST, ALL = "held-out", "in-domain", "test", "all"
MOST_HELD_OUT = 1000
TEST_SHARE, MOST_TESTED = 0.15, 5000
# Beside lessons, this many of the old examples are rehearsed.
REHEARSED, LESSON_SHARE = 40_000, 0.1
LESSON = ("lesson",)  # their types


class Parts:
    """Splits that the data lacks are held out from its training images. Each is read when first needed."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.format_name = format_name(config)
        self.format = FORMATS[self.format_name]
        self.labelled = self.format.labelled(config)
        self._is_cp = self.format_name == "vqa-cp"
        self._resplits = config.data.priors == "changing" and not self._is_cp
        self.priors_change = self._resplits or self._is_cp
        self._own_report = next((name for name in (TEST, "val") if name in self.labelled), None)
        self._has_val = "val" in self.labelled and self._own_report == TEST

    @cached_property
    def whole(self) -> Split:
        """The data's own training split."""
        return self._read("train")

    @cached_property
    def train(self) -> Split:
        split, data = self._as_trained(self._cut["train"]), self.config.data
        if not data.lessons:
            return split
        share = min(1, REHEARSED / len(split.examples))
        rehearsed = split.only_pictures(range(max(1, round(share * len(split.pictures)))), split.name)
        lessons = read_table(Path(data.lessons))
        lessons = replace(lessons, examples=[example._replace(types=LESSON) for example in lessons.examples])
        return rehearsed.joined(
            [lessons] * max(1, round(LESSON_SHARE * len(rehearsed.examples) / len(lessons.examples)))
        )

    @cached_property
    def selection(self) -> Split:
        return self._as_trained(self._read("val") if self._has_val else self._cut[HELD_OUT])

    @cached_property
    def report(self) -> Split:
        return self._sides.keep(self._tested, shifted=True) if self._resplits else self._tested

    @cached_property
    def in_domain(self) -> Split:
        """Unseen images under the training's priors."""
        if not self.priors_change:
            raise AcmnError(f"there is a split {IN_DOMAIN} only under changing priors")
        return replace(
            self._as_trained(self._cut[IN_DOMAIN] if self._is_cp else self._tested), name=IN_DOMAIN
        )

    def named(self, name: str | None, trained_on: str | None = None) -> Split:
        """`trained_on` identifies the run's training data. Any other data needs nothing held out."""
        if name in (HELD_OUT, IN_DOMAIN, ALL):
            return self._all() if name == ALL else self.selection if name == HELD_OUT else self.in_domain
        if name is not None and (name != (self._own_report or TEST) or self._is_unlabelled(name)):
            return self._read(name)
        is_cut = self._own_report is None
        return self._all() if is_cut and trained_on and not self._yields(trained_on) else self.report

    def labelled_splits(self) -> list[Split]:
        return [self._read(name) for name in sorted(self.labelled)]

    def is_report(self, split: Split) -> bool:
        """Without reading the reported split, which other data may lack."""
        return split is vars(self).get("report")

    def groundings(self, split: Split) -> dict[int, Grounding]:
        """Keyed by an example's row, for the examples whose nouns the data can place."""
        return self.format.ground(self.config, replace(split, name=split.origin))

    def _is_unlabelled(self, name: str) -> bool:
        return name not in self.labelled and name in self.format.names(self.config)

    def _yields(self, trained_on: str) -> bool:
        try:
            return self.train.identity() == trained_on
        except AcmnError:
            return False

    def _all(self) -> Split:
        return self._read(ALL) if self.format_name == "table" else replace(self.whole, name=ALL)

    def _read(self, name: str) -> Split:
        return replace(self.format.read(self.config, name), origin=name)

    @cached_property
    def _tested(self) -> Split:
        return self._read(self._own_report) if self._own_report else self._cut[TEST]

    @cached_property
    def _sides(self) -> Sides:
        return Sides(self.whole, self.config.data.leak)

    def _as_trained(self, split: Split) -> Split:
        if self._resplits:
            split = self._sides.keep(split, shifted=False)
        if self.config.data.without_answers:
            banned = {answer.strip() for answer in self.config.data.without_answers.split(",")}
            split = split.where(lambda example: example.answer not in banned)
        if not split.examples:
            raise AcmnError(f"{split.source} is too small: no example is left for the split {split.name}")
        return split

    @cached_property
    def _cut(self) -> dict[str, Split]:
        data = self.config.data
        cut = {} if data.fold is None else folds.cut(self.whole, str(data.folds), data.fold)
        whole = cut.get("train", self.whole)
        order = np.random.default_rng(0).permutation(len(whole.pictures)).tolist()
        wanted = {
            HELD_OUT: (not self._has_val, self.format.held_out, MOST_HELD_OUT),
            IN_DOMAIN: (self._is_cp, self.format.held_out, MOST_TESTED),
            TEST: (not self._own_report, TEST_SHARE, MOST_TESTED),
        }
        for name, (is_needed, share, most) in wanted.items():
            if is_needed and name not in cut:
                count = min(most, max(1, round(share * len(whole.pictures))))
                if count >= len(order):
                    raise AcmnError(f"{whole.source} has too few images, as some are held out for validation")
                cut[name], order = whole.only_pictures(sorted(order[:count]), name), order[count:]
        kept = max(1, round(data.fraction * len(order)))
        return cut | {"train": whole.only_pictures(sorted(order[:kept]), "train")}


def read_split(config: Config, name: str | None = None) -> Split:
    return Parts(config).named(name)
