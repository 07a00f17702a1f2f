"""From a user's pins and silences to the `Edits` that the network obeys."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch

from acmn.errors import AcmnError
from acmn.model.batch import Edits
from parsers import Tree

NodeName = int | str
Place = int | Sequence[float]  # a region's number, or (x, y) as fractions of the image
CERTAIN = 30.0
# A pin is a bump this many cells wide, so that the cell that stands for a nearby object still wins.
PIN_RADIUS = 1.0


def intervene(
    tree: Tree,
    row_of: np.ndarray,
    shape: Sequence[int],
    pins: Mapping[int, Place],
    silence: Iterable[int],
) -> Edits:
    """The edits for a forest of one tree. `row_of` gives each node's row in it, and `shape` is the cells'."""
    edits = Edits.none(len(row_of), int(np.prod(shape)))
    for node, place in pins.items():
        row = row_of[node]
        edits.pinned[row] = True
        edits.scores[row] = torch.from_numpy(pin_scores(place, shape))
    for node in silence:
        if node == tree.root:
            raise AcmnError(f"node {node} is the root, and silencing it would leave nothing to answer from")
        edits.silenced[row_of[node]] = True
    return edits


def find_node(tree: Tree, name: NodeName) -> int:
    """The node with this number, or the only one with these words."""
    labels = tree.labels()
    if isinstance(name, str):
        phrase = f" {' '.join(name.lower().split())} "
        matches = [node for node, label in enumerate(labels) if phrase in f" {label.lower()} "]
    else:
        matches = [name] if 0 <= name < len(labels) else []
    if len(matches) != 1:
        nodes = ", ".join(f"{node} '{label}'" for node, label in enumerate(labels))
        raise AcmnError(f"{name!r} names {'more than one' if matches else 'no'} node; the nodes are {nodes}")
    return matches[0]


def pin_scores(place: Place, shape: Sequence[int]) -> np.ndarray:
    """cells: scores that put a node's attention there"""
    if len(shape) == 1:
        if not isinstance(place, int | np.integer) or not 0 <= place < shape[0]:
            raise AcmnError(f"cannot pin to {place}: give an object's number, from 0 to {shape[0] - 1}")
        return np.where(np.arange(shape[0]) == place, CERTAIN, -CERTAIN)
    if not isinstance(place, Sequence) or len(place) != 2 or not all(0 <= value <= 1 for value in place):
        raise AcmnError(f"cannot pin to {place}: give x,y as fractions of the image, each from 0 to 1")
    rows, columns = np.indices(shape) + 0.5
    distance = np.hypot(columns - place[0] * shape[1], rows - place[1] * shape[0]).ravel()
    return CERTAIN * np.minimum(0.25, PIN_RADIUS - distance)
