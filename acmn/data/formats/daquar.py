"""DAQUAR (Malinowski and Fritz 2014), as released: questions and answers on alternate lines."""

import re
from pathlib import Path

from acmn.config import Config
from acmn.data.example import Example, Split
from acmn.data.formats.base import Format
from acmn.data.io.text_files import read_lines
from acmn.errors import AcmnError
from acmn.utils.files import find

QUESTIONS = "qa.894.raw.{}.txt"
IMAGES = "nyu_depth_images"
# A question names its own file, as in "what is on the desk in the image3 ?".
_IMAGE = re.compile(r"\bimage(\d+)\b", re.IGNORECASE)
_ONLY_NAMES_FILE = re.compile(r"\s+in (?:the |this )?image\d+\b", re.IGNORECASE)


def labelled(path: Path) -> list[str]:
    """The splits whose files are there."""
    return [name for name in ("train", "test") if find(path, QUESTIONS.format(name))]


def read(config: Config, name: str) -> Split:
    """An answer that lists several things is put in alphabetical order, since any order is right."""
    root = config.data.located()
    path = find(root, QUESTIONS.format(name))
    if not path:
        raise AcmnError(f"{root} has no {QUESTIONS.format(name)}")
    lines = [(row, " ".join(line.split())) for row, line in enumerate(read_lines(path), 1) if line.strip()]
    if not lines:
        raise AcmnError(f"{path} holds no questions")
    pictures: dict[str, int] = {}
    examples: list[Example] = []
    for place in range(0, len(lines), 2):
        row, question = lines[place]
        image = _IMAGE.search(question)
        if not image:
            raise AcmnError(f"{path}, line {row}: a question should stand here, and name its image as image3")
        if place + 1 == len(lines) or _IMAGE.search(lines[place + 1][1]):
            raise AcmnError(f"{path}, line {row}: its answer should stand on the next line")
        text = _IMAGE.sub("image", _ONLY_NAMES_FILE.sub("", question))
        listed = sorted(part.strip().replace("_", " ").lower() for part in lines[place + 1][1].split(","))
        picture = pictures.setdefault(f"image{image[1]}", len(pictures))
        examples.append(Example(str(len(examples)), picture, text, ", ".join(listed), row=row))
    folder = config.data.image_folder() or find(root, IMAGES) or root / IMAGES
    file_of = {file.stem: file for file in sorted(folder.glob("image*"))}
    files = [file_of.get(stem, folder / f"{stem}.png") for stem in pictures]
    return Split(name, str(path), examples, files, unit="line")


FORMAT = Format(
    read, lambda config: labelled(config.data.located()), detect=lambda path: bool(labelled(path))
)
