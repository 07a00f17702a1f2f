"""What a run remembers of its data: every row by content, and the side that each image was on."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from acmn.data.answers import answer_key
from acmn.data.example import Split
from acmn.data.identity import hash_text
from acmn.errors import read_errors
from acmn.utils.files import atomic_write

# The sides that an image can be on. A run's `parent` has the first three, which include its own parent's.
TRAIN = "train"
HELD_OUT = "held-out"
TEST = "test"
IN_DOMAIN = "in-domain"
UNUSED = "unused"

Sides = Mapping[str, np.ndarray]  # each side's hashes, as `distinct_units` gives them
NO_UNITS = np.zeros(0, np.uint64)


@dataclass(frozen=True)
class DataRecord:
    """Hashes alone, so a run folder gives away none of its data."""

    rows: np.ndarray  # rows 3: hashes of each row's picture, text and label, sorted
    sides: Sides
    parent: Sides = field(default_factory=dict)  # those of the run that `--init` named
    training_order: str = ""
    files: Mapping[str, str] = field(default_factory=dict)  # by option, the hash of any other file it read

    @property
    def digest(self) -> str:
        """The data's identity, whatever the order of its rows."""
        return f"{hash_text(self.rows.tobytes().hex()):016x}"

    def for_child(self) -> Sides:
        """What a run that starts from this one must know."""
        return {
            side: np.union1d(self.sides.get(side, NO_UNITS), self.parent.get(side, NO_UNITS))
            for side in (TRAIN, HELD_OUT, TEST)
        }

    def changes_since(self, stored: "DataRecord") -> list[str]:
        """How this differs from what a run stored, in words. The order of the rows is no change."""
        changes = [] if np.array_equal(self.rows, stored.rows) else _row_changes(stored.rows, self.rows)
        if not changes and any(
            not np.array_equal(units, stored.sides.get(s, NO_UNITS)) for s, units in self.sides.items()
        ):
            changes.append("rows have moved from one split to another")
        for option, own in self.files.items():
            if stored.files.get(option, own) != own:
                changes.append(f"what {option} names is not what it was")
        return changes

    def save(self, path: Path) -> None:
        """As safetensors, whose loading runs no code."""
        notes = json.dumps({"training_order": self.training_order, "files": dict(self.files)})
        arrays = {"rows": self.rows, "notes": np.frombuffer(notes.encode(), np.uint8)}
        arrays |= {f"own/{side}": units for side, units in self.sides.items()}
        arrays |= {f"parent/{side}": units for side, units in self.parent.items()}
        with atomic_write(path) as draft:
            draft.write_bytes(safetensors.numpy.save(arrays))

    @classmethod
    def load(cls, path: Path) -> "DataRecord":
        """What `save` wrote."""
        with read_errors(path, SafetensorError, TypeError):
            arrays = safetensors.numpy.load(path.read_bytes())

            def under(prefix: str) -> Sides:
                return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}

            return cls(
                arrays["rows"], under("own/"), under("parent/"), **json.loads(arrays["notes"].tobytes())
            )


def hash_rows(split: Split) -> np.ndarray:
    """examples 3: each one's picture, its text, and its label with its types and the split that it is in."""

    def hash_label(label: tuple[str | None, tuple[str, ...], tuple[str, ...]]) -> int:
        answer, references, types = label
        answers = sorted(map(answer_key, references or [answer or ""]))
        return hash_text(repr((answers, list(map(answer_key, types)), split.origin)))

    pictures = np.array([key.image ^ (key.annotations >> 1) for key in split.keys], np.uint64)
    columns = [
        pictures[[example.picture for example in split.examples]],
        _hash_each([e.text for e in split.examples], lambda text: hash_text(" ".join(text.split()))),
        _hash_each([(e.answer, e.references, e.types) for e in split.examples], hash_label),
    ]
    return np.stack(columns, 1).astype(np.uint32)


def sorted_rows(splits: Iterable[Split]) -> np.ndarray:
    """The rows of all these, in an order that depends on their content alone."""
    rows = np.concatenate([hash_rows(split) for split in splits])
    return rows[np.lexsort(rows.T[::-1])]


def _hash_each(values: Sequence[Hashable], hash_one: Callable[..., int]) -> np.ndarray:
    hashes = {value: hash_one(value) for value in set(values)}
    return np.fromiter(map(hashes.__getitem__, values), np.uint64, len(values))


def _row_changes(stored: np.ndarray, found: np.ndarray) -> list[str]:
    """A row that went and one that came count as one change if they differ in one column."""
    before = Counter(map(tuple, stored.tolist()))
    after = Counter(map(tuple, found.tolist()))
    gone = list((before - after).elements())
    come = list((after - before).elements())
    counts = {}
    for column, what in ((2, "another label, type or split"), (1, "another text"), (0, "another image")):
        unmatched: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
        for row in gone:
            unmatched.setdefault(row[:column] + row[column + 1 :], []).append(row)
        still_new = []
        for row in come:
            if partners := unmatched.get(row[:column] + row[column + 1 :]):
                partners.pop()
            else:
                still_new.append(row)
        counts[f"with {what}"] = len(come) - len(still_new)
        come = still_new
        gone = [row for rows in unmatched.values() for row in rows]
    counts |= {"added": len(come), "removed": len(gone)}
    return [f"{count:,} {'row' if count == 1 else 'rows'} {what}" for what, count in counts.items() if count]
