"""The checks of `true_maps` on photographs, where all that is known is a category for each annotated box."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from acmn.answer import Answer
from acmn.data.example import Split
from acmn.data.formats.instances import read_regions
from acmn.data.inputs.open_vocabulary.phrases import names_a_thing, phrase_of
from acmn.data.inputs.open_vocabulary.things import things_by_kind
from acmn.data.pictures import Picture, Regions
from acmn.evaluation.true_maps import OWN_SHARE
from acmn.model.encoders.geometry import overlap
from acmn.model.tree.interventions import intervene
from acmn.predictor import Predictor

MAX_QUESTIONS = 1_000
# A cell is on the annotated box that it overlaps most, if their intersection over union is above this.
MIN_OVERLAP = 0.5
PEOPLE = frozenset({*things_by_kind()["person"], "people", "men", "women", "children", "guy", "lady", "kid"})


class Annotated(NamedTuple):
    """One answer, beside its photograph's annotations."""

    answer: Answer
    cells_on: dict[str, np.ndarray]  # for each category in the photograph, a flag for each cell
    nouns: dict[int, str]  # the nodes that name one of those categories


class Swap(NamedTuple):
    """A noun of one example, and another category that its photograph has."""

    example: int
    node: int
    category: str


def score_on_boxes(predictor: Predictor, split: Split, instances: Path) -> dict[str, float]:
    """`instances` is COCO's file of boxes, whose images are matched by their file's name."""
    names = [_file_name(picture) for picture in split.pictures]
    regions = read_regions(instances, set(names))
    split = split.where(lambda example: names[example.picture] in regions)
    if not split.examples:
        return {}
    random = np.random.default_rng(0)
    split = split.only_examples(sorted(random.permutation(len(split.examples))[:MAX_QUESTIONS].tolist()))
    annotated = [
        _annotate(answer, regions[_file_name(split.pictures[answer.example.picture])])
        for answer in predictor.explain(split)
    ]
    outcomes = _score_maps(annotated)
    outcomes["pins/followed"] = _score_pins(predictor, split, annotated, random)
    return {key: float(np.mean(values)) for key, values in sorted(outcomes.items()) if values}


def is_name_of(phrase: str, category: str) -> bool:
    """Whether the phrase ends in the category, in the singular or the plural."""
    if category == "person":
        last = phrase.rsplit(" ")[-1]
        return last in PEOPLE or last.removesuffix("s") in PEOPLE
    return f" {phrase}".endswith((f" {category}", f" {category}s", f" {category}es"))


def _file_name(picture: Picture) -> str:
    image = picture.image if isinstance(picture, Regions) else picture
    return image.name if isinstance(image, Path) else ""


def _annotate(answer: Answer, annotations: Regions) -> Annotated:
    assert isinstance(answer.picture, Regions)
    cells = torch.from_numpy(answer.picture.boxes).float()
    overlaps = overlap(cells, torch.from_numpy(annotations.boxes).float()).numpy()
    nearest = np.array(annotations.labels)[overlaps.argmax(1)]
    is_on = overlaps.max(1) > MIN_OVERLAP
    cells_on = {category: is_on & (nearest == category) for category in sorted(set(annotations.labels))}
    tree = answer.layout
    nouns = {
        node: category
        for node in answer.attention
        for category in cells_on
        if names_a_thing(tree, node) and is_name_of(phrase_of(tree, node), category)
    }
    return Annotated(answer, cells_on, nouns)


def _score_maps(annotated: Sequence[Annotated]) -> dict[str, list[float]]:
    """Pointing is scored by noun, and maps by each tree that names a category."""
    outcomes: dict[str, list[float]] = defaultdict(list)
    for answer, cells_on, nouns in annotated:
        if not nouns:
            continue
        nouns_hold = True
        for node, category in nouns.items():
            weights = answer.attention[node]
            own = cells_on[category]
            outcomes["pointing/accuracy"].append(weights is not None and own[weights.argmax()])
            outcomes["pointing/chance"].append(own.mean())
            nouns_hold &= weights is not None and weights[: len(own)][own].sum() >= OWN_SHARE

        involved = {*nouns.values(), *_categories_of_the_right_answer(answer, cells_on)}
        peaks = [weights.argmax() for weights in answer.attention.values() if weights is not None]
        found = [{category for category, own in cells_on.items() if own[peak]} for peak in peaks]
        none_strays = all(not categories or categories & involved for categories in found)
        outcomes["maps/nouns_on_their_objects"].append(nouns_hold)
        outcomes["maps/none_on_another_object"].append(none_strays)
        outcomes["maps/all_true"].append(nouns_hold and none_strays)
    return outcomes


def _categories_of_the_right_answer(answer: Answer, cells_on: dict[str, np.ndarray]) -> Iterator[str]:
    """A listener's answers are cells."""
    example = answer.example
    for category, own in cells_on.items():
        if answer.region is None:
            is_right = is_name_of(str(example.answer).lower(), category)
        else:
            is_right = any(example.credit(str(cell)) for cell in np.flatnonzero(own))
        if is_right:
            yield category


def _score_pins(
    predictor: Predictor, split: Split, annotated: Sequence[Annotated], random: np.random.Generator
) -> list[float]:
    """With "dog" pinned to the car, the answer should be the run's own when it is asked about the car."""
    swaps = list(_swaps(annotated, random))
    if not swaps:
        return []
    examples = [
        split.examples[swap.example]._replace(text=_swapped_text(annotated[swap.example].answer, swap))
        for swap in swaps
    ]
    dataset = predictor.prepare(split)
    followed: list[float] = []
    for swap, other in zip(swaps, predictor.explain(replace(split, examples=examples)), strict=True):
        answer, cells_on, _ = annotated[swap.example]
        has_same_tree = other.layout.anchors == answer.layout.anchors
        weights = other.attention[swap.node] if has_same_tree else None
        if weights is None or not cells_on[swap.category][weights.argmax()] or other.answer == answer.answer:
            continue
        batch = dataset.batch(np.array([swap.example]))
        rows = dataset.node_rows(batch, 0, swap.example)
        pin = {swap.node: int(weights.argmax())}
        edits = intervene(answer.layout, rows, batch.images.shape[1:2], pin, ())
        chosen = int(predictor.forward(batch._replace(edits=edits)).scores.argmax())
        followed.append(predictor.answers[chosen] == other.answer)
    return followed


def _swaps(annotated: Sequence[Annotated], random: np.random.Generator) -> Iterator[Swap]:
    """One for each example that allows any. A category of one word keeps the text's length."""
    for index, (_, cells_on, nouns) in enumerate(annotated):
        possible = [
            Swap(index, node, other)
            for node, category in nouns.items()
            for other in cells_on
            if " " not in category + other and other not in nouns.values()
        ]
        if possible:
            yield possible[random.integers(len(possible))]


def _swapped_text(answer: Answer, swap: Swap) -> str:
    words = list(answer.layout.parse.words)
    words[answer.layout.anchors[swap.node]] = swap.category
    return " ".join(words)
