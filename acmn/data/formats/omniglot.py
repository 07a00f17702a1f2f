"""Omniglot (Lake et al. 2015), as folders or as the released zips."""

import io
import zipfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from PIL import Image

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.formats.base import ALL_THREE, Format
from acmn.data.formats.class_folders import split_of_classes
from acmn.data.io.text_files import read_lines
from acmn.data.kinds import CLASSES
from acmn.errors import AcmnError, read_errors
from acmn.utils.files import find

BACKGROUND = "images_background"
EVALUATION = "images_evaluation"
SIDE = 32
TURNS = ("rot000", "rot090", "rot180", "rot270")
VALIDATION_SHARE = 0.1

File = Path | zipfile.Path


def detect(path: Path) -> bool:
    """Either of its two archives, packed or not."""
    return any(find(path, name + suffix) for name in (BACKGROUND, EVALUATION) for suffix in ("", ".zip"))


def read(config: Config, name: str) -> Split:
    """Each character is four classes, one for each quarter turn."""
    root = config.data.located()
    size = (config.image.width or SIDE, config.image.height or SIDE)
    listed = root / "splits" / "vinyals" / f"{name}.txt"
    with ExitStack() as stack:
        background = _characters(root, BACKGROUND, stack)
        evaluation = _characters(root, EVALUATION, stack)
        drawings = background | evaluation
        if listed.exists():
            labels = [line.strip() for line in read_lines(listed) if line.strip()]
        else:
            characters = list(background)
            held = round(VALIDATION_SHARE * len(characters))
            own = {"train": characters[held:], "val": characters[:held], "test": list(evaluation)}
            labels = [f"{character}/{turn}" for character in own.get(name, ()) for turn in TURNS]
        upright: dict[str, list[np.ndarray]] = {}
        classes = {}
        for row, label in enumerate(labels, 1):
            character, _, turn = label.rpartition("/")
            if character not in drawings or turn not in TURNS:
                raise AcmnError(f"{listed}, row {row}: {root} has no class {label}")
            if character not in upright:
                upright[character] = [_drawing(file, size) for file in drawings[character]]
            classes[label] = [np.rot90(drawing, TURNS.index(turn)) for drawing in upright[character]]
    return split_of_classes(name, root, classes)


def _characters(root: Path, archive: str, stack: ExitStack) -> dict[str, list[File]]:
    files: list[File]
    if folder := find(root, archive):
        files = list(folder.rglob("*.png"))
    else:
        path = find(root, f"{archive}.zip") or root / f"{archive}.zip"
        with read_errors(path, zipfile.BadZipFile):
            top = zipfile.Path(stack.enter_context(zipfile.ZipFile(path)))
        files = [top / member for member in top.root.namelist() if member.endswith(".png")]
    characters = defaultdict(list)
    for file in sorted(files, key=str):
        if not file.name.startswith("."):
            characters["/".join(Path(str(file)).parts[-3:-1])].append(file)
    return characters


def _drawing(file: File, size: tuple[int, int]) -> np.ndarray:
    with read_errors(file, zipfile.BadZipFile, SyntaxError):
        grey = np.asarray(Image.open(io.BytesIO(file.read_bytes())).convert("L").resize(size))
    return np.broadcast_to(grey[..., None], (*grey.shape, 3))


FORMAT = Format(read, lambda config: ALL_THREE, gives=(CLASSES,), detect=detect)
