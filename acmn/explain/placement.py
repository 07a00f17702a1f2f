"""Where each card and edge of a tree goes."""

import math
from collections.abc import Mapping
from itertools import count
from typing import NamedTuple

from parsers import Tree

Point = tuple[float, float]

GAP = 12.0
EDGE_SPAN = 30.0  # between two levels, besides the labels
LABEL_HEIGHT = 14.0
MAX_COLUMNS = 6


class Edge(NamedTuple):
    """From a parent to a child."""

    line: tuple[Point, ...]
    label_foot: Point  # the middle of its baseline


class Placement(NamedTuple):
    """By node."""

    corners: dict[int, Point]  # each card's upper left
    edges: dict[int, Edge]


class Arrangement:
    """Each leaf has a lane, and each other node is centred among its children, so no two cards can meet."""

    def __init__(self, tree: Tree, width: float, heights: Mapping[int, float], label_width: float) -> None:
        """`width` and `heights` are the cards', and `label_width` the room that an edge's label needs."""
        self.tree = tree
        self.width = width
        self.heights = heights
        self.label_width = label_width
        self.lanes: dict[int, float] = {}
        self.depths: dict[int, int] = {}
        self._free_lanes = count()
        if heights:
            self._give_lanes(tree.root, 0)

    def place(self, left: float, top: float) -> Placement:
        """Most questions are long chains, which fit a page better lying down."""
        is_long = max(self.depths.values(), default=0) > max(self.lanes.values(), default=0) + 1
        return self._lying(left, top) if is_long else self._standing(left, top)

    def _give_lanes(self, node: int, depth: int) -> float:
        self.depths[node] = depth
        children = [child for child, parent in enumerate(self.tree.parents) if parent == node]
        below = [self._give_lanes(child, depth + 1) for child in children]
        self.lanes[node] = (below[0] + below[-1]) / 2 if below else next(self._free_lanes)
        return self.lanes[node]

    def _standing(self, left: float, top: float) -> Placement:
        """The root on top. An edge slants only between the rows, and its label sits right above the child."""
        tallest = max(self.heights.values(), default=0)
        pitch = tallest + EDGE_SPAN + LABEL_HEIGHT
        corners = {
            node: (left + lane * (self.width + GAP), top + self.depths[node] * pitch)
            for node, lane in self.lanes.items()
        }
        edges = {}
        for node, (x, y) in corners.items():
            if node != self.tree.root:
                parent = self.tree.parents[node]
                start = corners[parent][0] + self.width / 2
                above = corners[parent][1]
                end = x + self.width / 2
                line = (
                    (start, above + self.heights[parent]),
                    (start, above + tallest + 4),
                    (end, y - LABEL_HEIGHT - 5),
                    (end, y - LABEL_HEIGHT),
                )
                edges[node] = Edge(line, (end, y - 4))
        return Placement(corners, edges)

    def _lying(self, left: float, top: float) -> Placement:
        """The root on the left. An edge's label sits on its level stretch, just before the child.

        A tree too deep for one row goes on below, as a line of text does.
        """
        room = self.label_width
        pitch = self.width + room + (EDGE_SPAN if max(self.lanes.values()) else 0)
        middle = min(self.heights.values()) / 2
        levels = max(self.depths.values()) + 1
        rows = math.ceil(levels / MAX_COLUMNS)
        columns = math.ceil(levels / rows)
        indent = room if rows > 1 else 0
        corners = {}
        row_tops = [top]
        for row in range(rows):
            nodes = [node for node, depth in self.depths.items() if depth // columns == row]
            first_lane = min(self.lanes[node] for node in nodes)
            for node in nodes:
                y = row_tops[-1] + (self.lanes[node] - first_lane) * (max(self.heights.values()) + GAP)
                corners[node] = left + indent + self.depths[node] % columns * pitch, y
            row_tops.append(max(corners[node][1] + self.heights[node] for node in nodes) + 2 * GAP)

        edges = {}
        for node, (x, y) in corners.items():
            if node != self.tree.root:
                start, level = corners[self.tree.parents[node]]
                line = [(start + self.width, level + middle)]
                if self.depths[node] % columns == 0:
                    turn = start + self.width + GAP / 2
                    between = row_tops[self.depths[node] // columns] - GAP
                    line += [(turn, level + middle), (turn, between), (x - room, between)]
                line += [(x - room, y + middle), (x, y + middle)]
                edges[node] = Edge(tuple(line), (x - room / 2, y + middle - 5))
        return Placement(corners, edges)
