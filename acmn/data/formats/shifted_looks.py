"""A synthetic shift of priors: how each kind of thing tends to look differs between training and the test.

A box's label names its colour and material, each misread at times. So the prior is worth using in domain,
and a model that uses it as it should is misled by it out of domain, however long it trains.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from acmn.config import Config
from acmn.data.example import Example, Grounding, Split
from acmn.data.formats.base import Format
from acmn.data.pictures import Regions
from acmn.errors import AcmnError

SPLITS = ("train", "test")
NOUNS = ("cup", "hat", "lamp", "chair", "bag", "bowl", "shoe", "vase")
VALUES = {
    "color": ("red", "green", "blue", "yellow", "orange", "purple", "pink", "brown", "black", "white"),
    "material": ("wood", "metal", "glass", "plastic", "paper", "stone", "leather", "rubber", "wool", "clay"),
}
WORDINGS = {"color": "What color is the {}?", "material": "What is the {} made of?"}
# The answer of rank r has a share in proportion to r ** -ZIPF_EXPONENT.
ZIPF_EXPONENT = 2.0
# The chance that a label has a value drawn at random, in place of the true one.
MISREAD = 0.2
SIDE = 100
BOXES = np.array([[0, 0, 1, 1], [1, 0, 2, 1], [0, 1, 1, 2], [1, 1, 2, 2]]) / 2


class Thing(NamedTuple):
    """One box."""

    noun: str
    truth: dict[str, str]  # by attribute
    label: str


def read(config: Config, name: str) -> Split:
    """Draw a split. It depends on no training seed."""
    if name not in SPLITS:
        raise AcmnError(f"shifted-looks has no split {name}; it has {', '.join(SPLITS)}")
    if config.data.path is not None:
        raise AcmnError("shifted-looks is generated and takes no data.path")
    pictures = []
    examples: list[Example] = []
    for picture, things in enumerate(_generate(config, name)):
        pictures.append(Regions(BOXES, (SIDE, SIDE), tuple(thing.label for thing in things)))
        for thing in things:
            for attribute, wording in WORDINGS.items():
                row = len(examples)
                types = attribute, f"{attribute} of {thing.noun}"
                text = wording.format(thing.noun)
                examples.append(Example(str(row), picture, text, thing.truth[attribute], types, row))
    return Split(name, f"shifted-looks {name}", examples, pictures, unit="question")


def ground(config: Config, split: Split) -> dict[int, Grounding]:
    """Keyed by an example's row. An image's questions go through its boxes in order."""
    places = BOXES.reshape(-1, 2, 2).mean(1)
    boxes = {example.row: example.row // len(WORDINGS) % len(BOXES) for example in split.examples}
    return {row: Grounding(places, partial(_referents, box), frozenset({box})) for row, box in boxes.items()}


def _referents(box: int, words: Sequence[str]) -> dict[int, int]:
    return {index: box for index, word in enumerate(words) if word in NOUNS}


def _generate(config: Config, name: str) -> Iterator[list[Thing]]:
    """Each split ranks the answers in an order of its own, so the test's prior is not the inverse."""
    random = np.random.default_rng(SPLITS.index(name))
    ranked = {
        (noun, attribute): random.permutation(values).tolist()
        for noun in NOUNS
        for attribute, values in VALUES.items()
    }

    def draw(noun: str) -> Thing:
        truth = {}
        seen = []
        for attribute, values in VALUES.items():
            while (rank := random.zipf(ZIPF_EXPONENT)) > len(values):
                pass
            truth[attribute] = ranked[noun, attribute][rank - 1]
            is_misread = random.random() < MISREAD
            seen.append(values[random.integers(len(values))] if is_misread else truth[attribute])
        return Thing(noun, truth, " ".join([*seen, noun]))

    for _ in range(config.data.train_images if name == "train" else config.data.test_images):
        yield [draw(NOUNS[index]) for index in random.permutation(len(NOUNS))[: len(BOXES)]]


FORMAT = Format(
    read,
    labelled=lambda config: SPLITS,
    default_input=lambda config: "labels",
    ground=ground,
    needs_path=False,
    shifts_priors=True,
)
