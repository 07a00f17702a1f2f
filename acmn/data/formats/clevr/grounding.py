"""Which object each noun of a CLEVR question names, by running its program. This scores; it never trains."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from acmn.config import Config
from acmn.data.example import Grounding, Split
from acmn.data.formats.clevr.files import file_of
from acmn.data.formats.clevr.programs import IllPosed, Scene, Step, as_answer, run, steps_of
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


class Chain(NamedTuple):
    """A run of filters."""

    description: Description  # the values that it asks for
    step: int  # that gives its result
    is_unique: bool  # whether the program takes that to be one object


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
                groundings[row] = _grounding(steps_of(record["program"]), scene)
    return groundings


def _grounding(steps: list[Step], scene: Scene) -> Grounding:
    results = run(steps, scene)
    chains = list(_chains(steps))
    # "Red cubes behind the ball" involves every red cube, and whatever is behind the ball and fits.
    involved = set()
    for chain in chains:
        involved |= results[chain.step]
        involved |= {
            index
            for index, item in enumerate(scene["objects"])
            if chain.description and chain.description <= {item[name] for name in ATTRIBUTES}
        }

    def referents(words: Sequence[str]) -> dict[int, int]:
        return {word: min(results[step]) for word, step in _steps_of_nouns(chains, words).items()}

    def if_pinned(words: Sequence[str], word: int, item: int) -> str | None:
        try:
            return as_answer(run(steps, scene, {_steps_of_nouns(chains, words)[word]: item})[-1])
        except IllPosed:
            return None

    places = np.array([item["pixel_coords"][:2] for item in scene["objects"]]) / FRAME
    return Grounding(places, referents, frozenset(involved), if_pinned)


def _chains(steps: list[Step]) -> Iterator[Chain]:
    described: list[Description] = []
    for index, step in enumerate(steps):
        is_filter = step.function.startswith("filter")
        if step.function == "unique":
            yield Chain(described[step.inputs[0]], index, is_unique=True)
        elif not is_filter:
            is_of_sets = step.function in ("count", "exist", "union", "intersect")
            yield from (Chain(described[own], own, is_unique=False) for own in step.inputs if is_of_sets)
        described.append(described[step.inputs[0]] | {step.value} if is_filter else frozenset())


def _steps_of_nouns(chains: list[Chain], words: Sequence[str]) -> dict[int, int]:
    """Pair a noun with a chain when they describe the same, and nothing else in the question does."""
    phrases = {}
    modifiers: set[str] = set()
    for index, word in enumerate(word.lower() for word in words):
        singular = word.removesuffix("s")
        if singular in NOUNS:
            phrases[index] = frozenset(modifiers | ({MEANINGS[singular]} if singular in MEANINGS else set()))
        modifiers = modifiers | {MEANINGS[word]} if word in MEANINGS and word not in NOUNS else set()
    asked = [chain for chain in chains if chain.description or chain.is_unique]
    mentions = Counter([*phrases.values(), *(chain.description for chain in asked)])
    named = {own.description: own.step for own in asked if own.is_unique and mentions[own.description] == 2}
    return {
        index: named[description]
        for index, description in phrases.items()
        if description in named and words[index].lower() in NOUNS
    }
