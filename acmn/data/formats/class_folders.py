"""Images with a class and no text, as a folder for each class."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from acmn.config import Config
from acmn.data.cleaning import NO_WORDS
from acmn.data.example import Example, Split
from acmn.data.formats.base import ALL_THREE, Format
from acmn.data.kinds import CLASSES
from acmn.data.pictures import Picture
from acmn.errors import AcmnError

# mini-ImageNet's shares, for classes that come undivided.
SHARES = {"train": (0, 0.64), "val": (0.64, 0.8), "test": (0.8, 1)}


def read(config: Config, name: str) -> Split:
    """The classes in root/train, root/val and root/test, or else a share of those in the root."""
    root = config.data.located()
    if (root / "train").is_dir():
        return split_of_classes(name, root / name, _images_by_class(root / name))
    classes = list(_images_by_class(root / "images" if (root / "images").is_dir() else root).items())
    start, stop = (round(share * len(classes)) for share in SHARES.get(name, (0, 0)))
    order = np.random.default_rng(0).permutation(len(classes))
    return split_of_classes(name, root, dict(classes[index] for index in sorted(order[start:stop])))


def read_support(folder: Path) -> Split:
    """All the classes of one folder."""
    return split_of_classes(folder.name, folder, _images_by_class(folder))


def split_of_classes(name: str, source: Path, classes: Mapping[str, Sequence[Picture]]) -> Split:
    """An example for each image, whose answer is its class."""
    if len(classes) < 2:
        raise AcmnError(f"{source} has {len(classes)} folders of images for {name}, and 2 or more are needed")
    labels = [label for label, own in classes.items() for _ in own]
    pictures = [picture for own in classes.values() for picture in own]
    examples = [Example(str(row), row, NO_WORDS, label, row=row) for row, label in enumerate(labels)]
    return Split(name, str(source), examples, pictures, unit="image")


def _images_by_class(root: Path) -> dict[str, list[Path]]:
    classes = defaultdict(list)
    suffixes = Image.registered_extensions()
    for file in sorted(root.glob("[!.]*/[!.]*")):
        if file.suffix.lower() in suffixes:
            classes[file.parent.name].append(file)
    return classes


FORMAT = Format(read, lambda config: ALL_THREE, gives=(CLASSES,), detect=Path.is_dir)
