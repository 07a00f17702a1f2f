"""Lays an answer out: the image and the top answers, then a card for each node."""

from itertools import islice

from acmn.explain.drawing import DIM, INK, Box, Drawing, Group, Line, Shape, Text, printable
from acmn.explain.key import CHANGED, EDGES, RIGHT, SILENCED, WRONG, key_for, pin
from acmn.explain.placement import GAP, Arrangement, Edge
from acmn.explain.reasoning import Reasoning
from acmn.explain.tiles import TOP_ANSWERS, WIDTH, Tile, tile_for
from acmn.explain.typeset import LEADING, paragraph, styled
from parsers import relation_kind

MARGIN = 14.0
PAD = 6.0
CARD = WIDTH + 2 * PAD
ANSWERS_WIDTH = 250.0
BAR = 60.0
BORDER = "#c8ced6"
POLARITY_COLOURS = {"positive": RIGHT, "negative": WRONG}


def draw(answer: Reasoning, masks: bool = False) -> Drawing:
    """With `masks`, each card also crosses out the cells that its modifiers hid."""
    tile = tile_for(answer.picture)
    heights = {node: _card(answer, tile, node, 0, 0)[1] for node in answer.attention}
    labels = [_label(answer, node).width for node in heights if node != answer.layout.root]
    arrangement = Arrangement(answer.layout, CARD, heights, max(labels, default=0) + 2 * PAD)
    tree_width = max((x + CARD for x, _ in arrangement.place(0, 0).corners.values()), default=0)
    inner = max(tree_width, PAD + tile.width + GAP + ANSWERS_WIDTH)
    drawing = Drawing(printable(answer.example.text), inner + 2 * MARGIN, 0)

    title, y = paragraph(styled(drawing.title, 13, INK, True), MARGIN, MARGIN, inner)
    y += GAP / 2
    left = MARGIN + PAD
    frame = Box(left, y, tile.width, tile.height, stroke=BORDER)
    ranking, bottom = _ranking(answer, left + tile.width + GAP, y)
    drawing.groups += [
        Group(title),
        Group([*tile.overview(left, y, answer), frame], "image"),
        Group(ranking, "answers", len(heights)),
    ]
    bottom = max(bottom, y + tile.height)

    corners, edges = arrangement.place(MARGIN, bottom + GAP)
    leaves_first = sorted(heights, key=lambda node: -arrangement.depths[node])
    for step, node in enumerate(leaves_first, 1):
        x, y = corners[node]
        shapes, foot = _card(answer, tile, node, x, y)
        if node in edges:
            shapes += _edge(answer, node, edges[node])
        area = Box(x + (CARD - tile.width) / 2, y + PAD, tile.width, tile.height)
        drawing.groups.append(Group(shapes, "node", step, node, area))
        if masks:
            drawing.groups.append(Group(tile.mask(area.x, area.y, answer.masks[node]), "mask", step))
        bottom = max(bottom, foot)
    if heights:
        key, of_masks, bottom = key_for(answer, MARGIN, bottom + GAP / 2, inner)
        drawing.groups += [Group(key, "key"), *[Group(of_masks, "mask")] * masks]
    drawing.height = bottom + MARGIN
    return drawing


def _card(answer: Reasoning, tile: Tile, node: int, x: float, y: float) -> tuple[list[Shape], float]:
    """Its shapes, of which the frame comes first, and its lower edge."""
    tree = answer.layout
    words = [Text(0, 0, str(node), 8, DIM)]
    for index, (word, owner) in enumerate(zip(tree.parse.words, tree.owners, strict=True)):
        if owner == node:
            is_own = index == tree.anchors[node]
            words += styled(word, 10, INK if is_own else DIM, is_own)
    phrase, bottom = paragraph(words, x + PAD, y + PAD + tile.height + 2, WIDTH)
    for note, colour in _notes(answer, node):
        line, bottom = paragraph(styled(note, 9, colour, True), x + PAD, bottom, WIDTH)
        phrase += line

    frame = Box(x, y, CARD, bottom + PAD - y, "#ffffff", BORDER, radius=5)
    if node == answer.astray:
        frame = frame._replace(stroke=WRONG, thickness=2)
    return [frame, *_map(answer, tile, node, x + (CARD - tile.width) / 2, y + PAD), *phrase], bottom + PAD


