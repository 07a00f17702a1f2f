"""Products between one level's nodes and their images' cells, without copying the cells for each node."""

from collections.abc import Iterator

import torch
from einops import rearrange
from torch import Tensor

from acmn.model.batch import Cells, Detections, Edits, Forest, Link, NodeRole
from parsers import Kind


class Level:
    """The nodes at one depth. They sit in a padded (images slots) table, so a product is one batched matmul.

    positions: nodes xy cells
    log_presence: nodes cells
    is_noun_or_root: nodes 1
    """

    def __init__(self, cells: Cells, forest: Forest, rows: slice, child_rows: slice, slots: int) -> None:
        """`rows` and `child_rows` are where this level and the one below stand in the forest."""
        self.rows = rows
        self.is_noun_or_root = forest.is_noun_or_root[rows, None]
        self.child_is_modifier = forest.kind[child_rows] == Kind.MODIFIER
        self._image = forest.image[rows]
        self._cells = cells
        self._features = cells.features
        self._forest = forest
        self._child_rows = child_rows
        self._slot = forest.slot[rows]
        self._slots = slots
        self._parent_of_child = forest.parent[child_rows]
        self.positions = self.per_node(rearrange(cells.positions, "images cells xy -> images xy cells"))
        self.log_presence = self.per_node(cells.log_presence)

    @property
    def detections(self) -> Detections:
        """For the open input, of every image."""
        assert self._cells.detections is not None
        return self._cells.detections

    @property
    def phrases(self) -> Tensor:
        """nodes queries channels, for the open input"""
        assert self._forest.phrases is not None
        return self._forest.phrases[self.rows].to(self._features.dtype)

    @property
    def descriptions(self) -> Tensor | None:
        """nodes width, from a text encoder that keeps the describing words out of w"""
        return None if self._forest.descriptions is None else self._forest.descriptions[self.rows]

    @property
    def is_set(self) -> Tensor:
        """nodes 1"""
        assert self._forest.is_set is not None
        return self._forest.is_set[self.rows, None]

    @property
    def child_is_set(self) -> Tensor:
        """children 1"""
        assert self._forest.is_set is not None
        return self._forest.is_set[self._child_rows, None]

    def has_role(self, role: NodeRole, *others: NodeRole) -> Tensor:
        """nodes 1: whether each has one of these"""
        assert self._forest.role is not None
        has = self._forest.role[self.rows, None] == role
        return has | self.has_role(*others) if others else has

    def child_is(self, link: Link) -> Tensor:
        """children 1"""
        assert self._forest.link is not None
        return self._forest.link[self._child_rows, None] == link

    def per_node(self, per_image: Tensor) -> Tensor:
        """images ... -> nodes ..."""
        return per_image.index_select(0, self._image)

    def match(self, queries: Tensor) -> Tensor:
        """nodes width -> nodes cells: the dot product with each cell of the node's image"""
        return self.multiply(queries, self._features.mT)

    def pool(self, weights: Tensor) -> Tensor:
        """nodes cells -> nodes width: the weighted sum of the cells of the node's image"""
        return self.multiply(weights, self._features)

    def multiply(self, vectors: Tensor, matrices: Tensor) -> Tensor:
        """nodes inner, images inner outer -> nodes outer: each node's vector times its image's matrix"""
        images = len(matrices)
        padded = vectors.new_zeros(images * self._slots, vectors.shape[1]).index_copy_(0, self._slot, vectors)
        product = torch.bmm(padded.view(images, self._slots, -1), matrices)
        return product.view(images * self._slots, -1).index_select(0, self._slot)

    def sum_children(self, messages: Tensor) -> Tensor:
        """children ... -> nodes ..., and zero for a leaf"""
        sums = messages.new_zeros(len(self._slot), *messages.shape[1:])
        return sums.index_add_(0, self._parent_of_child, messages)

    def override_scores(self, scores: Tensor) -> Tensor:
        """nodes cells, unchanged. An attention passes its scores through here, so that pins can act."""
        return scores


class EditedLevel(Level):
    """A level under interventions."""

    def __init__(
        self, cells: Cells, forest: Forest, rows: slice, child_rows: slice, slots: int, edits: Edits
    ) -> None:
        super().__init__(cells, forest, rows, child_rows, slots)
        self._is_pinned = edits.pinned[rows, None]
        self._pin_scores = edits.scores[rows].gather(1, self.per_node(cells.origin))
        self._silenced_children = edits.silenced[child_rows].nonzero()[:, 0]

    def sum_children(self, messages: Tensor) -> Tensor:
        """Without the silenced children."""
        return super().sum_children(messages.index_fill(0, self._silenced_children, 0))

    def override_scores(self, scores: Tensor) -> Tensor:
        """A pinned node's scores are the pin's."""
        return torch.where(self._is_pinned, self._pin_scores, scores)


def levels_of(forest: Forest, cells: Cells, edits: Edits | None) -> Iterator[Level]:
    """From the deepest level to the roots."""
    child_rows = slice(0, 0)
    for size, slots in zip(forest.sizes, forest.slots, strict=True):
        rows = slice(child_rows.stop, child_rows.stop + size)
        if edits is None:
            yield Level(cells, forest, rows, child_rows, slots)
        else:
            yield EditedLevel(cells, forest, rows, child_rows, slots, edits)
        child_rows = rows
