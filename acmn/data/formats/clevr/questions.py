"""CLEVR v1.0 and CLEVR-CoGenT as released. Programs give question types and nothing else."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from acmn.config import Config
from acmn.data.example import Example, Split
from acmn.data.formats.base import Format
from acmn.data.formats.clevr.files import bare_scene, file_of, released_name, root_of
from acmn.data.formats.clevr.grounding import ground
from acmn.data.inputs import input_class
from acmn.data.io.json_records import as_name, record_errors, records
from acmn.data.pictures import Picture
from acmn.errors import AcmnError

# The last function of a program, and the column of the paper's table that it counts towards.
_GROUPS = {
    **dict.fromkeys(("equal_integer", "less_than", "greater_than"), "compare_numbers"),
    **{f"query_{attribute}": "query_attribute" for attribute in ("size", "color", "material", "shape")},
    **{f"equal_{attribute}": "compare_attribute" for attribute in ("size", "color", "material", "shape")},
}
_TYPES = {function: (group, function) for function, group in _GROUPS.items()}


def read(config: Config, name: str) -> Split:
    """Each question with its scene, for an input that takes scenes, and otherwise with its image."""
    released = released_name(config, "questions", name)
    split = read_questions(file_of(config, "questions", name), name, released)
    if "scene" not in input_class(config).accepts:
        images = config.data.image_folder()
        if images is None:
            return split.with_pictures(
                [root_of(config) / "images" / released / str(f) for f in split.pictures]
            )
        return split.with_pictures(image_files(images, released, split.pictures))
    path = file_of(config, "scenes", name)
    scenes = read_scenes(path)
    try:
        return split.with_pictures([scenes[str(filename)] for filename in split.pictures])
    except KeyError as missing:
        raise AcmnError(f"{path} has no scene whose image_filename is {missing}") from None


def read_questions(path: Path, name: str, released: str) -> Split:
    """Its pictures are still bare file names. `released` is the split's name in those."""
    filenames: dict[str, int] = {}
    examples = []
    for row, record in enumerate(records(path, "questions")):
        with record_errors(path, "question", row):
            filename = (
                record.get("image_filename") or f"CLEVR_{released}_{int(record['image_index']):06d}.png"
            )
            text = record["question"]
            if not isinstance(text, str) or not isinstance(filename, str):
                raise TypeError("question and image_filename must be strings")
            picture = filenames.setdefault(filename, len(filenames))
            id = as_name(record.get("question_index", row))
            examples.append(Example(id, picture, text, _answer(record), _types(record), row))
    if not examples:
        raise AcmnError(f'{path} holds no "questions"')
    return Split(name, str(path), examples, list(map(Path, filenames)), unit="question")


def image_files(images: Path, released: str, filenames: Sequence[Picture]) -> list[Picture]:
    """`images` holds them, or a folder for each split."""
    folder = images / released if (images / released).is_dir() else images
    return [folder / str(filename) for filename in filenames]


def read_scenes(path: Path) -> dict[str, Picture]:
    """By the file name of their image."""
    return {
        str(scene.get("image_filename")): bare_scene(scene)
        for scene in records(path, "scenes")
        if isinstance(scene, dict)
    }


def default_input(config: Config) -> str:
    """Scenes, where there are no images."""
    return "backbone" if config.data.images or (root_of(config) / "images").is_dir() else "scenes"


def _answer(record: dict[str, Any]) -> str | None:
    answer = record.get("answer")
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    return None if answer is None else sys.intern(as_name(answer))


def _types(record: dict[str, Any]) -> tuple[str, ...]:
    if not record.get("program"):
        return ()
    last = record["program"][-1]
    function = str(last.get("function") or last["type"])
    return _TYPES.get(function, (function,))


FORMAT = Format(
    read,
    # The test answers are secret, so val is the figure that people quote, and it must choose nothing.
    labelled=lambda config: ("train", "val"),
    detect=lambda path: any(path.glob("questions/CLEVR_*_questions.json")),
    default_input=default_input,
    ground=ground,
    held_out_share=0.04,
    submission=".txt",
)