def _notes(answer: Reasoning, node: int) -> list[tuple[str, str]]:
    """What a card says below its words, each with its colour."""
    notes = []
    if answer.node_probabilities:
        label, probability = answer.verdict(node)
        notes.append((f"{label} {probability:.0%}", POLARITY_COLOURS.get(label, DIM)))
        if answer.parts:
            notes.append((f"{answer.lead(node):+.2f} for {answer.answer}", INK))
    if node in answer.unmatched_nodes:
        notes.append(("matches nothing", INK))
    elif answer.attention[node] is None:
        notes.append(("has no map", DIM))
    if answer.intervention and node in answer.intervention.pinned:
        notes.append(("pinned", CHANGED))
    if answer.intervention and node in answer.intervention.silenced:
        notes.append(("silenced", CHANGED))
    if node == answer.astray:
        notes.append(("not on its object", WRONG))
    return notes


def _map(answer: Reasoning, tile: Tile, node: int, x: float, y: float) -> list[Shape]:
    weights = answer.attention[node]
    if weights is None:
        return tile.without_map(x, y, is_dark=node in answer.unmatched_nodes)
    shapes = tile.attention(x, y, weights)
    if answer.intervention and node in answer.intervention.pinned:
        across, down = tile.point_of(answer.intervention.pinned[node], weights.shape)
        shapes += pin(x + across, y + down)
    return shapes


def _edge(answer: Reasoning, node: int, edge: Edge) -> list[Shape]:
    stroke = SILENCED if _is_silenced(answer, node) else EDGES[relation_kind(answer.layout.relations[node])]
    label = _label(answer, node)
    middle, baseline = edge.label_foot
    return [Line(edge.line, *stroke), label._replace(x=middle - label.width / 2, baseline=baseline)]


def _is_silenced(answer: Reasoning, node: int) -> bool:
    return answer.intervention is not None and node in answer.intervention.silenced


def _label(answer: Reasoning, node: int) -> Text:
    if _is_silenced(answer, node):
        return Text(0, 0, "silenced", 9, CHANGED)
    relation = answer.layout.relations[node]
    return Text(0, 0, printable(relation)[:20], 9, EDGES[relation_kind(relation)].colour)


def _ranking(answer: Reasoning, x: float, y: float) -> tuple[list[Shape], float]:
    shapes: list[Shape] = []
    for rank, (text, probability) in enumerate(islice(answer.probabilities.items(), TOP_ANSWERS)):
        shapes += [
            Box(x, y + 4, BAR, 9, "#e6e9ed"),
            Box(x, y + 4, BAR * probability, 9, "#0b66c3"),
            Text(x + BAR + 5, y + 12, f"{probability:.1%}", 9, DIM),
        ]
        words, bottom = paragraph(styled(text, 12, INK, rank == 0), x + BAR + 48, y, ANSWERS_WIDTH - BAR - 48)
        shapes += words
        y = max(bottom, y + 12 * LEADING) + 2

    lines = [
        styled(answer.describe_parts(), 9, INK, False),
        styled(answer.describe_intervention(), 9, CHANGED, True),
    ]
    if answer.is_right is not None:
        verdict = "Correct" if answer.is_right else f"Wrong. The answer is {answer.example.answer}"
        lines.append(styled(verdict, 12, RIGHT if answer.is_right else WRONG, True))
    if answer.unknown_words:
        lines.append(styled(f"Never seen: {answer.describe_unknown_words()}", 9, DIM, False))
    if answer.unmatched:
        lines.append(styled(f"Matches nothing: {', '.join(answer.unmatched)}", 9, DIM, False))
    for line in filter(None, lines):
        words, y = paragraph(line, x, y + 2, ANSWERS_WIDTH)
        shapes += words
    return shapes, y
