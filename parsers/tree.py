"""A parse, which has a node for every word, and a tree, which groups the words into nodes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from parsers.relations import relation_kind

if TYPE_CHECKING:
    import networkx

ROOT = -1


@dataclass(frozen=True, slots=True)
class Parse:
    """One text's unpruned dependency tree, as parallel tuples with an entry per word."""

    words: tuple[str, ...]
    tags: tuple[str, ...]  # UPOS
    heads: tuple[int, ...]  # index of the word's head; ROOT for exactly one word
    relations: tuple[str, ...]
    text: str = ""


@dataclass(frozen=True, slots=True)
class Tree:
    """The layout that the network runs on. Nodes are numbered in the order of their words."""

    parse: Parse
    anchors: tuple[int, ...]  # per node: index of its own word
    parents: tuple[int, ...]  # per node: index of its parent node, or ROOT
    relations: tuple[str, ...]  # per node: its relation to that parent
    owners: tuple[int, ...]  # per word: index of the node that holds it

    @property
    def root(self) -> int:
        return self.parents.index(ROOT)

    def phrases(self) -> list[list[str]]:
        """For each node, its own word and those pruned into it, in the text's order."""
        phrases: list[list[str]] = [[] for _ in self.anchors]
        for word, owner in zip(self.parse.words, self.owners, strict=True):
            phrases[owner].append(word)
        return phrases

    def labels(self) -> list[str]:
        return [" ".join(phrase) for phrase in self.phrases()]

    def words(self, node: int) -> tuple[str, ...]:
        return tuple(self.phrases()[node])

    def label(self, node: int) -> str:
        return " ".join(self.words(node))

    def graph(self) -> networkx.DiGraph:
        """The tree with an edge from each head to each of its dependents."""
        import networkx

        graph: networkx.DiGraph = networkx.DiGraph()
        for node, anchor in enumerate(self.anchors):
            word, tag = self.parse.words[anchor], self.parse.tags[anchor]
            graph.add_node(node, word=word, label=self.label(node), tag=tag, words=self.words(node))
        for node, (parent, relation) in enumerate(zip(self.parents, self.relations, strict=True)):
            if parent != ROOT:
                graph.add_edge(parent, node, relation=relation, kind=relation_kind(relation))
        return graph


def is_tree(heads: Sequence[int]) -> bool:
    """Whether there is exactly one root and every word reaches it."""
    if heads.count(ROOT) != 1 or min(heads) < ROOT or max(heads) >= len(heads):
        return False
    reached_from: dict[int, int] = {ROOT: ROOT}
    for start in range(len(heads)):
        word = start
        while word not in reached_from:
            reached_from[word] = start
            word = heads[word]
        if reached_from[word] == start:
            return False
    return True


def join_sentences(sentences: Sequence[Parse], text: str) -> Parse:
    """One parse for a text of several sentences: later roots hang from the first by parataxis."""
    root = sentences[0].heads.index(ROOT)
    heads, relations = list(sentences[0].heads), list(sentences[0].relations)
    for sentence in sentences[1:]:
        offset = len(heads)
        for head, relation in zip(sentence.heads, sentence.relations, strict=True):
            heads.append(root if head == ROOT else head + offset)
            relations.append("parataxis" if head == ROOT else relation)
    words = tuple(word for sentence in sentences for word in sentence.words)
    tags = tuple(tag for sentence in sentences for tag in sentence.tags)
    return Parse(words, tags, tuple(heads), tuple(relations), text)
