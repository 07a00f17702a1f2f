"""Lays an answer out: the image and the top answers, then a card for each node."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import count, islice
from typing import NamedTuple

from acmn.explain.drawing import DIM, INK, Box, Drawing, Group, Line, Shape, Text, printable
from acmn.explain.reasoning import Reasoning
from acmn.explain.tiles import TOP_ANSWERS, WIDTH, Tile, tile_for
from acmn.explain.typeset import LEADING, paragraph, styled
from parsers import Kind, Tree, relation_kind

Point = tuple[float, float]

MARGIN = 14.0
PAD = 6.0
GAP = 12.0
CARD = WIDTH + 2 * PAD
EDGE_SPAN = 30.0  # between two levels, besides the labels
LABEL_HEIGHT = 14.0
ANSWERS_WIDTH = 250.0
BORDER = "#c8ced6"
POLARITY_COLOURS = {"positive": "#1a7f37", "negative": "#cf222e"}
# Line style tells the kinds apart in black and white too.
EDGES: dict[Kind, tuple[str, float, tuple[float, ...]]] = {
    Kind.MODIFIER: ("#0b66c3", 1.5, ()),
    Kind.PREDICATE: ("#c2570c", 2.4, (6, 3)),
    Kind.OTHER: (DIM, 1.3, (1.3, 2.6)),
}


class Placement(NamedTuple):
    corners: dict[int, Point]  # each card's upper left
    edges: Mapping[
        int, tuple[tuple[Point, ...], Point]
    ]  # each child's line from its parent, and its label's foot


def draw(answer: Reasoning, masks: bool = False) -> Drawing:
    tile, tree = tile_for(answer.picture), answer.layout
    heights = {node: _card(answer, tile, node, 0, 0)[1] for node in answer.attention}
    lanes, depths = _arrange(tree) if heights else ({}, {})
    # Most questions are long chains, which fit a page better lying down.
    lying = max(depths.values(), default=0) > max(lanes.values(), default=0) + 1
    place = partial(_lying if lying else _standing, tree, lanes, depths, heights)
    tree_width = max((x + CARD for x, _ in place(0, 0).corners.values()), default=0)
    inner = max(tree_width, PAD + tile.width + GAP + ANSWERS_WIDTH)
    drawing = Drawing(printable(answer.example.text), inner + 2 * MARGIN, 0)

    title, y = paragraph(styled(drawing.title, 13, INK, True), MARGIN, MARGIN, inner)
    y, left = y + GAP / 2, MARGIN + PAD
    frame = Box(left, y, tile.width, tile.height, stroke=BORDER)
    ranking, bottom = _ranking(answer, left + tile.width + GAP, y)
    drawing.groups += [
        Group([*title, *tile.overview(left, y, answer), frame]),
        Group(ranking, "answers", len(depths)),
    ]
    bottom = max(bottom, y + tile.height)

    corners, edges = place(MARGIN, bottom + GAP)
    for step, node in enumerate(sorted(depths, key=lambda node: -depths[node]), 1):
        x, y = corners[node]
        shapes, foot = _card(answer, tile, node, x, y)
        if node in edges:
            line, (middle, baseline) = edges[node]
            label = _label(tree.relations[node])
            shapes.append(Line(line, *EDGES[relation_kind(tree.relations[node])]))
            shapes.append(label._replace(x=middle - label.width / 2, baseline=baseline))
        drawing.groups.append(Group(shapes, "node", step))
        if masks:
            crosses = tile.mask(x + (CARD - tile.width) / 2, y + PAD, answer.masks[node])
            drawing.groups.append(Group(crosses, "mask", step))
        bottom = max(bottom, foot)
    if edges:
        bottom += GAP + LABEL_HEIGHT
        drawing.groups.append(Group(list(_legend(MARGIN, bottom))))
    drawing.height = bottom + MARGIN
    return drawing


def _arrange(tree: Tree) -> tuple[dict[int, float], dict[int, int]]:
    """Give each leaf a lane, and centre each other node among its children, so that no two cards can meet."""
    lanes: dict[int, float] = {}
    depths: dict[int, int] = {}
    free_lanes = count()

    def place(node: int, depth: int) -> float:
        depths[node] = depth
        below = [place(child, depth + 1) for child, parent in enumerate(tree.parents) if parent == node]
        lanes[node] = (below[0] + below[-1]) / 2 if below else next(free_lanes)
        return lanes[node]

    place(tree.root, 0)
    return lanes, depths


def _standing(
    tree: Tree,
    lanes: dict[int, float],
    depths: dict[int, int],
    heights: dict[int, float],
    left: float,
    top: float,
) -> Placement:
    """The root on top. An edge slants only between the rows, and its label sits right above the child."""
    tallest = max(heights.values(), default=0)
    pitch = tallest + EDGE_SPAN + LABEL_HEIGHT
    corners = {node: (left + lanes[node] * (CARD + GAP), top + depths[node] * pitch) for node in lanes}
    edges = {}
    for node, (x, y) in corners.items():
        if node != tree.root:
            parent = tree.parents[node]
            (start, above), end = corners[parent], x + CARD / 2
            start += CARD / 2
            line = (start, above + heights[parent]), (start, above + tallest + 4), (end, y - LABEL_HEIGHT - 5)
            edges[node] = (*line, (end, y - LABEL_HEIGHT)), (end, y - 4)
    return Placement(corners, edges)


def _lying(
    tree: Tree,
    lanes: dict[int, float],
    depths: dict[int, int],
    heights: dict[int, float],
    left: float,
    top: float,
) -> Placement:
    """The root on the left. An edge's label sits on its level stretch, just before the child."""
    room = max(_label(tree.relations[node]).width for node in lanes if node != tree.root) + 2 * PAD
    span = EDGE_SPAN if max(lanes.values()) else 0
    tallest, middle = max(heights.values()), min(heights.values()) / 2
    corners = {
        node: (left + depths[node] * (CARD + span + room), top + lanes[node] * (tallest + GAP))
        for node in lanes
    }
    edges = {}
    for node, (x, y) in corners.items():
        if node != tree.root:
            start, level = corners[tree.parents[node]]
            line = (start + CARD, level + middle), (x - room, y + middle), (x, y + middle)
            edges[node] = line, (x - room / 2, y + middle - 5)
    return Placement(corners, edges)


