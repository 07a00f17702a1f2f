"""Products between one level's nodes and their images' cells, without copying the cells per node."""

from collections.abc import Iterator

import torch
from einops import rearrange
from torch import Tensor

from acmn.model.batch import Cells, Edits, Forest


class Level:
    """Nodes are seated in a padded (images slots) table, so each product is one batched matmul."""

    def __init__(self, cells: Cells, forest: Forest, rows: slice, slots: int) -> None:
        image = forest.image[rows]
        self.rows = rows
        self.names_thing = forest.names_thing[rows, None]
        self._features = cells.features
        self._slot = forest.slot[rows]
        self._slots = slots
        self.positions = rearrange(cells.positions, "images cells xy -> images xy cells").index_select(
            0, image
        )
        self.log_presence = cells.log_presence.index_select(0, image)

    def match(self, queries: Tensor) -> Tensor:
        """nodes heads width -> nodes heads cells"""
        return self._multiply(queries, self._features.mT)

    def pool(self, weights: Tensor) -> Tensor:
        """nodes cells -> nodes width"""
        return self._multiply(weights[:, None], self._features)[:, 0]

    def steer(self, scores: Tensor) -> Tensor:
        """Where an intervention may replace the attention's scores."""
        return scores

    def send(self, messages: Tensor) -> Tensor:
        """Where an intervention may hold back what the nodes tell their parents."""
        return messages

    def _multiply(self, rows: Tensor, matrices: Tensor) -> Tensor:
        images, (_, heads, inner) = len(matrices), rows.shape
        seated = rows.new_zeros(images * self._slots, heads, inner).index_copy_(0, self._slot, rows)
        product = torch.bmm(seated.view(images, self._slots * heads, inner), matrices)
        return product.view(images * self._slots, heads, -1).index_select(0, self._slot)


class EditedLevel(Level):
    def __init__(self, cells: Cells, forest: Forest, rows: slice, slots: int, edits: Edits) -> None:
        super().__init__(cells, forest, rows, slots)
        self._edits = Edits._make(column[rows] for column in edits)
        self._origin = cells.origin.index_select(0, forest.image[rows])

    def steer(self, scores: Tensor) -> Tensor:
        return torch.where(self._edits.pinned[:, None], self._edits.scores.gather(1, self._origin), scores)

    def send(self, messages: Tensor) -> Tensor:
        return messages * ~self._edits.silenced[:, None]


def levels_of(forest: Forest, cells: Cells, edits: Edits | None) -> Iterator[Level]:
    start = 0
    for size, slots in zip(forest.sizes, forest.slots, strict=True):
        rows = slice(start, start + size)
        yield (
            Level(cells, forest, rows, slots)
            if edits is None
            else EditedLevel(cells, forest, rows, slots, edits)
        )
        start += size
