"""The three image inputs: pixels, a frozen backbone's features, and scene annotations."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from torch import Tensor

from acmn.data.example import Picture, Split
from acmn.errors import AcmnError

Loaded = TypeVar("Loaded")


class ImageInput:
    """Turns pictures into the array that an image encoder reads, with one row for each."""

    #: What the array depends on besides the pictures. A run refuses an input with another identity.
    identity: str
    sample_suffix = ".png"

    def __init__(self) -> None:
        #: What `fit` learnt, which a run stores.
        self.state: dict[str, Tensor] = {}

    def fit(self, split: Split, cache: Path) -> None:
        """Learn from the training pictures whatever the input needs to."""

    def encode(self, split: Split, cache: Path | None = None) -> np.ndarray:
        raise NotImplementedError

    def save_sample(self, picture: Picture, path: Path) -> None:
        """Write a picture in the form that `ask` takes."""
        raise NotImplementedError


def load_picture(split: Split, index: int, load: Callable[[Picture], Loaded]) -> Loaded:
    try:
        return load(split.pictures[index])
    except AcmnError as fault:
        if not split.source:
            raise
        raise AcmnError(f"{split.locate_picture(index)}: {fault}") from None
