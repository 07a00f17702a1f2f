"""Which map each node of an answer has."""

import numpy as np

from acmn.data.inputs.open_vocabulary.phrases import names_a_thing
from acmn.model.batch import Batch, NodeRole, Reading
from acmn.model.tree.grounded import matches_nothing
from acmn.model.tree.maps import finds_nothing, has_no_map, scatter_to_grid
from parsers import Tree


class NodeMaps:
    """Of one batch. A baseline has none."""

    def __init__(self, batch: Batch, reading: Reading) -> None:
        self._has_maps = reading.attention is not None
        if reading.attention is None or reading.mask is None:
            return
        shape = -1, *reading.cells.shape
        self._attention = scatter_to_grid(reading.attention, 0, batch, reading.cells).reshape(shape)
        self._masks = scatter_to_grid(reading.mask, 1, batch, reading.cells).reshape(shape)
        is_free = np.ones(len(self._masks), bool) if batch.edits is None else ~batch.edits.pinned.numpy()
        self._is_unseen = matches_nothing(batch.forest, reading.cells).numpy() & is_free
        self._is_empty = finds_nothing(batch, reading)
        self._is_blind = has_no_map(batch, reading) & is_free
        assert batch.forest.role is not None
        self._looks = (batch.forest.role != NodeRole.SHOWS).numpy()

    def of_tree(
        self, tree: Tree, rows: list[int]
    ) -> tuple[dict[int, np.ndarray | None], dict[int, np.ndarray], list[int]]:
        """Each node's attention and its mask, and the nodes that match nothing. `rows` are the forest's."""
        if not self._has_maps:
            return {}, {}, []
        unmatched = [
            node
            for node, row in enumerate(rows)
            if (self._is_empty[row] and self._looks[row])
            or (self._is_unseen[row] and names_a_thing(tree, node))
        ]
        attention = {
            node: None
            if node in unmatched or self._is_empty[row] or self._is_blind[row]
            else self._attention[row]
            for node, row in enumerate(rows)
        }
        return attention, {node: self._masks[row] for node, row in enumerate(rows)}, unmatched
