"""Sort-of-CLEVR (Santoro et al. 2017): six coloured shapes, and questions about them in English."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from acmn.config import Config
from acmn.data.example import Example, Grounding, Split
from acmn.data.formats.base import ALL_THREE, Format
from acmn.data.inputs import input_class
from acmn.data.pictures import Picture, Regions
from acmn.errors import AcmnError

SIZE = 75
RADIUS = 5
COLOURS = {
    "red": (255, 0, 0),
    "green": (0, 255, 0),
    "blue": (0, 0, 255),
    "orange": (255, 156, 0),
    "gray": (128, 128, 128),
    "yellow": (255, 255, 0),
}
SHAPES = ("square", "circle")
WORDINGS = {
    "non-relational": {
        "shape": "What is the shape of the {} object?",
        "left": "Is the {} object on the left?",
        "top": "Is the {} object on the top?",
    },
    "relational": {
        "closest": "What is the shape of the object closest to the {} object?",
        "furthest": "What is the shape of the object furthest from the {} object?",
        "count": "How many objects have the same shape as the {} object?",
    },
}
QUESTIONS_PER_FAMILY = 10
Question = tuple[int, str, tuple[str, ...]]  # the object that it is about, its text and its types

_offsets = np.arange(-RADIUS, RADIUS + 1)
_STAMPS = (np.ones((2 * RADIUS + 1,) * 2, bool), _offsets[:, None] ** 2 + _offsets**2 <= RADIUS**2)


def read(config: Config, name: str) -> Split:
    """Draw a split. It depends on no training seed, so every run is scored on the same questions."""
    if name not in ALL_THREE:
        raise AcmnError(f"Sort-of-CLEVR has no split {name}; it has {', '.join(ALL_THREE)}")
    if config.data.path is not None:
        raise AcmnError("Sort-of-CLEVR is generated and takes no data.path; did you mean another preset?")
    with_boxes = "boxes" in input_class(config).accepts
    pictures = []
    examples: list[Example] = []
    for picture, (centres, shapes, questions) in enumerate(_generate(config, name)):
        pictures.append(_picture(centres, shapes, with_boxes))
        answers = [answers_about(subject, centres, shapes) for subject in range(len(COLOURS))]
        for subject, text, types in questions:
            row = len(examples)
            examples.append(Example(str(row), picture, text, answers[subject][types[1]], types, row))
    return Split(name, f"Sort-of-CLEVR {name}", examples, pictures, unit="question")


def _picture(centres: np.ndarray, shapes: np.ndarray, with_boxes: bool) -> Picture:
    if not with_boxes:
        return draw(centres, shapes)
    labels = tuple(f"{colour} {SHAPES[shape]}" for colour, shape in zip(COLOURS, shapes, strict=True))
    boxes = np.hstack([centres - RADIUS, centres + RADIUS + 1]) / SIZE
    return Regions(boxes, (SIZE, SIZE), labels, draw(centres, shapes))


def ground(config: Config, split: Split) -> dict[int, Grounding]:
    """Keyed by an example's row."""
    groundings = (
        _grounding(subject, kind, centres, shapes)
        for centres, shapes, questions in _generate(config, split.name)
        for subject, _, (_, kind) in questions
    )
    return dict(enumerate(groundings))


def _grounding(subject: int, kind: str, centres: np.ndarray, shapes: np.ndarray) -> Grounding:
    involved = {subject}
    if kind == "count":
        involved |= set(np.flatnonzero(shapes == shapes[subject]).tolist())
    elif kind in WORDINGS["relational"]:
        involved.add(_extremes(subject, centres)[kind])

    def if_pinned(words: Sequence[str], word: int, item: int) -> str:
        is_subject = words[word - 1] in COLOURS
        return answers_about(item, centres, shapes)[kind if is_subject else "shape"]

    places = (centres + 0.5) / SIZE
    return Grounding(places, partial(_referents, subject, centres), frozenset(involved), if_pinned)


def _generate(config: Config, name: str) -> Iterator[tuple[np.ndarray, np.ndarray, list[Question]]]:
    random = np.random.default_rng(ALL_THREE.index(name))
    for _ in range(config.data.train_images if name == "train" else config.data.test_images):
        centres, shapes = place_objects(random)
        drawn = [(family, random.permutation(len(family))[:QUESTIONS_PER_FAMILY]) for family in _FAMILIES]
        yield centres, shapes, [family[choice] for family, choices in drawn for choice in choices]


def place_objects(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return each colour's centre (x, y) and its index into SHAPES."""
    centres: list[list[int]] = []
    while len(centres) < len(COLOURS):
        x, y = random.integers(RADIUS, SIZE - RADIUS, 2).tolist()
        if all((x - other_x) ** 2 + (y - other_y) ** 2 >= (2 * RADIUS) ** 2 for other_x, other_y in centres):
            centres.append([x, y])
    return np.array(centres), random.integers(0, len(SHAPES), len(COLOURS))


def draw(centres: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """rows columns channels"""
    pixels = np.full((SIZE, SIZE, 3), 255, np.uint8)
    for (x, y), shape, colour in zip(centres, shapes, COLOURS.values(), strict=True):
        pixels[y - RADIUS : y + RADIUS + 1, x - RADIUS : x + RADIUS + 1][_STAMPS[shape]] = colour
    return pixels


def answers_about(subject: int, centres: np.ndarray, shapes: np.ndarray) -> dict[str, str]:
    """The answer to each kind of question about one object."""
    x, y = centres[subject]
    return {
        "shape": SHAPES[shapes[subject]],
        "left": "yes" if x < SIZE / 2 else "no",
        "top": "yes" if y < SIZE / 2 else "no",
        **{word: SHAPES[shapes[other]] for word, other in _extremes(subject, centres).items()},
        "count": str(np.count_nonzero(shapes == shapes[subject]) - 1),
    }


def _extremes(subject: int, centres: np.ndarray) -> dict[str, int]:
    distances = np.square(centres - centres[subject]).sum(1).tolist()
    others = [other for other in range(len(centres)) if other != subject]
    return {
        "closest": min(others, key=distances.__getitem__),
        "furthest": max(others, key=distances.__getitem__),
    }


def _referents(subject: int, centres: np.ndarray, words: Sequence[str]) -> dict[int, int]:
    """The noun after a colour is the subject; the one before "closest" or "furthest" names that object."""
    extremes = _extremes(subject, centres)
    named = {index + 1: subject for index, word in enumerate(words) if word in COLOURS}
    return named | {index - 1: extremes[word] for index, word in enumerate(words) if word in extremes}


_FAMILIES: list[list[Question]] = [
    [
        (subject, wording.format(colour), (family, kind))
        for kind, wording in wordings.items()
        for subject, colour in enumerate(COLOURS)
    ]
    for family, wordings in WORDINGS.items()
]

FORMAT = Format(
    read,
    labelled=lambda config: ALL_THREE,
    default_input=lambda config: "pixels",
    ground=ground,
    submission=".txt",
    needs_path=False,
)
