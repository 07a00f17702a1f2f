"""Pictures are known by their content: an image by its pixels, whatever its name or format."""

import hashlib
import json
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from acmn.data.example import PictureKey, Split
from acmn.data.io.feature_cache import cached_features
from acmn.data.io.images import map_over_images, read_image
from acmn.data.io.text_files import read_text
from acmn.data.pictures import Caption, Picture, Regions, is_json, is_text_file, open_regions
from acmn.errors import AcmnError
from acmn.utils.files import cache_dir, file_digest, read_json

MAX_NAMED = 100
# A file can change again within one tick of its clock, so a hash that is fresher than this is not trusted.
FINE_TICK_NS = 20_000_000
COARSE_TICK_NS = 2_000_000_000


class UnreadableImages(AcmnError):
    """Names all of them at once."""

    def __init__(self, faults: Sequence[str], total: int) -> None:
        """`faults` has a row and a cause for each of the `total` pictures that cannot be read."""
        self.faults = faults
        self.total = total
        message = "; ".join(faults[:MAX_NAMED])
        if len(faults) > MAX_NAMED:
            message += f"; and {len(faults) - MAX_NAMED:,} more"
        if len(faults) > 1:
            message = f"{len(faults):,} of {total:,} images cannot be read: {message}"
        if len(faults) < total:
            message += ". To leave such rows out of training or scoring, pass --data.skip_unreadable true"
        elif "No such file" in message:
            message += ". If the images are in another folder, name it with --data.images"
        super().__init__(message)


def identify(split: Split, needs_images: bool = True, skip_unreadable: bool = False) -> Split:
    """The split with its `keys`. Every picture that cannot be read is named in one error, or left out.

    Without `needs_images`, an image that is missing is known by its name.
    """
    if split.keys or not split.pictures:
        return split
    faults: dict[int, str] = {}
    contents: list[Picture] = []
    for index, picture in enumerate(split.pictures):
        try:
            contents.append(_contents_of(picture))
        except AcmnError as fault:
            faults[index] = str(fault)
            contents.append(None)
    images = [content.image if isinstance(content, Regions) else content for content in contents]
    files = [image for image in images if isinstance(image, Path)]
    hash_of_file = iter(_hash_files(files))

    keys = []
    for index, (content, image) in enumerate(zip(contents, images, strict=True)):
        key = next(hash_of_file) if isinstance(image, Path) else hash_in_memory(image)
        if isinstance(image, Path) and not key:
            key = hash_text(image.name)
            if needs_images:
                faults[index] = _fault_of(image)
        annotations = _hash_regions(content) if isinstance(content, Regions) else 0
        keys.append(PictureKey(key or annotations, annotations))

    identified = replace(split, keys=keys)
    if faults and (not skip_unreadable or len(faults) == len(keys)):
        raise UnreadableImages(_located(split, faults), len(keys))
    if not faults:
        return identified
    return identified.without(
        lambda e: e.picture in faults, f"rows of {split.name} whose image cannot be read"
    )


def hash_text(text: str) -> int:
    """64 bits."""
    return _hash_bytes(text.encode(errors="replace"))


def file_stamp(path: Path) -> str | None:
    """Changes whenever the file does: `cp -p` can restore its size and time, but not its change time."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    changed = max(status.st_ctime_ns, status.st_mtime_ns)
    tick = FINE_TICK_NS if changed % 10**9 else COARSE_TICK_NS
    fresh = time.time_ns() if abs(time.time_ns() - changed) < tick else ""
    name = hash_text(os.path.abspath(path))
    return (
        f"{name:x} {status.st_ino:x} {status.st_size:x} {status.st_mtime_ns:x} {status.st_ctime_ns:x}{fresh}"
    )


def cached_file_digest(path: Path) -> str:
    """A hash of a file's bytes. An unchanged file, which may be many GB, is not read again."""

    def compute(_: Sequence[int]) -> np.ndarray:
        return np.array([[int(file_digest(path), 16)]], np.uint64)

    known = cached_features([file_stamp(path)], compute, "bytes", cache_dir() / "hashes", "checking")
    return f"{int(known.first()[0]):016x}"


def _contents_of(picture: Picture) -> Picture:
    """What a JSON or text file holds."""
    if isinstance(picture, Path) and is_text_file(picture):
        return Caption(read_text(picture))
    if not is_json(picture):
        return picture
    record: Any = read_json(picture) if isinstance(picture, Path) else picture
    if isinstance(record, dict) and "boxes" in record:
        return open_regions(picture)
    return record if isinstance(record, dict) else {"objects": record}


def _hash_files(paths: Sequence[Path]) -> list[int]:
    """Zero for a file that cannot be read. An unchanged file is not opened again."""
    stamps = [file_stamp(path) for path in paths]
    present = [index for index, stamp in enumerate(stamps) if stamp]
    hashes = [0] * len(paths)
    if not present:
        return hashes

    def compute(some: Sequence[int]) -> np.ndarray:
        files = [paths[present[index]] for index in some]
        return np.array(map_over_images(_hash_file, files), np.uint64)[:, None]

    known = cached_features(
        [stamps[i] for i in present], compute, "pixels", cache_dir() / "hashes", "checking"
    )
    for index, own in zip(present, known.first().tolist(), strict=True):
        hashes[index] = own or _hash_file(paths[index])  # The cause of an earlier failure may have passed.
    return hashes


def _hash_file(path: Path) -> int:
    try:
        return _hash_pixels(np.asarray(read_image(path)))
    except AcmnError:
        return 0


def _fault_of(path: Path) -> str:
    try:
        read_image(path)
    except AcmnError as fault:
        return str(fault)
    return f"{path} changed while it was being read"


def hash_in_memory(picture: Picture) -> int:
    """Of a picture that is neither a file nor boxes."""
    if picture is None:
        return 0
    if isinstance(picture, Caption):
        return hash_text(" ".join(picture.text.casefold().split()))
    if isinstance(picture, dict):
        return hash_text(json.dumps(picture.get("objects", picture), sort_keys=True, default=str))
    assert not isinstance(picture, Regions | Path)
    is_rgb = isinstance(picture, np.ndarray) and picture.dtype == np.uint8 and picture.shape[2:] == (3,)
    return _hash_pixels(np.asarray(picture if is_rgb else read_image(picture)))


def _hash_regions(regions: Regions) -> int:
    return _hash_bytes(regions.boxes.round(5).tobytes(), "\n".join(regions.labels).encode(errors="replace"))


def _hash_pixels(pixels: np.ndarray) -> int:
    return _hash_bytes(str(pixels.shape).encode(), np.ascontiguousarray(pixels).data)


def _hash_bytes(*parts: bytes | memoryview) -> int:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part)
    return int.from_bytes(hashed.digest()[:8])


def _located(split: Split, faults: dict[int, str]) -> list[str]:
    first_example: dict[int, int] = {}
    for index, example in enumerate(split.examples):
        first_example.setdefault(example.picture, index)
    located = []
    for picture, fault in sorted(faults.items()):
        where = split.locate(first_example[picture]) if picture in first_example else ""
        located.append(f"{where}: {fault}" if where else fault)
    return located
