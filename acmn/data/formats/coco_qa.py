"""COCO-QA (Ren et al. 2015), as released: for each split, four files with a line for each question."""

from pathlib import Path

from acmn.config import Config
from acmn.data.example import Example, Split
from acmn.data.formats.base import Format
from acmn.data.io.text_files import read_lines
from acmn.errors import AcmnError
from acmn.utils.files import find

FILES = ("questions.txt", "answers.txt", "img_ids.txt", "types.txt")
TYPES = {"0": "object", "1": "number", "2": "color", "3": "location"}
# Where the images of each split come from.
COCO_SPLITS = {"train": "train2014", "test": "val2014"}


def labelled(path: Path) -> list[str]:
    """The splits whose folders are there."""
    return [name for name in COCO_SPLITS if (path / name / "img_ids.txt").is_file()]


def read(config: Config, name: str) -> Split:
    """COCO's image folders are looked for under `data.images`, and else under and beside `data.path`."""
    root = config.data.located()
    if name not in labelled(root):
        raise AcmnError(f"{root} has no {name}/img_ids.txt")
    columns = [[line.strip() for line in read_lines(root / name / file)] for file in FILES]
    for file, lines in zip(FILES, columns, strict=True):
        if len(lines) != len(columns[0]):
            raise AcmnError(
                f"{root / name / file} has {len(lines):,} lines, and {FILES[0]} has {len(columns[0]):,}"
            )
    pictures: dict[int, int] = {}
    examples = []
    for row, (question, answer, image, type) in enumerate(zip(*columns, strict=True), 1):
        if not (question or answer or image or type):
            continue
        if not image.isdecimal():
            raise AcmnError(f"{root / name / FILES[2]}, line {row}: {image!r} is not an image's id")
        if type not in TYPES:
            raise AcmnError(f"{root / name / FILES[3]}, line {row}: {type!r} is not a type from 0 to 3")
        picture = pictures.setdefault(int(image), len(pictures))
        examples.append(Example(str(row - 1), picture, question, answer or None, (TYPES[type],), row))
    if not examples:
        raise AcmnError(f"{root / name / FILES[0]} holds no questions")
    coco_split = COCO_SPLITS[name]
    images = config.data.image_folder()
    if images:
        folder = find(images, coco_split) or images
    else:
        folder = find(root, coco_split) or root.resolve().parent / coco_split
    files = [folder / f"COCO_{coco_split}_{id:012d}.jpg" for id in pictures]
    return Split(name, str(root / name / FILES[0]), examples, files, unit="line")


FORMAT = Format(
    read, lambda config: labelled(config.data.located()), detect=lambda path: bool(labelled(path))
)
