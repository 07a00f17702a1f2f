"""Which examples a run learns from, which choose its checkpoint, and which it is scored on."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from acmn.config import Config
from acmn.data import folds
from acmn.data.answers import answer_key
from acmn.data.example import Grounding, Split
from acmn.data.formats import format_of
from acmn.data.formats.table import read_table
from acmn.data.groups import (
    distinct_units,
    group_pictures,
    has_any,
    in_content_order,
    in_file_order,
    units_of,
)
from acmn.data.identity import UnreadableImages, hash_text, identify
from acmn.data.inputs import input_class
from acmn.data.kinds import kind_of
from acmn.data.prior_shift import PriorShift
from acmn.data.record import (
    HELD_OUT,
    IN_DOMAIN,
    NO_UNITS,
    TEST,
    TRAIN,
    UNUSED,
    DataRecord,
    Sides,
    hash_rows,
    sorted_rows,
)
from acmn.errors import AcmnError
from acmn.options import ENOUGH_QUESTIONS

VAL = "val"
TEST_SHARE = 0.15
MAX_HELD_OUT = 1000
MAX_TESTED = 5000
# Lessons are repeated to this share of the old examples, of which at most MAX_REHEARSED are kept.
LESSON_SHARE = 0.1
MAX_REHEARSED = 40_000
LESSON = ("lesson",)  # their types

Group = list[int]  # pictures that stay together


class DataSplits:
    """Splits that the data lacks are cut from its training images. Each is read when first needed."""

    def __init__(self, config: Config, parent: Sides | None = None) -> None:
        """What the `parent` run trained on or chose on is never cut into the test."""
        self.config = config
        self.parent = parent or {}
        self.kind = kind_of(config)
        self.format = format_of(config)
        self.labelled = self.format.labelled(config)
        self._resplits = not self.format.shifts_priors and config.data.priors == "changing"
        self.priors_change = self._resplits or self.format.shifts_priors
        #: The data's own split that is reported, if it has one.
        self.own_test = next((name for name in (TEST, VAL) if name in self.labelled), None)
        self.has_own_validation = VAL in self.labelled and self.own_test == TEST
        self._read: dict[str, Split] = {}

    @property
    def has_training_data(self) -> bool:
        """Whether the rows that the model learnt from are here, as baselines need."""
        return True

    def read(self, name: str) -> Split:
        """One of the data's own splits, whole, with the keys of its pictures."""
        if name not in self._read:
            split = replace(self.format.read(self.config, name), origin=name)
            needs_images = input_class(self.config).needs_images
            self._read[name] = identify(split, needs_images, self.config.data.skip_unreadable)
        return self._read[name]

    def already_read(self) -> list[Split]:
        """The data's own splits that have been needed so far."""
        return list(self._read.values())

    def read_all(self) -> list[Split]:
        """Every split that a run uses, so that one error names the unreadable images of them all."""
        splits: list[Split] = []
        errors: list[UnreadableImages] = []
        for name in (TRAIN, VAL, TEST):
            try:
                splits += [self.read(name)] if name == TRAIN or name in self.labelled else []
            except UnreadableImages as error:
                errors.append(error)
        if errors:
            total = sum(len(split.pictures) for split in splits) + sum(error.total for error in errors)
            raise UnreadableImages([fault for error in errors for fault in error.faults], total)
        return splits

    @cached_property
    def whole(self) -> Split:
        """The data's own training split, without the rows that have no answer."""
        return self._ordered(self._with_answers(self.read(TRAIN)))

    @cached_property
    def train(self) -> Split:
        """What the model learns from."""
        split = self._as_trained(self.cut[TRAIN])
        if not self.lessons:
            return split
        kept = max(1, round(min(1, MAX_REHEARSED / len(split.examples)) * len(split.pictures)))
        return self._with_lessons(split.only_pictures(range(kept)), LESSON_SHARE)

    @cached_property
    def validation(self) -> Split:
        """What chooses the checkpoint. Beside lessons, they count for half."""
        own = (
            self._ordered(self._with_answers(self.read(VAL)))
            if self.has_own_validation
            else self.cut[HELD_OUT]
        )
        split = self._as_trained(own)
        return self._with_lessons(split, 1) if self.lessons else split

    @cached_property
    def test(self) -> Split:
        """What the result is measured on."""
        split = (
            self._shift.keep(self._ordered(self._tested), shifted=True) if self._resplits else self._tested
        )
        self._require_examples(split)
        return split if self.format.has_fixed_order else in_file_order(split)

    @cached_property
    def in_domain(self) -> Split:
        """Unseen images under the training's priors."""
        if not self.priors_change:
            raise AcmnError(f"there is a split {IN_DOMAIN} only under changing priors")
        unseen = self._ordered(self._tested) if self._resplits else self.cut[IN_DOMAIN]
        return replace(self._as_trained(unseen), name=IN_DOMAIN)

    @cached_property
    def lessons(self) -> Split | None:
        """The examples of `data.lessons`."""
        if not self.config.data.lessons:
            return None
        table = self._with_answers(identify(read_table(Path(self.config.data.lessons), self.config)))
        examples = [example._replace(types=LESSON) for example in table.examples]
        return self._ordered(replace(table, examples=examples, origin="lessons"))

    @cached_property
    def cut(self) -> dict[str, Split]:
        """The data's own training split, divided into sides."""
        data = self.config.data
        cut = {} if data.fold is None else self._fold(str(data.folds), data.fold)
        whole = cut.get(TRAIN, self.whole)
        groups = self._groups(whole)
        shuffled = [groups[index] for index in np.random.default_rng(0).permutation(len(groups))]
        wanted = {
            HELD_OUT: (not self.has_own_validation, self.format.held_out_share, MAX_HELD_OUT),
            IN_DOMAIN: (self.format.shifts_priors, self.format.held_out_share, MAX_TESTED),
            TEST: (not self.own_test, TEST_SHARE, MAX_TESTED),
        }
        for side, (is_needed, share, most) in wanted.items():
            if is_needed and side not in cut:
                count = min(most, max(1, round(share * len(groups))))
                taken, shuffled = self._take(side, count, whole, shuffled)
                cut[side] = _pictures_of(whole, taken, side)
        left = len(whole.examples) * len(shuffled) / len(groups)
        fraction = data.fraction or min(1, ENOUGH_QUESTIONS / left)
        kept = max(1, round(fraction * len(shuffled)))
        cut[TRAIN] = _pictures_of(whole, shuffled[:kept], TRAIN)
        cut[UNUSED] = _pictures_of(whole, shuffled[kept:], UNUSED)
        return cut

    def record(self) -> DataRecord:
        """What a run on these splits remembers."""
        read = self.read_all()
        sides = self.cut | {TRAIN: self.train, HELD_OUT: self.validation, TEST: self._tested}
        units = {side: distinct_units(split, self.kind) for side, split in sides.items() if split.examples}
        rows = sorted_rows([*read, self.lessons] if self.lessons else read)
        order = f"{hash_text(hash_rows(self.train).tobytes().hex()):016x}"
        return DataRecord(rows, units, self.parent, order)

    def left_out(self) -> dict[str, int]:
        """Everything that was read and is in none of the three splits, by cause."""
        return {**self.train.left_out, **self.validation.left_out, **self.test.left_out}

    def groundings(self, split: Split) -> dict[int, Grounding]:
        """Keyed by an example's row, for the examples whose nouns the data can place."""
        return self.format.ground(self.config, replace(split, name=split.origin))

    @cached_property
    def _tested(self) -> Split:
        return self.read(self.own_test) if self.own_test else self.cut[TEST]

    @cached_property
    def _shift(self) -> PriorShift:
        return PriorShift(self.whole, self.config.data.leak)

    def _ordered(self, split: Split) -> Split:
        return split if self.format.has_fixed_order else in_content_order(split)

    def _groups(self, split: Split) -> list[Group]:
        return group_pictures(split, self.kind)

    def _with_answers(self, split: Split) -> Split:
        answered = split.without(
            lambda example: example.answer is None, f"rows of {split.name} with no answer"
        )
        if not answered.examples:
            raise AcmnError(f"{split.locate(0)}: it has no answer to learn from, and nor has any other")
        return answered

    def _as_trained(self, split: Split) -> Split:
        if self._resplits:
            split = self._shift.keep(split, shifted=False)
        if self._banned_answers:
            what = f"rows of {split.name} with one of data.without_answers"
            split = split.without(
                lambda example: answer_key(str(example.answer)) in self._banned_answers, what
            )
        self._require_examples(split)
        return split

    @cached_property
    def _banned_answers(self) -> set[str]:
        listed = self.config.data.without_answers
        if not listed:
            return set()
        banned = {answer_key(answer) for answer in listed.split(",")}
        if absent := banned - {answer_key(str(example.answer)) for example in self.whole.examples}:
            raise AcmnError(
                f"data.without_answers cannot act: no row of {self.whole.source} has {min(absent)!r}"
            )
        return banned

    def _require_examples(self, split: Split) -> None:
        if not split.examples:
            raise AcmnError(f"{split.source} is too small: no example is left for the split {split.name}")

    def _with_lessons(self, split: Split, share: float) -> Split:
        assert self.lessons
        # A lesson overrules what the old data says of the same question and image.
        taught = {(self.lessons.keys[e.picture], e.text.casefold()) for e in self.lessons.examples}
        rest = split.where(lambda e: (split.keys[e.picture], e.text.casefold()) not in taught)
        copies = max(1, round(share * len(rest.examples) / len(self.lessons.examples)))
        return rest.joined([self.lessons] * copies)

    def _having(self, split: Split, groups: Sequence[Group], units: np.ndarray) -> list[bool]:
        """For each group, whether it holds one of these units."""
        if not len(units):
            return [False] * len(groups)
        hits = has_any(units_of(split, self.kind), units)
        pictures = {
            example.picture for example, hit in zip(split.examples, hits.tolist(), strict=True) if hit
        }
        return [not pictures.isdisjoint(group) for group in groups]

    @cached_property
    def _trained_elsewhere(self) -> np.ndarray:
        taught = distinct_units(self.lessons, self.kind) if self.lessons else NO_UNITS
        return np.union1d(self.parent.get(TRAIN, NO_UNITS), taught)

    @cached_property
    def _unfit_for_test(self) -> np.ndarray:
        chosen_on = distinct_units(self.read(VAL), self.kind) if self.has_own_validation else NO_UNITS
        return np.concatenate([self._trained_elsewhere, self.parent.get(HELD_OUT, NO_UNITS), chosen_on])

    def _take(
        self, side: str, count: int, split: Split, groups: list[Group]
    ) -> tuple[list[Group], list[Group]]:
        """About `count` groups for one side, and those that are left. The parent's own come first."""
        if count >= len(groups):
            raise AcmnError(f"{split.source} has too few distinct images, as some are held out")
        if side == HELD_OUT:
            unfit = np.union1d(self._trained_elsewhere, self.parent.get(TEST, NO_UNITS))
        else:
            unfit = self._unfit_for_test
        is_unfit = self._having(split, groups, unfit)
        was_here = self._having(split, groups, self.parent.get(side, NO_UNITS))
        fit = [index for index in range(len(groups)) if not is_unfit[index]]
        as_before = [index for index in fit if was_here[index]][: max(count, math.ceil(len(groups) / 2))]
        fresh = [index for index in fit if not was_here[index]]
        taken = set(as_before + fresh[: max(0, count - len(as_before))])
        if not taken and side != HELD_OUT:
            raise AcmnError(
                f"every image of {split.source} was trained on or chose a checkpoint, so none is left "
                "for the test; add other images, or give the data a test split of its own"
            )
        if not taken:  # Choosing on images that the parent has seen flatters no reported score.
            is_tested = self._having(split, groups, self.parent.get(TEST, NO_UNITS))
            taken = set(sorted(range(len(groups)), key=is_tested.__getitem__)[:count])
        left = [group for index, group in enumerate(groups) if index not in taken]
        return [groups[index] for index in taken], left

    def _fold(self, option: str, fold: int) -> dict[str, Split]:
        count = folds.count_folds(option)
        if fold >= count:
            raise AcmnError(f"data.fold is {fold}, but the folds are numbered from 0 to {count - 1}")
        if option.isdecimal():
            chosen = self._even_fold(count, fold)
        else:
            chosen = folds.given_fold(self.whole, Path(option), fold)
        unlisted = len(self.whole.examples) - sum(map(len, chosen.values()))
        whole = self.whole.counting("rows that the fold does not list", unlisted)
        return {side: whole.only_examples(sorted(own), side) for side, own in chosen.items()}

    def _even_fold(self, count: int, fold: int) -> dict[str, list[int]]:
        groups = self._groups(self.whole)
        group_of_picture = {picture: number for number, group in enumerate(groups) for picture in group}
        members: list[list[int]] = [[] for _ in groups]
        for index, example in enumerate(self.whole.examples):
            members[group_of_picture[example.picture]].append(index)
        is_unfit = self._having(self.whole, groups, self._unfit_for_test)
        fit = [own for own, unfit in zip(members, is_unfit, strict=True) if not unfit]
        chosen = folds.even_fold(self.whole, fit, count, fold)
        chosen[TRAIN] += [
            index for own, unfit in zip(members, is_unfit, strict=True) if unfit for index in own
        ]
        return chosen


def _pictures_of(split: Split, groups: Sequence[Group], name: str) -> Split:
    return split.only_pictures(sorted(picture for group in groups for picture in group), name)
