"""Trees as flat arrays, and their collation into the levels that `forward` follows."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from acmn.data.inputs.open_vocabulary.phrases import PhraseVectors
from acmn.data.io.feature_cache import JoinedArrays
from acmn.data.words.roles import roles_of_nodes, roles_of_words
from acmn.model.batch import PADDING, Forest, Texts, WordRole
from parsers import Tree, relation_index, relation_kind
from parsers.pruning import NOUN_TAGS

# The LSTM drops the texts that have ended once these shares of them are left, if there are enough to gain.
SPAN_SHARES = (0.5, 0.2)
MIN_TEXTS_FOR_SPANS = 24


class Corpus:
    """Holds each tree in a few bytes a word, so that 700,000 of them fit in memory."""

    def __init__(
        self,
        trees: Iterable[Tree],
        encode: Callable[[Sequence[str]], list[int]],
        read: Callable[[str], str | None] = str.lower,
    ) -> None:
        """`encode` gives the ids of a text's words. `read` gives the word that one is taken for, if any."""
        #: What a frozen text encoder made of each tree's words.
        self.vectors: JoinedArrays | None = None
        #: For the open input, its words, phrases and whole text.
        self.phrases: PhraseVectors | None = None
        lengths = array("i")  # for each tree, its words
        sizes = array("i")  # and its nodes
        tokens = array("i")
        owners, anchors, parents, depths, relations, kinds, nouns = (array("h") for _ in range(7))
        word_roles, node_roles, are_sets, links = (array("b") for _ in range(4))
        for tree in trees:
            words = list(map(read, tree.parse.words))
            own_roles = roles_of_words(words, tree.parse.tags)
            of_nodes = roles_of_nodes(
                tree, [a or b.lower() for a, b in zip(words, tree.parse.words, strict=True)], own_roles
            )
            word_roles.extend(own_roles)
            node_roles.extend(of_nodes.roles)
            are_sets.extend(of_nodes.are_sets)
            links.extend(of_nodes.links)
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
        #: trees: the number of words in each.
        self.lengths = np.asarray(lengths, np.int64)
        self._sizes = np.asarray(sizes, np.int64)
        #: trees: how well the model knows each one's words, from 0 to 1.
        self.familiarity = np.ones(len(lengths))
        self._first_word = _starts(self.lengths)
        self._first_node = _starts(self._sizes)
        self._tokens = np.asarray(tokens)
        self._owners = np.asarray(owners)
        self._anchors = np.asarray(anchors)
        self._parents = np.asarray(parents)
        self._depths = np.asarray(depths)
        self._relations = np.asarray(relations)
        self._kinds = np.asarray(kinds)
        self._word_roles = np.asarray(word_roles)
        self._node_roles = np.asarray(node_roles)
        self._links = np.asarray(links)
        self._is_set = np.asarray(are_sets, bool)
        self._is_noun_or_root = np.asarray(nouns, bool) | (self._parents < 0)

    def collate(self, tree_of_example: np.ndarray, image_of_example: np.ndarray) -> tuple[Texts, Forest]:
        """A batch's texts and forest. Both arguments have an entry for each example."""
        texts = self._texts(tree_of_example)
        sizes = self._sizes[tree_of_example]
        # These have an entry for each node of the batch, example by example.
        example = np.repeat(np.arange(len(sizes)), sizes)
        first_of_tree = _starts(sizes)[example]
        stored = self._first_node[tree_of_example][example] + np.arange(len(example)) - first_of_tree
        level = self._depths[stored].max() - self._depths[stored].astype(np.int64)
        image = image_of_example[example]
        slot, slots = _pad_index(level, image)
        own_slot, own_slots = _pad_index(level, example)
        parent = rank_within(level)[first_of_tree + np.maximum(self._parents[stored], 0)]
        word = texts.of_example.numpy()[example] * texts.tokens.shape[1] + self._anchors[stored]

        by_level = np.argsort(level, kind="stable")
        stored = stored[by_level]
        forest = Forest(
            word=_long(word[by_level]),
            relation=_long(self._relations[stored]),
            kind=_long(self._kinds[stored]),
            is_noun_or_root=_long(self._is_noun_or_root[stored]),
            parent=_long(parent[by_level]),
            image=_long(image[by_level]),
            slot=_long(slot[by_level]),
            example=_long(example[by_level]),
            own_slot=_long(own_slot[by_level]),
            sizes=tuple(np.bincount(level).tolist()),
            slots=slots,
            own_slots=own_slots,
            phrases=self.phrases and torch.from_numpy(self.phrases.table[self.phrases.of_nodes[stored]]),
            role=_long(self._node_roles[stored]),
            link=_long(self._links[stored]),
            is_set=torch.from_numpy(self._is_set[stored]),
        )
        return texts, forest

    def edges(self) -> np.ndarray:
        """For each node of each tree: its word, its relation and its parent's word, as one number.

        Describing words count as one, since any of them may stand for any other.
        """
        anchors = np.repeat(self._first_word, self._sizes) + self._anchors
        words = np.where(self._word_roles[anchors] == WordRole.STRUCTURAL, self._tokens[anchors], PADDING)
        words = words.astype(np.int64)
        parents = words[np.repeat(self._first_node, self._sizes) + np.maximum(self._parents, 0)]
        return (words << 36) + (parents * (self._parents >= 0) << 10) + self._relations

    def sum_by_tree(self, of_nodes: np.ndarray) -> np.ndarray:
        """nodes -> trees"""
        return np.add.reduceat(of_nodes.astype(float), self._first_node)

    def node_order(self, tree: int) -> np.ndarray:
        """Which of a tree's nodes each of its rows in a forest is."""
        start = self._first_node[tree]
        return np.argsort(-self._depths[start : start + self._sizes[tree]], kind="stable")

    def _texts(self, tree_of_example: np.ndarray) -> Texts:
        distinct, of_example = np.unique(tree_of_example, return_inverse=True)
        longest_first = np.argsort(-self.lengths[distinct], kind="stable")
        distinct = distinct[longest_first]
        lengths = self.lengths[distinct]
        steps = np.arange(lengths[0])
        inside = steps < lengths[:, None]
        stored = np.where(inside, self._first_word[distinct, None] + steps, 0)
        shares = (*SPAN_SHARES, 0) if len(lengths) >= MIN_TEXTS_FOR_SPANS else (0,)
        stops = sorted({int(lengths[int(share * len(lengths))]) for share in shares})
        vectors = None
        if self.vectors:
            vectors = torch.from_numpy(self.vectors[distinct])
        elif self.phrases:
            vectors = torch.from_numpy(self.phrases.table[self.phrases.of_words[stored]])
        return Texts(
            tokens=_long(np.where(inside, self._tokens[stored], PADDING)),
            lengths=_long(lengths),
            owners=_long(np.where(inside, self._owners[stored], steps)),
            spans=tuple((int((lengths > start).sum()), stop) for start, stop in pairwise([0, *stops])),
            of_example=_long(np.argsort(longest_first)[of_example]),
            vectors=vectors,
            roles=_long(np.where(inside, self._word_roles[stored], WordRole.STRUCTURAL)),
        )


def _pad_index(level: np.ndarray, owner: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
    """Each node's place in its level's table, which has a row for each owner, and each table's width."""
    column = rank_within(level * (owner.max() + 1) + owner)
    slots = np.zeros(level.max() + 1, np.int64)
    np.maximum.at(slots, level, column + 1)
    return owner * slots[level] + column, tuple(slots.tolist())


def _depths(parents: Sequence[int]) -> list[int]:
    depths = []
    for ancestor in parents:
        depth = 0
        while ancestor >= 0:
            depth += 1
            ancestor = parents[ancestor]
        depths.append(depth)
    return depths


def _starts(sizes: np.ndarray) -> np.ndarray:
    return np.cumsum(sizes) - sizes


def rank_within(groups: np.ndarray) -> np.ndarray:
    """For each item, how many earlier items share its group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(groups)) - _starts(np.bincount(groups))[groups[order]]
    return ranks


def _long(values: np.ndarray) -> Tensor:
    return torch.from_numpy(values.astype(np.int64, copy=False))
