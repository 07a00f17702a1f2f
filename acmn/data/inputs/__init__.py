"""Image inputs: each turns pictures into the array that an image encoder reads."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from torch import Tensor

from acmn.data.example import Split
from acmn.data.pictures import Picture, Regions, open_image
from acmn.data.store import Compute, Rows, compute_all, remember
from acmn.errors import AcmnError, reading

Loaded = TypeVar("Loaded")


class ImageInput:
    #: What the array depends on besides the pictures. A run refuses an input with another identity.
    identity: str

    def __init__(self) -> None:
        #: What `fit` learnt, which a run stores.
        self.state: dict[str, Tensor] = {}

    def fit(self, split: Split, cache: Path) -> None:
        """Learn from the training pictures whatever the input needs to."""

    def encode(self, split: Split, cache: Path | None = None) -> Rows:
        raise NotImplementedError

    def depict(self, picture: Picture, encoded: np.ndarray) -> Picture:
        """What to draw the attention over."""
        return picture

    def save_sample(self, picture: Picture, folder: Path) -> Path:
        """Write a picture in the form that `ask` takes."""
        open_image(picture).save(folder / "sample.png")
        return folder / "sample.png"


def load_picture(split: Split, index: int, load: Callable[[Picture], Loaded]) -> Loaded:
    try:
        return load(split.pictures[index])
    except AcmnError as fault:
        if not split.source:
            raise
        raise AcmnError(f"{split.locate_picture(index)}: {fault}") from None


def load_each(split: Split, load: Callable[[Picture], np.ndarray]) -> Rows:
    """For an input that is cheaper to make than to cache."""
    return Rows.of(load_picture(split, index, load) for index in range(len(split.pictures)))


def extract(split: Split, compute: Compute, identity: str, cache: Path | None) -> Rows:
    """Run `compute` over the split's pictures. Pictures that are files are cached, if there is a `cache`."""
    keys = fingerprints(split) if cache else [None]
    if None in keys:
        return compute_all(len(split.pictures), compute)
    return remember(keys, compute, identity, cache, f"{split.name} images")


def fingerprints(split: Split) -> list[object]:
    """None for a picture in memory. This also finds a missing file before any time is spent."""
    return [load_picture(split, index, fingerprint) for index in range(len(split.pictures))]


def fingerprint(picture: Picture) -> object:
    if picture is None:
        return "blank"
    if isinstance(picture, Regions):
        image = fingerprint(picture.image)
        return image and [image, picture.boxes.tolist()]
    if not isinstance(picture, Path):
        return None
    with reading(picture):
        status = picture.stat()
    return os.path.realpath(picture), status.st_size, status.st_mtime_ns
