"""Everything that a picture is drawn from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from acmn.data.example import Example
from acmn.data.inputs.open_vocabulary.phrases import phrase_of
from acmn.data.pictures import Picture
from acmn.model.tree.interventions import Place
from parsers import Tree

TINY = 1e-30


class Intervention(NamedTuple):
    """What the user changed, and what the answer was without that."""

    pinned: dict[int, Place]  # by node
    silenced: list[int]
    is_reparsed: bool
    answer_before: str
    confidence_before: float


@dataclass(frozen=True)
class Reasoning:
    """Maps are keyed by tree node, and shaped (rows, columns) for a grid or (regions,) for a scene.

    A node's attention is None if it has no object to look for, or if nothing matches its phrase.
    """

    answer: str
    confidence: float
    unknown_words: list[str]
    probabilities: dict[str, float] = field(repr=False)  # likeliest first
    example: Example = field(repr=False)
    picture: Picture = field(repr=False)
    layout: Tree = field(repr=False)
    attention: dict[int, np.ndarray | None] = field(repr=False)
    masks: dict[int, np.ndarray] = field(repr=False)
    #: From a head that scores every node: what each one's subtree would answer by itself.
    node_probabilities: dict[int, dict[str, float]] = field(repr=False, default_factory=dict)
    #: From a head whose answers are regions: its index, with its box or its attributes.
    region: dict[str, object] | None = None
    #: From a head that reads its answer from some of the cells: how much from each.
    answer_map: np.ndarray | None = field(repr=False, default=None)
    #: The nodes that look for something which is not there.
    unmatched_nodes: list[int] = field(default_factory=list)
    #: The known word that each of the `unknown_words` was taken for, where one is near.
    read_as: dict[str, str] = field(default_factory=dict)
    #: From a head whose scores are a sum: what each part adds to the answer's log-odds against the next.
    parts: dict[str, float] = field(default_factory=dict)
    intervention: Intervention | None = None
    #: The first node whose map left its own object, where the data says which that is.
    astray: int | None = None

    @property
    def unmatched(self) -> list[str]:
        """The phrases that match nothing."""
        return [phrase_of(self.layout, node) for node in self.unmatched_nodes]

    @property
    def is_right(self) -> bool | None:
        """None where the truth is unknown."""
        return None if self.example.answer is None else self.example.accepts(self.answer)

    def describe_unknown_words(self) -> str:
        """As in: crimson (read as red), weather"""
        return ", ".join(
            f"{word} (read as {self.read_as[word]})" if word in self.read_as else word
            for word in self.unknown_words
        )

    def describe_intervention(self) -> str:
        """In a sentence or two, or empty."""
        if self.intervention is None:
            return ""
        pinned, silenced, is_reparsed, answer, confidence = self.intervention
        changes = [f"node {node} is pinned to {describe_place(place)}" for node, place in pinned.items()]
        changes += [f"node {node} is silenced" for node in silenced]
        changes += ["the parse is given"] * is_reparsed
        return (
            f"Changed: {'; '.join(changes)}. "
            f"Before: {answer} ({confidence:.1%}). After: {self.answer} ({self.confidence:.1%})."
        )

    def describe_parts(self) -> str:
        """As in: Log-odds against neutral, +1.5: tree +1.2, prior +0.3"""
        if not self.parts:
            return ""
        terms = ", ".join(f"{name} {lead:+.2f}" for name, lead in self.parts.items())
        return f"Log-odds against {self._runner_up}, {sum(self.parts.values()):+.2f}: {terms}"

    def lead(self, node: int) -> float:
        """What a node's subtree adds to the answer's log-odds against the next, where there are `parts`."""
        own = self.node_probabilities[node]
        return math.log(own[self.answer] + TINY) - math.log(own[self._runner_up] + TINY)

    @property
    def _runner_up(self) -> str:
        return list(self.probabilities)[:2][-1]

    def verdict(self, node: int) -> tuple[str, float]:
        """A node's likeliest answer, and its probability."""
        return max(self.node_probabilities[node].items(), key=lambda pair: pair[1])


def describe_place(place: Place) -> str:
    """Where a pin is."""
    return ", ".join(f"{own:.2f}" for own in place) if isinstance(place, Sequence) else f"object {place}"
