"""Everything that a picture is drawn from."""

from dataclasses import dataclass, field

import numpy as np

from acmn.data.example import Example
from acmn.data.pictures import Picture
from parsers import Tree


@dataclass(frozen=True)
class Reasoning:
    """Maps are keyed by tree node, and shaped (rows, columns) for a grid or (regions,) for a scene."""

    answer: str
    confidence: float
    unknown_words: list[str]
    probabilities: dict[str, float] = field(repr=False)  # likeliest first
    example: Example = field(repr=False)
    picture: Picture = field(repr=False)
    layout: Tree = field(repr=False)
    attention: dict[int, np.ndarray] = field(repr=False)
    masks: dict[int, np.ndarray] = field(repr=False)
    #: From a head that scores every node: what each one's subtree would answer by itself.
    node_probabilities: dict[int, dict[str, float]] = field(repr=False, default_factory=dict)
    #: From a head whose answers are regions: its index, with its box or its attributes.
    region: dict[str, object] | None = None
    #: From a head that reads its answer from some of the cells: how much from each.
    answer_map: np.ndarray | None = field(repr=False, default=None)
    #: The phrases that name a thing which the detector does not see.
    unmatched: list[str] = field(default_factory=list)
    #: The known word that each of the `unknown_words` was taken for, where one is near.
    read_as: dict[str, str] = field(default_factory=dict)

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

    def verdict(self, node: int) -> tuple[str, float]:
        """A node's likeliest answer, and its probability."""
        return max(self.node_probabilities[node].items(), key=lambda pair: pair[1])
