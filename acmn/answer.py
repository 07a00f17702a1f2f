"""What `ask` returns."""

from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from acmn.data.example import Example
from acmn.data.pictures import Picture
from parsers import Tree

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True)
class Answer:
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
    # For sentiment: what each node's subtree would be labelled by itself.
    node_probabilities: dict[int, dict[str, float]] = field(repr=False, default_factory=dict)
    # For a listener: the region's index, with its box or its attributes.
    region: dict[str, object] | None = None

    def verdict(self, node: int) -> tuple[str, float]:
        return max(self.node_probabilities[node].items(), key=lambda pair: pair[1])

    @cached_property
    def tree(self) -> "nx.DiGraph":
        """Edges run from head to dependent. Each node carries its `label`, `attention` and `mask`."""
        graph = self.layout.graph()
        for node in self.attention:
            graph.nodes[node].update(attention=self.attention[node], mask=self.masks[node])
        for node, probabilities in self.node_probabilities.items():
            graph.nodes[node].update(sentiment=self.verdict(node)[0], probabilities=probabilities)
        return graph

    def save(self, path: str | PathLike[str], masks: bool = False) -> None:
        """Draw the tree as .svg, .png, .pdf or .html."""
        from acmn.explain import save

        save([self], Path(path), masks)

    def _repr_svg_(self) -> str:
        from acmn.explain import to_svg

        return to_svg(self)

    def to_json(self) -> dict[str, Any]:
        nodes = [
            {"label": self.layout.label(node), "parent": parent, "relation": self.layout.relations[node]}
            | ({"attention": self.attention[node].astype(float).round(5).tolist()} if self.attention else {})
            | (
                {"sentiment": self.verdict(node)[0], "probabilities": self.node_probabilities[node]}
                if self.node_probabilities
                else {}
            )
            for node, parent in enumerate(self.layout.parents)
        ]
        return {
            "answer": self.answer,
            "confidence": self.confidence,
            "unknown_words": self.unknown_words,
            "tree": nodes,
        } | ({"region": self.region} if self.region else {})
