"""A memory-mapped array with a row for each image, filled once and resumed if interrupted."""

import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock
from tqdm import tqdm

from acmn.data.example import Picture, Split
from acmn.data.inputs import load_picture
from acmn.errors import AcmnError, reading
from acmn.files import digest, write_text

CHUNK = 32
SECONDS_BETWEEN_SAVES = 2.0
Compute = Callable[[Sequence[int]], np.ndarray]


def extract(split: Split, compute: Compute, identity: str, cache: Path | None) -> np.ndarray:
    """Run `compute` over the split's pictures. Pictures that are files are cached, if there is a `cache`."""
    count = len(split.pictures)
    if cache is None or not all(isinstance(picture, Path) for picture in split.pictures):
        return np.concatenate([compute(_chunk(start, count)) for start in range(0, count, CHUNK)])

    cache.mkdir(parents=True, exist_ok=True)
    path = cache / f"{digest([identity, fingerprints(split)])}.npy"
    progress = path.with_suffix(".done")
    with FileLock(path.with_suffix(".lock")):
        try:
            # Read-only first: opened for writing, a cut-off file would be padded with zeros.
            done, rows = int(progress.read_text()), np.load(path, mmap_mode="r")
            if done == count:
                return rows
            rows = np.load(path, mmap_mode="r+")
        except (OSError, ValueError, EOFError):
            progress.unlink(missing_ok=True)
            done, rows = 0, _allocate(path, count, compute(range(1))[0])
        saved_at = time.monotonic()
        with tqdm(desc=f"{split.name} images", initial=done, total=count, disable=None) as bar:
            for start in range(done, count, CHUNK):
                chunk = _chunk(start, count)
                rows[start : chunk.stop] = compute(chunk)
                bar.update(len(chunk))
                if chunk.stop == count or time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                    rows.flush()
                    write_text(progress, str(chunk.stop))
                    saved_at = time.monotonic()
    return np.load(path, mmap_mode="r")


def fingerprints(split: Split) -> list[tuple[str, int, int]]:
    """Also finds a missing file before any time is spent."""
    return [load_picture(split, index, _fingerprint) for index in range(len(split.pictures))]


def _fingerprint(picture: Picture) -> tuple[str, int, int]:
    assert isinstance(picture, Path)
    with reading(picture):
        status = picture.stat()
    return str(picture.absolute()), status.st_size, status.st_mtime_ns


def _chunk(start: int, count: int) -> range:
    return range(start, min(start + CHUNK, count))


def _allocate(path: Path, count: int, row: np.ndarray) -> np.memmap:
    path.unlink(missing_ok=True)
    needed, free = count * row.nbytes, shutil.disk_usage(path.parent).free
    if needed > free:
        raise AcmnError(
            f"the image cache needs {needed / 1e9:.1f} GB and {path.parent} has {free / 1e9:.1f} GB free; "
            "set ACMN_CACHE to a folder on a larger disk"
        )
    return np.lib.format.open_memmap(path, "w+", row.dtype, (count, *row.shape))
