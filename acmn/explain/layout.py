"""Lays an answer out: the image and the top answers, then a card for each node from the root down."""

from collections.abc import Iterable, Iterator
from itertools import islice

from acmn.answer import Answer
from acmn.explain.drawing import DIM, INK, Box, Drawing, Group, Line, Shape, Text, printable
from acmn.explain.tiles import WIDTH, Tile, tile_for
from parsers import Kind, Tree, relation_kind

MARGIN = 14.0
PAD = 6.0
GAP = 12.0
CARD = WIDTH + 2 * PAD
EDGE_RISE = 40.0
LABEL_HEIGHT = 14.0
LEADING = 1.3
TOP_ANSWERS = 3
ANSWERS_WIDTH = 250.0
BORDER = "#c8ced6"
# Line style tells the kinds apart in black and white too.
EDGES: dict[Kind, tuple[str, float, tuple[float, ...]]] = {
    Kind.MODIFIER: ("#0b66c3", 1.5, ()),
    Kind.PREDICATE: ("#c2570c", 2.4, (6, 3)),
    Kind.OTHER: (DIM, 1.3, (1.3, 2.6)),
}


def draw(answer: Answer, masks: bool = False) -> Drawing:
    tile, tree = tile_for(answer.picture), answer.layout
    centres, depths, tree_width = _arrange(tree) if answer.attention else ({}, {}, 0.0)
    header_width = tile.width + GAP + ANSWERS_WIDTH
    inner = max(tree_width, header_width)
    drawing = Drawing(printable(answer.example.text), inner + 2 * MARGIN, 0)

    title, y = _paragraph(_styled(drawing.title, 13, INK, True), MARGIN, MARGIN, inner)
    offset = MARGIN + (inner - tree_width) / 2
    # The answers stand as near above the root as the page allows.
    left = min(
        max(MARGIN, offset + centres.get(tree.root, 0) - header_width / 2), MARGIN + inner - header_width
    )
    y += GAP / 2
    drawing.groups.append(
        Group([*title, *tile.attention(left, y, None), Box(left, y, tile.width, tile.height, stroke=BORDER)])
    )
    ranking, bottom = _ranking(answer, left + tile.width + GAP, y)
    drawing.groups.append(Group(ranking, "answers", len(depths)))
    y = max(bottom, y + tile.height) + GAP

    steps = {node: step for step, node in enumerate(sorted(depths, key=lambda node: -depths[node]), 1)}
    feet: dict[int, float] = {}
    for depth in range(max(depths.values(), default=-1) + 1):
        top = y + (EDGE_RISE + LABEL_HEIGHT if depth else 0)
        row = [node for node in sorted(depths) if depths[node] == depth]
        for node in row:
            x, parent = offset + centres[node], tree.parents[node]
            shapes, feet[node] = _card(answer, tile, node, x - CARD / 2, top)
            if depth:
                shapes += _edge(tree.relations[node], offset + centres[parent], feet[parent], y, x, top)
            drawing.groups.append(Group(shapes, "node", steps[node]))
            if masks:
                crosses = tile.mask(x - tile.width / 2, top + PAD, answer.masks[node])
                drawing.groups.append(Group(crosses, "mask", steps[node]))
        y = max(feet[node] for node in row)
    if len(depths) > 1:
        y += GAP + LABEL_HEIGHT
        drawing.groups.append(Group(list(_legend(MARGIN, y))))
    drawing.height = y + MARGIN
    return drawing


def _arrange(tree: Tree) -> tuple[dict[int, float], dict[int, int], float]:
    """Give each leaf a column, and centre each other node over its children, so no two cards can meet."""
    centres: dict[int, float] = {}
    depths: dict[int, int] = {}
    leaves = 0

    def place(node: int, depth: int) -> float:
        nonlocal leaves
        depths[node] = depth
        below = [place(child, depth + 1) for child, parent in enumerate(tree.parents) if parent == node]
        if not below:
            below, leaves = [leaves * (CARD + GAP) + CARD / 2], leaves + 1
        centres[node] = (below[0] + below[-1]) / 2
        return centres[node]

    place(tree.root, 0)
    return centres, depths, leaves * (CARD + GAP) - GAP