def _card(answer: Reasoning, tile: Tile, node: int, x: float, y: float) -> tuple[list[Shape], float]:
    tree = answer.layout
    words = [Text(0, 0, str(node), 7, DIM)]
    for index, (word, owner) in enumerate(zip(tree.parse.words, tree.owners, strict=True)):
        if owner == node:
            own = index == tree.anchors[node]
            words += styled(word, 10, INK if own else DIM, own)
    phrase, bottom = paragraph(words, x + PAD, y + PAD + tile.height + 2, WIDTH)
    if answer.node_probabilities:
        label, probability = answer.verdict(node)
        verdict = styled(f"{label} {probability:.0%}", 9, POLARITY_COLOURS.get(label, DIM), True)
        line, bottom = paragraph(verdict, x + PAD, bottom, WIDTH)
        phrase = [*phrase, *line]
    frame = Box(x, y, CARD, bottom + PAD - y, "#ffffff", BORDER, radius=5)
    picture = tile.attention(x + (CARD - tile.width) / 2, y + PAD, answer.attention[node])
    return [frame, *picture, *phrase], bottom + PAD


def _label(relation: str) -> Text:
    return Text(0, 0, printable(relation)[:20], 9, EDGES[relation_kind(relation)][0])


def _ranking(answer: Reasoning, x: float, y: float) -> tuple[list[Shape], float]:
    shapes: list[Shape] = []
    bar = 60.0
    for rank, (text, probability) in enumerate(islice(answer.probabilities.items(), TOP_ANSWERS)):
        shapes += [
            Box(x, y + 4, bar, 9, "#e6e9ed"),
            Box(x, y + 4, bar * probability, 9, "#0b66c3"),
            Text(x + bar + 5, y + 12, f"{probability:.1%}", 9, DIM),
        ]
        words, bottom = paragraph(styled(text, 12, INK, rank == 0), x + bar + 48, y, ANSWERS_WIDTH - bar - 48)
        shapes, y = [*shapes, *words], max(bottom, y + 12 * LEADING) + 2
    notes = []
    if answer.example.answer is not None:
        notes.append("Correct." if answer.is_right else f"Wrong; it is {answer.example.answer}.")
    if answer.unknown_words:
        notes.append(f"Never seen: {answer.describe_unknown_words()}")
    if answer.unmatched:
        notes.append(f"Matches nothing: {', '.join(answer.unmatched)}")
    words, y = paragraph(styled(" ".join(notes), 9, DIM, False), x, y + 2, ANSWERS_WIDTH)
    return [*shapes, *words], y


def _legend(x: float, baseline: float) -> Iterator[Shape]:
    for kind, (colour, thickness, dashes) in EDGES.items():
        label = Text(x + 29, baseline, kind.name.lower(), 9, colour)
        yield from (Line(((x, baseline - 3), (x + 24, baseline - 3)), colour, thickness, dashes), label)
        x += 29 + label.width + GAP
