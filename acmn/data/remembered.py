"""The splits of data as a trained run finds it now. Each image is on the side that it was on in training."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.groups import has_any, in_file_order, units_of
from acmn.data.kinds import DataKind
from acmn.data.record import HELD_OUT, IN_DOMAIN, NO_UNITS, TEST, TRAIN, UNUSED, DataRecord, sorted_rows
from acmn.data.splits import DataSplits
from acmn.errors import AcmnError

ALL = "all"
UNSEEN = "unseen"
NEW = "new"
NEW_ROWS = "rows that were not in the data when the run was trained, which --split unseen includes"
SEEN_ROWS = "rows whose image the run trained on or chose its checkpoint on, which --split all includes"


class RememberedSplits(DataSplits):
    """Sorting, adding or renaming rows moves nothing across."""

    def __init__(self, config: Config, record: DataRecord) -> None:
        super().__init__(config, record.parent)
        self.remembered = record

    @cached_property
    def cut(self) -> dict[str, Split]:
        """With one more side, NEW, for what the run has never met."""
        units = units_of(self.whole, self.kind)
        remaining = np.ones(len(units), bool)
        cut = {}
        for side in (TRAIN, HELD_OUT, IN_DOMAIN, TEST, UNUSED):
            is_here = remaining & has_any(units, self.remembered.sides.get(side, NO_UNITS))
            cut[side] = self.whole.only_examples(np.flatnonzero(is_here).tolist(), side)
            remaining &= ~is_here
        cut[NEW] = self.whole.only_examples(np.flatnonzero(remaining).tolist(), NEW)
        data = self.config.data
        # Given folds can put one image on two sides, so their ids decide.
        if data.fold is not None and not str(data.folds).isdecimal() and self._is_own_data(cut):
            cut |= self._fold(str(data.folds), data.fold)
        return cut

    @property
    def has_training_data(self) -> bool:
        if TRAIN not in self.labelled or not self.cut[TRAIN].examples:
            return False
        return self.has_own_validation or bool(self.cut[HELD_OUT].examples)

    def named(self, name: str | None) -> Split:
        """By default what training reported, or of other data all that the run has not seen."""
        if name == ALL:
            return self._everything()
        if name == UNSEEN:
            return self._unseen()
        if name in (TRAIN, HELD_OUT, IN_DOMAIN) and TRAIN in self.labelled:
            return self._training_side(name)
        if name is not None and not self._is_reported(name):
            return self.read(name)
        if self.own_test:
            return self.test if self._can_shift() else self.read(self.own_test)
        if TRAIN not in self.labelled:
            return self._everything()
        if self.cut[TEST].examples and (name == TEST or self._is_own_data(self.cut)):
            self.test = self.test.counting(NEW_ROWS, len(self.cut[NEW].examples))
            return self.test
        return self._unseen()

    def changes_if_unknown(self, split: Split) -> str | None:
        """How the data differs, if the run knows none of the split's images."""
        known = np.concatenate([NO_UNITS, *self.remembered.sides.values()])
        if not len(known) or has_any(units_of(split, self.kind), known).any():
            return None
        found = replace(self.remembered, rows=sorted_rows(self.read_all()))
        return "; ".join(found.changes_since(self.remembered))

    def is_test(self, split: Split) -> bool:
        """Without reading the test split, which other data may lack."""
        return split is vars(self).get("test")

    def _is_reported(self, name: str) -> bool:
        is_unlabelled = name not in self.labelled and name in self.format.names(self.config)
        return name == (self.own_test or TEST) and not is_unlabelled

    def _can_shift(self) -> bool:
        return not self._resplits or TRAIN in self.labelled

    def _is_own_data(self, cut: dict[str, Split]) -> bool:
        return 2 * len(cut[NEW].examples) <= len(self.whole.examples)

    def _training_side(self, name: str) -> Split:
        if name == TRAIN and not self.cut[TRAIN].examples:
            return self.read(TRAIN)  # Other data, whose own training split is meant.
        if name == HELD_OUT and not (self.has_own_validation or self.cut[HELD_OUT].examples):
            raise AcmnError(
                f"{self.whole.source} has none of the images that the run chose its checkpoint on"
            )
        split = self.train if name == TRAIN else self.validation if name == HELD_OUT else self.in_domain
        return split if self.format.has_fixed_order else in_file_order(split)

    def _everything(self) -> Split:
        return replace(self.read(self.format.split_of_all), name=ALL)

    def _unseen(self) -> Split:
        """If the run has seen all of it, all of it is scored, and the result says so."""
        split = self._everything()
        is_seen = np.logical_or.reduce(list(seen_by(self.remembered, split, self.kind).values()))
        if is_seen.all() or not is_seen.any():
            return split
        unseen = split.only_examples(np.flatnonzero(~is_seen).tolist(), UNSEEN)
        return unseen.counting(SEEN_ROWS, int(is_seen.sum()))


def seen_by(record: DataRecord, split: Split, kind: DataKind) -> dict[str, np.ndarray]:
    """For each way in which a run can have met an example's image: examples, whether it did."""
    units = units_of(split, kind)
    parents = np.union1d(record.parent.get(TRAIN, NO_UNITS), record.parent.get(HELD_OUT, NO_UNITS))
    trained_on = has_any(units, record.sides.get(TRAIN, NO_UNITS))
    chose_on = has_any(units, record.sides.get(HELD_OUT, NO_UNITS)) & ~trained_on
    parent_saw = has_any(units, parents) & ~trained_on & ~chose_on
    return {"trained_on": trained_on, "chose_on": chose_on, "parent_trained_or_chose_on": parent_saw}