def _card(answer: Answer, tile: Tile, node: int, x: float, y: float) -> tuple[list[Shape], float]:
    tree = answer.layout
    words = [Text(0, 0, str(node), 7, DIM)]
    for index, (word, owner) in enumerate(zip(tree.parse.words, tree.owners, strict=True)):
        if owner == node:
            own = index == tree.anchors[node]
            words += _styled(word, 10, INK if own else DIM, own)
    phrase, bottom = _paragraph(words, x + PAD, y + PAD + tile.height + 2, WIDTH)
    frame = Box(x, y, CARD, bottom + PAD - y, "#ffffff", BORDER, radius=5)
    picture = tile.attention(x + (CARD - tile.width) / 2, y + PAD, answer.attention[node])
    return [frame, *picture, *phrase], bottom + PAD


def _edge(relation: str, parent_x: float, foot: float, row_end: float, x: float, top: float) -> list[Shape]:
    """The slanting part stays between the rows, and the label sits right above the child."""
    colour, thickness, dashes = EDGES[relation_kind(relation)]
    label = Text(0, top - 4, printable(relation)[:20], 9, colour)
    points = (parent_x, foot), (parent_x, row_end + 4), (x, top - LABEL_HEIGHT - 6), (x, top - LABEL_HEIGHT)
    return [Line(points, colour, thickness, dashes), label._replace(x=x - label.width / 2)]


def _ranking(answer: Answer, x: float, y: float) -> tuple[list[Shape], float]:
    shapes: list[Shape] = []
    bar = 60.0
    for rank, (text, probability) in enumerate(islice(answer.probabilities.items(), TOP_ANSWERS)):
        shapes += [
            Box(x, y + 4, bar, 9, "#e6e9ed"),
            Box(x, y + 4, bar * probability, 9, "#0b66c3"),
            Text(x + bar + 5, y + 12, f"{probability:.1%}", 9, DIM),
        ]
        words, bottom = _paragraph(
            _styled(text, 12, INK, rank == 0), x + bar + 48, y, ANSWERS_WIDTH - bar - 48
        )
        shapes, y = [*shapes, *words], max(bottom, y + 12 * LEADING) + 2
    notes = []
    if answer.example.answer is not None:
        notes.append(
            "Correct." if answer.example.answer == answer.answer else f"Wrong; it is {answer.example.answer}."
        )
    if answer.unknown_words:
        notes.append(f"Never seen: {', '.join(answer.unknown_words)}")
    words, y = _paragraph(_styled(" ".join(notes), 9, DIM, False), x, y + 2, ANSWERS_WIDTH)
    return [*shapes, *words], y


def _legend(x: float, baseline: float) -> Iterator[Shape]:
    for kind, (colour, thickness, dashes) in EDGES.items():
        label = Text(x + 29, baseline, kind.name.lower(), 9, colour)
        yield from (Line(((x, baseline - 3), (x + 24, baseline - 3)), colour, thickness, dashes), label)
        x += 29 + label.width + GAP


def _styled(text: str, size: float, colour: str, bold: bool) -> list[Text]:
    return [Text(0, 0, word, size, colour, bold) for word in printable(text).split()]


def _paragraph(words: Iterable[Text], left: float, top: float, width: float) -> tuple[list[Shape], float]:
    """Wrap the words to `width`, and return them with the paragraph's lower edge."""
    pieces = [piece for word in words for piece in _broken(word, width)]
    if not pieces:
        return [], top
    size = max(piece.size for piece in pieces)
    placed: list[Shape] = []
    x, baseline = left, top + size
    for piece in pieces:
        if x > left and x + piece.width > left + width:
            x, baseline = left, baseline + size * LEADING
        placed.append(piece._replace(x=x, baseline=baseline))
        x += piece.width + 0.33 * size
    return placed, baseline + size * (LEADING - 1)


def _broken(word: Text, width: float) -> Iterator[Text]:
    while word.width > width and len(word.text) > 1:
        cut = 1
        while word._replace(text=word.text[: cut + 1]).width <= width:
            cut += 1
        yield word._replace(text=word.text[:cut])
        word = word._replace(text=word.text[cut:])
    yield word
