"""Words, phrases, whole texts and answers, in the spaces that they share with a photograph's cells."""

from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from acmn.data.inputs.open_vocabulary.towers import Tower
from acmn.data.words.roles import ABSTRACT_NOUNS, GENERIC_NOUNS, is_among
from parsers import Tree
from parsers.pruning import NOUN_TAGS

# What a node's phrase keeps of the words that were pruned into it.
DESCRIBING_TAGS = NOUN_TAGS | {"ADJ", "VERB"}


class Phrases:
    """The distinct texts that a corpus's trees need, and which one each word and node has."""

    def __init__(self, are_descriptions: bool) -> None:
        """The matcher reads a text only if it describes something, as a question does not."""
        self.are_descriptions = are_descriptions
        self.for_detector: dict[str, int] = {}
        self.for_matcher: dict[str, int] = {}
        self.of_words = array("i")
        self.of_nodes = array("i")  # for each node: its word, its phrase, and the whole text twice

    def add(self, tree: Tree) -> Tree:
        """After the trees that came before. It is returned, so that trees can stream through."""
        words = [_number(word.lower(), self.for_detector) for word in tree.parse.words]
        text = " ".join(
            w.lower() for w, tag in zip(tree.parse.words, tree.parse.tags, strict=True) if tag != "PUNCT"
        )
        for_matcher = _number(text, self.for_matcher) if self.are_descriptions else 0
        whole = _number(text, self.for_detector), for_matcher
        self.of_words.extend(words)
        for node, anchor in enumerate(tree.anchors):
            self.of_nodes.extend((words[anchor], _number(phrase_of(tree, node), self.for_detector), *whole))
        return tree


class PhraseVectors(NamedTuple):
    """`Phrases`, read by the frozen models."""

    table: np.ndarray  # texts channels
    of_words: np.ndarray  # words: rows of the table
    of_nodes: np.ndarray  # nodes queries


class TextSpace(NamedTuple):
    """The matcher is slow on texts, so it reads only whole ones."""

    detector: Tower
    matcher: Tower

    def read_phrases(self, phrases: Phrases, channels: int, cache: Path | None) -> PhraseVectors:
        """Each distinct text is read once."""
        first = _padded(self.detector.read(list(phrases.for_detector), cache), channels)
        second = np.zeros_like(first[:1])
        if phrases.for_matcher:
            second = _padded(self.matcher.read(list(phrases.for_matcher), cache), channels)
        of_nodes = np.asarray(phrases.of_nodes).reshape(-1, 4) + np.array([0, 0, 0, len(first)], np.int32)
        return PhraseVectors(np.concatenate([first, second]), np.asarray(phrases.of_words), of_nodes)

    def read_answers(self, answers: Sequence[str], cache: Path | None) -> np.ndarray:
        """-> answers towers channels"""
        texts = [answer.lower().replace("_", " ") for answer in answers]
        both = [tower.read(texts, cache) for tower in (self.detector, self.matcher)]
        channels = max(vectors.shape[1] for vectors in both)
        return np.stack([_padded(vectors, channels) for vectors in both], 1)


def phrase_of(tree: Tree, node: int) -> str:
    """A node's own word and those that describe it: "red shirt", of "in the red shirt"."""
    words = [
        word.lower()
        for index, (word, tag) in enumerate(zip(tree.parse.words, tree.parse.tags, strict=True))
        if index == tree.anchors[node] or (tree.owners[index] == node and tag in DESCRIBING_TAGS)
    ]
    return " ".join(words)


def names_a_thing(tree: Tree, node: int) -> bool:
    """Whether the node's word is a noun that could have a box."""
    anchor = tree.anchors[node]
    word = tree.parse.words[anchor].lower()
    return tree.parse.tags[anchor] in NOUN_TAGS and not is_among(word, ABSTRACT_NOUNS | GENERIC_NOUNS)


def _padded(vectors: np.ndarray, channels: int) -> np.ndarray:
    return np.pad(vectors, ((0, 0), (0, channels - vectors.shape[1])))


def _number(text: str, numbers: dict[str, int]) -> int:
    return numbers.setdefault(text, len(numbers))
