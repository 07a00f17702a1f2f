"""A memory-mapped store of features. Each item is computed once, whichever split or run asks for it."""

import json
import os
import shutil
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock
from tqdm import tqdm

from acmn.errors import AcmnError, write_errors
from acmn.utils.files import digest

CHUNK = 32
SECONDS_BETWEEN_SAVES = 2.0
# From some items' positions to an array for each. The arrays may differ in their first axis.
Compute = Callable[[Sequence[int]], Iterable[np.ndarray]]


@dataclass(frozen=True)
class RaggedArray:
    """Reads like an array of items, each a run of rows. Shorter items are padded with zeros."""

    data: np.ndarray  # rows ...
    starts: np.ndarray  # items
    counts: np.ndarray  # items
    item_shape: tuple[int, ...] = ()  # folds an item's rows, as into a grid

    @classmethod
    def of(cls, items: Iterable[np.ndarray]) -> "RaggedArray":
        """From arrays in memory."""
        items = list(items)
        counts = np.array([len(item) for item in items])
        return cls(np.concatenate(items), np.cumsum(counts) - counts, counts)

    @property
    def shape(self) -> tuple[int, ...]:
        """As if every item were padded to the longest."""
        return len(self), *(self.item_shape or (int(self.counts.max()),)), *self.data.shape[1:]

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, items: Any) -> np.ndarray:
        starts = self.starts[items]
        counts = self.counts[items]
        steps = np.arange(counts.max())
        inside = steps < counts[..., None]
        rows = np.asarray(self.data)[starts[..., None] + steps * inside]
        rows[~inside] = 0
        return rows.reshape(*starts.shape, *(self.item_shape or (-1,)), *self.data.shape[1:])

    def first(self) -> np.ndarray:
        """Each item's first row."""
        return np.asarray(self.data)[self.starts]

    def rest(self, item_shape: tuple[int, ...] = ()) -> "RaggedArray":
        """Each item without its first row."""
        return replace(self, starts=self.starts + 1, counts=self.counts - 1, item_shape=item_shape)

    def take(self, items: np.ndarray) -> "RaggedArray":
        """These items, in this order, without copying them."""
        return replace(self, starts=self.starts[items], counts=self.counts[items])


@dataclass(frozen=True)
class JoinedArrays:
    """Arrays with the same items and rows, read as one with all of their channels."""

    arrays: Sequence[RaggedArray]

    @property
    def shape(self) -> tuple[int, ...]:
        """As if every item were padded to the longest."""
        return *self.arrays[0].shape[:-1], sum(array.shape[-1] for array in self.arrays)

    def __getitem__(self, items: Any) -> np.ndarray:
        return np.concatenate([array[items] for array in self.arrays], -1)


def compute_all(count: int, compute: Compute) -> RaggedArray:
    """In memory, with no cache."""
    return RaggedArray.of(item for chunk in _chunks(range(count)) for item in compute(chunk))


def cached_features(
    keys: Sequence[object], compute: Compute, identity: str, cache: Path | None, label: str
) -> RaggedArray:
    """The items that `keys` stand for, computing those that the store named `identity` lacks."""
    if cache is None:
        return compute_all(len(keys), compute)
    cache.mkdir(parents=True, exist_ok=True)
    names = [key if isinstance(key, str) else digest(key) for key in keys]
    path = cache / f"{digest(identity)}.rows"
    with write_errors(path), FileLock(path.with_suffix(".lock")), path.open("a+b") as data:
        store = _Store(data, path.with_suffix(".index"), set(names))
        missing = list({name: i for i, name in enumerate(names) if name not in store.places}.values())
        with tqdm(desc=label, total=len(missing), delay=1, disable=None if missing else True) as bar:
            for chunk in _chunks(missing):
                items = list(compute(chunk))
                if chunk[0] == missing[0]:
                    _check_room(cache, sum(item.nbytes for item in items) * len(missing) / len(items))
                store.add([names[index] for index in chunk], items)
                bar.update(len(chunk))
        store.commit()
        starts, counts = np.array([store.places[name] for name in names]).T
        mapped = np.memmap(path, store.dtype, "r", shape=((starts + counts).max(), *store.row))
    return RaggedArray(mapped, starts, counts)


class _Store:
    """Both files only grow. A line of the index describes a block of the data, once that is on the disk."""

    def __init__(self, data: BinaryIO, index: Path, wanted: set[str]) -> None:
        self.places: dict[str, tuple[int, int]] = {}  # each item's first row, and its number of rows
        self._data = data
        self._index = index
        self._pending: list[str] = []
        self._saved_at = time.monotonic()
        for line in index.read_bytes().splitlines() if index.exists() else ():
            # What is damaged is left out, and so computed again.
            with suppress(ValueError, LookupError, TypeError, OSError):
                signature, _, text = line.partition(b" ")
                block = json.loads(text)
                if int(signature) == zlib.crc32(text) and not wanted.isdisjoint(block["counts"]):
                    data.seek(block["offset"])
                    if zlib.crc32(data.read(block["bytes"])) == block["crc"]:
                        self._enter(block)

    def add(self, names: Sequence[str], items: Sequence[np.ndarray]) -> None:
        rows = np.concatenate(items)
        content = rows.tobytes()
        end = self._data.seek(0, os.SEEK_END)
        offset = end + self._data.write(bytes(-end % rows[0].nbytes))  # A kill can leave half a row.
        self._data.write(content)
        block = {
            "offset": offset,
            "bytes": len(content),
            "crc": zlib.crc32(content),
            "dtype": rows.dtype.name,
            "row": rows.shape[1:],
            "counts": dict(zip(names, map(len, items), strict=True)),
        }
        self._enter(block)
        self._pending.append(json.dumps(block))
        if time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES:
            self.commit()

    def commit(self) -> None:
        if self._pending:
            self._data.flush()
            os.fsync(self._data.fileno())
            with self._index.open("a") as index:
                index.writelines(f"\n{zlib.crc32(text.encode())} {text}" for text in self._pending)
        self._pending = []
        self._saved_at = time.monotonic()

    def _enter(self, block: dict[str, Any]) -> None:
        self.dtype = np.dtype(block["dtype"])
        self.row = tuple(block["row"])
        start = block["offset"] // (self.dtype.itemsize * int(np.prod(self.row)))
        for name, count in block["counts"].items():
            self.places[name] = (start, count)
            start += count


def _chunks(positions: Sequence[int]) -> Iterator[Sequence[int]]:
    return (positions[start : start + CHUNK] for start in range(0, len(positions), CHUNK))


def _check_room(cache: Path, needed: float) -> None:
    free = shutil.disk_usage(cache).free
    if needed > free:
        raise AcmnError(
            f"the feature cache needs {needed / 1e9:.1f} GB and {cache} has {free / 1e9:.1f} GB free; "
            "set ACMN_CACHE to a folder on a larger disk"
        )
