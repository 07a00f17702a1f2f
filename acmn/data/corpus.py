"""Trees as flat arrays, and the level schedule that `forward` follows."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from acmn.data.store import Rows
from acmn.model.batch import PADDING, Forest, Texts
from parsers import Tree, relation_index, relation_kind
from parsers.pruning import NOUN_TAGS

# The LSTM drops the texts that have ended once these shares of them are left, if there are enough to gain.
SPAN_SHARES = (0.5, 0.2)
FEWEST_FOR_SPANS = 24


class Corpus:
    """Holds each tree in a few bytes a word, so that 700,000 of them fit in memory."""

    def __init__(self, trees: Iterable[Tree], encode: Callable[[Sequence[str]], list[int]]) -> None:
        #: What a frozen text encoder made of each tree's words.
        self.vectors: Rows | None = None
        tokens, lengths, sizes = array("i"), array("i"), array("i")
        owners, anchors, parents, depths, relations, kinds, nouns = (array("h") for _ in range(7))
        for tree in trees:
            lengths.append(len(tree.owners))
            sizes.append(len(tree.anchors))
            tokens.extend(encode(tree.parse.words))
            owners.extend([tree.anchors[node] for node in tree.owners])
            anchors.extend(tree.anchors)
            parents.extend(tree.parents)
            depths.extend(_depths(tree.parents))
            relations.extend(map(relation_index, tree.relations))
            kinds.extend(map(relation_kind, tree.relations))
            nouns.extend([tree.parse.tags[anchor] in NOUN_TAGS for anchor in tree.anchors])
        self._names_thing = np.asarray(nouns, bool) | (np.asarray(parents) < 0)
        self._tokens, self._owners = np.asarray(tokens), np.asarray(owners)
        self._anchors, self._parents, self._depths = (
            np.asarray(anchors),
            np.asarray(parents),
            np.asarray(depths),
        )
        self._relations, self._kinds = np.asarray(relations), np.asarray(kinds)
        self._lengths, self._sizes = np.asarray(lengths, np.int64), np.asarray(sizes, np.int64)
        self._first_word, self._first_node = _starts(self._lengths), _starts(self._sizes)

    def schedule(self, tree_of_example: np.ndarray, image_of_example: np.ndarray) -> tuple[Texts, Forest]:
        texts = self._texts(tree_of_example)
        sizes = self._sizes[tree_of_example]
        example = np.repeat(np.arange(len(sizes)), sizes)
        first_of_tree = _starts(sizes)[example]
        stored = self._first_node[tree_of_example][example] + np.arange(len(example)) - first_of_tree

        level = self._depths[stored].max() - self._depths[stored].astype(np.int64)
        image = image_of_example[example]
        slot, slots = _seat(level, image)
        own_slot, own_slots = _seat(level, example)
        parent = _rank_within(level)[first_of_tree + np.maximum(self._parents[stored], 0)]
        word = texts.of_example.numpy()[example] * texts.tokens.shape[1] + self._anchors[stored]

        order = np.argsort(level, kind="stable")
        columns = (
            word,
            self._relations[stored],
            self._kinds[stored],
            self._names_thing[stored],
            parent,
            image,
            slot,
            example,
            own_slot,
        )
        forest = (
            *(_long(c[order]) for c in columns),
            tuple(np.bincount(level).tolist()),
            slots,
            own_slots,
        )
        return texts, Forest._make(forest)

    def node_order(self, tree: int) -> np.ndarray:
        """Which of a tree's nodes each of its rows in a forest is."""
        start = self._first_node[tree]
        return np.argsort(-self._depths[start : start + self._sizes[tree]], kind="stable")

    def _texts(self, tree_of_example: np.ndarray) -> Texts:
        distinct, of_example = np.unique(tree_of_example, return_inverse=True)
        longest_first = np.argsort(-self._lengths[distinct], kind="stable")
        distinct = distinct[longest_first]
        lengths = self._lengths[distinct]
        steps = np.arange(lengths[0])
        inside = steps < lengths[:, None]
        stored = np.where(inside, self._first_word[distinct, None] + steps, 0)
        shares = (*SPAN_SHARES, 0) if len(lengths) >= FEWEST_FOR_SPANS else (0,)
        stops = sorted({int(lengths[int(share * len(lengths))]) for share in shares})
        return Texts(
            tokens=_long(np.where(inside, self._tokens[stored], PADDING)),
            lengths=_long(lengths),
            owners=_long(np.where(inside, self._owners[stored], steps)),
            spans=tuple((int((lengths > start).sum()), stop) for start, stop in pairwise([0, *stops])),
            of_example=_long(np.argsort(longest_first)[of_example]),
            vectors=torch.from_numpy(self.vectors[distinct]) if self.vectors else None,
        )


def _seat(level: np.ndarray, owner: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
    """Each node's place in its level's table, which has a row for each owner, and each table's width."""
    seat = _rank_within(level * (owner.max() + 1) + owner)
    slots = np.zeros(level.max() + 1, np.int64)
    np.maximum.at(slots, level, seat + 1)
    return owner * slots[level] + seat, tuple(slots.tolist())


def _depths(parents: Sequence[int]) -> list[int]:
    depths = []
    for ancestor in parents:
        depth = 0
        while ancestor >= 0:
            depth, ancestor = depth + 1, parents[ancestor]
        depths.append(depth)
    return depths


def _starts(sizes: np.ndarray) -> np.ndarray:
    return np.cumsum(sizes) - sizes


def _rank_within(groups: np.ndarray) -> np.ndarray:
    """For each item, how many earlier items share its group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(groups)) - _starts(np.bincount(groups))[groups[order]]
    return ranks


def _long(values: np.ndarray) -> Tensor:
    return torch.from_numpy(values.astype(np.int64, copy=False))
