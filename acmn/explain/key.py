"""The marks that a picture can have, and the key that explains those that it does have."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from acmn.explain.drawing import DIM, INK, Box, Line, Shape, Text
from acmn.explain.reasoning import Reasoning
from acmn.explain.tiles import HIGHLIGHT, MASK
from parsers import Kind, relation_kind

WRONG = "#cf222e"
RIGHT = "#1a7f37"
CHANGED = "#8250df"
ROW = 14.0
SAMPLE_WIDTH = 24.0
SPACE = 12.0


class Stroke(NamedTuple):
    """Of an edge."""

    colour: str
    thickness: float
    dashes: tuple[float, ...]


# Line style tells the kinds apart in black and white too.
EDGES = {
    Kind.MODIFIER: Stroke("#0b66c3", 1.5, ()),
    Kind.PREDICATE: Stroke("#c2570c", 2.4, (6, 3)),
    Kind.OTHER: Stroke(DIM, 1.3, (1.3, 2.6)),
}
SILENCED = Stroke(CHANGED, 1.0, (1, 5))

Sample = Callable[[float, float], list[Shape]]  # from its left end and its middle height


def pin(x: float, y: float) -> list[Shape]:
    """A dot in a white ring, centred here."""
    return [Box(x - 3.5, y - 3.5, 7, 7, CHANGED, "#ffffff", radius=3.5, thickness=1.2)]


def key_for(
    answer: Reasoning, left: float, top: float, width: float
) -> tuple[list[Shape], list[Shape], float]:
    """The key, its entry for the masks, which come last, and its lower edge."""
    entries: list[list[Shape]] = []
    x = left
    baseline = top + ROW
    for sample, words in _marks(answer):
        label = Text(0, 0, words, 9, INK)
        if x > left and x + SAMPLE_WIDTH + 5 + label.width > left + width:
            x = left
            baseline += ROW
        entries.append([*sample(x, baseline - 3), label._replace(x=x + SAMPLE_WIDTH + 5, baseline=baseline)])
        x += SAMPLE_WIDTH + 5 + label.width + SPACE
    return [shape for entry in entries[:-1] for shape in entry], entries[-1], baseline


def _marks(answer: Reasoning) -> Iterator[tuple[Sample, str]]:
    tree = answer.layout
    yield _frame(HIGHLIGHT), "attention"
    kinds = {relation_kind(relation) for node, relation in enumerate(tree.relations) if node != tree.root}
    for kind in (kind for kind in EDGES if kind in kinds):
        yield _line(EDGES[kind]), kind.name.lower()
    if answer.intervention and answer.intervention.pinned:
        yield (lambda x, y: pin(x + SAMPLE_WIDTH / 2, y)), "pinned here"
    if answer.intervention and answer.intervention.silenced:
        yield _line(SILENCED), "silenced"
    if answer.astray is not None:
        yield _frame(WRONG), "first node astray"
    yield _cross, "hidden by the mask"


def _line(stroke: Stroke) -> Sample:
    return lambda x, y: [Line(((x, y), (x + SAMPLE_WIDTH, y)), *stroke)]


def _frame(colour: str) -> Sample:
    return lambda x, y: [Box(x + SAMPLE_WIDTH - 12, y - 4, 12, 8, stroke=colour, thickness=1.6)]


def _cross(x: float, y: float) -> list[Shape]:
    right = x + SAMPLE_WIDTH
    return [Line(((right - 8, y - slope), (right, y + slope)), MASK, 1.6) for slope in (4, -4)]
