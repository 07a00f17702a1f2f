"""Images with a class and no text: Omniglot (Lake et al. 2015), or any folder of class folders."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from PIL import Image

from acmn.config import Config
from acmn.data.cleaning import NO_WORDS
from acmn.data.example import Example, Split
from acmn.data.pictures import Picture
from acmn.data.texts import read_lines
from acmn.errors import AcmnError, reading
from acmn.files import find

ARCHIVES = ("images_background", "images_evaluation")
SIDE = 32
TURNS = ("rot000", "rot090", "rot180", "rot270")
# mini-ImageNet's shares, for classes that come undivided.
SHARES = {"train": (0, 0.64), "val": (0.64, 0.8), "test": (0.8, 1)}
VALIDATION_SHARE = 0.1


def holds_omniglot(path: Path) -> bool:
    return any(find(path, name + suffix) for name in ARCHIVES for suffix in ("", ".zip"))


def read_omniglot(config: Config, name: str) -> Split:
    """Each character is four classes, one for each quarter turn."""
    root, size = config.data.located(), (config.image.width or SIDE, config.image.height or SIDE)
    with ExitStack() as stack:
        background, evaluation = (_characters(root, archive, stack) for archive in ARCHIVES)
        drawings, listed = background | evaluation, root / "splits" / "vinyals" / f"{name}.txt"
        if listed.exists():
            names = [line.strip() for line in read_lines(listed) if line.strip()]
        else:
            characters, held = list(background), round(VALIDATION_SHARE * len(background))
            own = {"train": characters[held:], "val": characters[:held], "test": list(evaluation)}
            names = [f"{character}/{turn}" for character in own.get(name, ()) for turn in TURNS]
        upright, classes = dict[str, list[np.ndarray]](), {}
        for row, label in enumerate(names, 1):
            character, _, turn = label.rpartition("/")
            if character not in drawings or turn not in TURNS:
                raise AcmnError(f"{listed}, row {row}: {root} has no class {label}")
            if character not in upright:
                upright[character] = [_drawing(file, size) for file in drawings[character]]
            classes[label] = [np.rot90(drawing, TURNS.index(turn)) for drawing in upright[character]]
    return _split(name, root, classes)


def _characters(root: Path, archive: str, stack: ExitStack) -> dict[str, list[Path | zipfile.Path]]:
    files: list[Path | zipfile.Path]
    if folder := find(root, archive):
        files = list(folder.rglob("*.png"))
    else:
        path = find(root, f"{archive}.zip") or root / f"{archive}.zip"
        with reading(path, zipfile.BadZipFile):
            top = zipfile.Path(stack.enter_context(zipfile.ZipFile(path)))
        files = [top / member for member in top.root.namelist() if member.endswith(".png")]
    characters = defaultdict(list)
    for file in sorted(files, key=str):
        if not file.name.startswith("."):
            characters["/".join(Path(str(file)).parts[-3:-1])].append(file)
    return characters


def _drawing(file: Path | zipfile.Path, size: tuple[int, int]) -> np.ndarray:
    with reading(file, zipfile.BadZipFile, SyntaxError):
        grey = np.asarray(Image.open(io.BytesIO(file.read_bytes())).convert("L").resize(size))
    return np.broadcast_to(grey[..., None], (*grey.shape, 3))


def read_folders(config: Config, name: str) -> Split:
    """The classes in root/train, root/val and root/test, or else a share of those in the root."""
    root = config.data.located()
    if (root / "train").is_dir():
        return _split(name, root / name, class_folders(root / name))
    classes = list(class_folders(root / "images" if (root / "images").is_dir() else root).items())
    start, stop = (round(share * len(classes)) for share in SHARES.get(name, (0, 0)))
    order = np.random.default_rng(0).permutation(len(classes))
    return _split(name, root, dict(classes[index] for index in sorted(order[start:stop])))


def read_support(folder: Path) -> Split:
    return _split(folder.name, folder, class_folders(folder))


def class_folders(root: Path) -> dict[str, list[Path]]:
    classes, suffixes = defaultdict(list), Image.registered_extensions()
    for file in sorted(root.glob("[!.]*/[!.]*")):
        if file.suffix.lower() in suffixes:
            classes[file.parent.name].append(file)
    return classes


def _split(name: str, source: Path, classes: Mapping[str, Sequence[Picture]]) -> Split:
    if len(classes) < 2:
        raise AcmnError(f"{source} has {len(classes)} folders of images for {name}, and 2 or more are needed")
    labels = [label for label, pictures in classes.items() for _ in pictures]
    examples = [Example(str(row), row, NO_WORDS, label, row=row) for row, label in enumerate(labels)]
    return Split(name, str(source), examples, [p for pictures in classes.values() for p in pictures], "image")
