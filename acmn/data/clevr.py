"""CLEVR v1.0 as released (Johnson et al. 2017). Programs give question types and nothing else."""

import sys
from pathlib import Path
from typing import Any

from acmn.config import Config
from acmn.data.example import Example, Split
from acmn.data.pictures import Picture
from acmn.data.records import checking, records
from acmn.errors import AcmnError

# The last function of a program, and the column of the paper's table that it counts towards.
_GROUPS = {
    **dict.fromkeys(("equal_integer", "less_than", "greater_than"), "compare_numbers"),
    **{f"query_{attribute}": "query_attribute" for attribute in ("size", "color", "material", "shape")},
    **{f"equal_{attribute}": "compare_attribute" for attribute in ("size", "color", "material", "shape")},
}
_TYPES = {function: (group, function) for function, group in _GROUPS.items()}
_SCENE_KEYS = ("objects", "directions", "image_filename")


def read(config: Config, name: str) -> Split:
    path = file_of(config, "questions", name)
    filenames: dict[str, int] = {}
    examples = []
    for row, record in enumerate(records(path, "questions")):
        with checking(path, "question", row):
            filename = record.get("image_filename") or f"CLEVR_{name}_{int(record['image_index']):06d}.png"
            text = record["question"]
            if not isinstance(text, str) or not isinstance(filename, str):
                raise TypeError("question and image_filename must be strings")
            picture = filenames.setdefault(filename, len(filenames))
            identifier = str(record.get("question_index", row))
            examples.append(Example(identifier, picture, text, _answer(record), _types(record), row))
    if not examples:
        raise AcmnError(f'{path} holds no "questions"')
    pictures: list[Picture]
    if config.image.input in ("scenes", "description"):
        pictures = _scenes(file_of(config, "scenes", name), list(filenames))
    else:
        pictures = [path.parents[1] / "images" / name / filename for filename in filenames]
    return Split(name, str(path), examples, pictures, unit="question")


def file_of(config: Config, kind: str, split: str) -> Path:
    if config.data.path is None:
        raise AcmnError("CLEVR needs --data.path, the folder that holds questions/ and images/ or scenes/")
    return Path(config.data.path).expanduser() / kind / f"CLEVR_{split}_{kind}.json"


def holds(path: Path) -> bool:
    return any(path.glob("questions/CLEVR_*_questions.json"))


def bare_scene(scene: dict[str, Any]) -> dict[str, Any]:
    return {key: scene[key] for key in _SCENE_KEYS if key in scene}


def _answer(record: dict[str, Any]) -> str | None:
    answer = record.get("answer")
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    return None if answer is None else sys.intern(str(answer))


def _types(record: dict[str, Any]) -> tuple[str, ...]:
    if not record.get("program"):
        return ()
    last = record["program"][-1]
    function = str(last.get("function") or last["type"])
    return _TYPES.get(function, (function,))


def _scenes(path: Path, filenames: list[str]) -> list[Picture]:
    scenes = {
        str(scene.get("image_filename")): bare_scene(scene)
        for scene in records(path, "scenes")
        if isinstance(scene, dict)
    }
    try:
        return [scenes[filename] for filename in filenames]
    except KeyError as missing:
        raise AcmnError(f"{path} has no scene whose image_filename is {missing}") from None
