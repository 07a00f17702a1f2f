"""Which object each noun of a CLEVR question names, by running its program. This scores; it never trains."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from acmn.config import Config
from acmn.data.example import Grounding, Split
from acmn.data.formats.clevr.files import file_of
from acmn.data.inputs.scenes import ATTRIBUTES
from acmn.data.io.json_records import records
from acmn.errors import AcmnError, read_errors

FRAME = (480, 320)
_SYNONYMS = {
    "small": "tiny",
    "large": "big",
    "rubber": "matte",
    "metal": "metallic shiny",
    "cube": "block",
    "sphere": "ball",
}
MEANINGS = {
    word: value
    for values in ATTRIBUTES.values()
    for value in values
    for word in (value, *_SYNONYMS.get(value, "").split())
}
NOUNS = {"thing", "object", *(word for word, value in MEANINGS.items() if value in ATTRIBUTES["shape"])}
Description = frozenset[str]


def ground(config: Config, split: Split) -> dict[int, Grounding]:
    """Keyed by an example's row. Empty where there are no programs or no scenes."""
    try:
        questions = file_of(config, "questions", split.name)
        scenes_file = file_of(config, "scenes", split.name)
    except AcmnError:
        return {}
    scenes = {scene.get("image_filename"): scene for scene in records(scenes_file, "scenes")}
    wanted = {example.row for example in split.examples}
    groundings = {}
    for row, record in enumerate(records(questions, "questions")):
        scene = scenes.get(record.get("image_filename"))
        if row in wanted and scene and "relationships" in scene and record.get("program"):
            with read_errors(
                f"the program or the scene of {questions}, question {row}", LookupError, TypeError
            ):
                places = np.array([item["pixel_coords"][:2] for item in scene["objects"]]) / FRAME
                groundings[row] = Grounding(
                    places, partial(_referents, list(_chains(record["program"], scene)))
                )
    return groundings


def can_run(program: list[dict[str, Any]], scene: dict[str, Any]) -> bool:
    """Whether the scene has each object that the program takes to be there."""
    try:
        list(_chains(program, scene))
    except (LookupError, TypeError, ValueError):
        return False
    return True


def _chains(program: list[dict[str, Any]], scene: dict[str, Any]) -> Iterator[tuple[Description, int | None]]:
    """What each run of filters asks for, and the object that it finds if the program calls that unique."""
    objects = scene["objects"]
    found: list[set[int]] = []
    described: list[Description] = []
    for step in program:
        function = step.get("function") or step["type"]
        inputs = step["inputs"]
        action, _, attribute = function.partition("_")
        value = next(iter(step.get("value_inputs") or step.get("side_inputs") or ()), "")
        sets = [found[index] for index in inputs]
        result: set[int] = set()
        if function == "scene":
            result = set(range(len(objects)))
        elif action == "filter":
            result = {index for index in sets[0] if objects[index][attribute] == value}
        elif function == "relate":
            result = set(scene["relationships"][value][min(sets[0])])
        elif action == "same":
            alike = objects[min(sets[0])][attribute]
            result = {index for index, item in enumerate(objects) if item[attribute] == alike} - sets[0]
        elif function in ("unique", "union", "intersect"):
            result = set.intersection(*sets) if function == "intersect" else set.union(*sets)
        if function == "unique":
            yield described[inputs[0]], min(result)
        elif action != "filter":
            yield from ((described[index], None) for index in inputs if described[index])
        found.append(result)
        described.append(described[inputs[0]] | {value} if action == "filter" else frozenset())


def _referents(chains: list[tuple[Description, int | None]], words: Sequence[str]) -> dict[int, int]:
    """Pair a noun with a chain when they describe the same, and nothing else in the question does."""
    phrases = {}
    modifiers: set[str] = set()
    for index, word in enumerate(word.lower() for word in words):
        singular = word.removesuffix("s")
        if singular in NOUNS:
            phrases[index] = frozenset(modifiers | ({MEANINGS[singular]} if singular in MEANINGS else set()))
        modifiers = modifiers | {MEANINGS[word]} if word in MEANINGS and word not in NOUNS else set()
    mentions = Counter([*phrases.values(), *(description for description, _ in chains)])
    named = {
        description: item for description, item in chains if item is not None and mentions[description] == 2
    }
    return {
        index: named[description]
        for index, description in phrases.items()
        if description in named and words[index].lower() in NOUNS
    }
