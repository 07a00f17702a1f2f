"""Products between one level's nodes and their images' cells, without copying the cells for each node."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

import torch
from einops import rearrange
from torch import Tensor

from acmn.model.batch import Cells, Detections, Edits, Forest, Link, NodeRole
from parsers import Kind

Rows = TypeVar("Rows", bound=Tensor | tuple[Tensor, ...])


class Dealer:
    """What needs nothing from the children is computed once for all nodes, and dealt out to the levels.

    On a CPU, most of a level's time is the fixed cost of each operation, however few its nodes.
    """

    def __init__(self, forest: Forest, w: Tensor) -> None:
        """w: nodes width"""
        self.forest = forest
        self.w = w
        self._sizes = [0, *forest.sizes]  # The deepest level's children are no rows.
        self._dealt: dict[Hashable, list[Any]] = {}

    def deal(self, compute: Callable[..., Rows], *arguments: Hashable) -> list[Rows]:
        """`compute(w, forest, *arguments)` gives a row for each node, in a tensor or a NamedTuple of them."""
        key = (compute, *arguments)
        if key not in self._dealt:
            self._dealt[key] = self._split(compute(self.w, self.forest, *arguments))
        return self._dealt[key]

    def _split(self, rows: Any) -> list[Any]:
        if isinstance(rows, Tensor):
            return list(rows.split(self._sizes))
        return [rows._make(fields) for fields in zip(*map(self._split, rows), strict=True)]


class Level:
    """The nodes at one depth. They sit in a padded (images slots) table, so a product is one batched matmul.

    positions: nodes xy cells
    log_presence: nodes cells
    is_noun_or_root: nodes 1
    """

    def __init__(self, cells: Cells, dealer: Dealer, number: int) -> None:
        """The deepest level is number 0."""
        forest = dealer.forest
        start = sum(forest.sizes[:number])
        #: Where this level stands in the forest.
        self.rows = rows = slice(start, start + forest.sizes[number])
        self._child_rows = slice(sum(forest.sizes[:number][:-1]), start)
        self.is_noun_or_root = forest.is_noun_or_root[rows, None]
        self._cells = cells
        self._features = cells.features
        self._forest = forest
        self._dealer = dealer
        self._number = number
        self._image = forest.image[rows]
        self._slot = forest.slot[rows]
        self._slots = forest.slots[number]
        self._parent_of_child = forest.parent[self._child_rows]
        self.positions = self.per_node(rearrange(cells.positions, "images cells xy -> images xy cells"))
        self.log_presence = self.per_node(cells.log_presence)

    def own(self, compute: Callable[..., Rows], *arguments: Hashable) -> Rows:
        """This level's rows of `compute(w, forest, *arguments)`, which runs once for the whole forest."""
        return self._dealer.deal(compute, *arguments)[self._number + 1]

    def children(self, compute: Callable[..., Rows], *arguments: Hashable) -> Rows:
        """The same, for the level below."""
        return self._dealer.deal(compute, *arguments)[self._number]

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
    def is_set(self) -> Tensor:
        """nodes 1"""
        return self.own(_is_set)

    @property
    def child_is_set(self) -> Tensor:
        """children 1"""
        return self.children(_is_set)

    @property
    def child_is_modifier(self) -> Tensor:
        """children"""
        return self.children(_is_modifier)

    def has_role(self, *roles: NodeRole) -> Tensor:
        """nodes 1: whether each has one of these"""
        return self.own(_has_role, *roles)

    def child_is(self, link: Link) -> Tensor:
        """children 1"""
        return self.children(_has_link, link)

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
        images = matrices.shape[0]
        padded = vectors.new_zeros(images * self._slots, vectors.shape[1]).index_copy_(0, self._slot, vectors)
        product = torch.bmm(padded.view(images, self._slots, -1), matrices)
        return product.view(images * self._slots, -1).index_select(0, self._slot)

    def sum_children(self, messages: Tensor) -> Tensor:
        """children ... -> nodes ..., and zero for a leaf"""
        sums = messages.new_zeros(self._slot.shape[0], *messages.shape[1:])
        return sums.index_add_(0, self._parent_of_child, messages)

    def override_scores(self, scores: Tensor) -> Tensor:
        """nodes cells, unchanged. An attention passes its scores through here, so that pins can act."""
        return scores


class EditedLevel(Level):
    """A level under interventions."""

    def __init__(self, cells: Cells, dealer: Dealer, number: int, edits: Edits) -> None:
        super().__init__(cells, dealer, number)
        self._is_pinned = edits.pinned[self.rows, None]
        self._pin_scores = edits.scores[self.rows].gather(1, self.per_node(cells.origin))
        self._silenced_children = edits.silenced[self._child_rows].nonzero()[:, 0]

    def sum_children(self, messages: Tensor) -> Tensor:
        """Without the silenced children."""
        return super().sum_children(messages.index_fill(0, self._silenced_children, 0))

    def override_scores(self, scores: Tensor) -> Tensor:
        """A pinned node's scores are the pin's."""
        return torch.where(self._is_pinned, self._pin_scores, scores)


def levels_of(forest: Forest, w: Tensor, cells: Cells, edits: Edits | None) -> Iterator[Level]:
    """From the deepest level to the roots. w: nodes width"""
    dealer = Dealer(forest, w)
    for number in range(len(forest.sizes)):
        yield Level(cells, dealer, number) if edits is None else EditedLevel(cells, dealer, number, edits)


def _is_set(w: Tensor, forest: Forest) -> Tensor:
    assert forest.is_set is not None
    return forest.is_set[:, None]


def _is_modifier(w: Tensor, forest: Forest) -> Tensor:
    return forest.kind == Kind.MODIFIER


def _has_role(w: Tensor, forest: Forest, *roles: NodeRole) -> Tensor:
    return forest.has_role(*roles)


def _has_link(w: Tensor, forest: Forest, link: Link) -> Tensor:
    assert forest.link is not None
    return forest.link[:, None] == link
