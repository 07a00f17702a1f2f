"""What `ask` returns."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from acmn import explain
from acmn.data.pictures import files_of
from acmn.explain.reasoning import Reasoning
from acmn.utils.outputs import OutputFile

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True)
class Answer(Reasoning):
    """An answer and its confidence, with the tree and each node's attention."""

    @cached_property
    def tree(self) -> "nx.DiGraph":
        """Edges run from head to dependent. Each node carries its `word`, `label`, `attention` and `mask`."""
        graph = self.layout.graph()
        for node in self.attention:
            graph.nodes[node].update(attention=self.attention[node], mask=self.masks[node])
        for node, probabilities in self.node_probabilities.items():
            graph.nodes[node].update(sentiment=self.verdict(node)[0], probabilities=probabilities)
        return graph

    @property
    def box(self) -> list[float] | None:
        """What a listener points to in an image: x, y, width and height in its pixels."""
        return cast(list[float] | None, (self.region or {}).get("box"))

    def save(self, path: str | PathLike[str], masks: bool = False, overwrite: bool = False) -> None:
        """Draw the tree as .svg, .png, .pdf or .html. Replacing a file of your own needs `overwrite`."""
        output = OutputFile(Path(path), overwrite)
        output.spare(files_of(self.picture))
        explain.save([self], output, masks)

    def to_json(self) -> dict[str, Any]:
        """What `ask --json` prints."""
        shown = {
            "answer": self.answer,
            "confidence": self.confidence,
            "unknown_words": self.unknown_words,
            "read_as": self.read_as,
            "unmatched": self.unmatched,
            "tree": [self._node_json(node) for node in range(len(self.layout.parents))],
        }
        if self.intervention:
            shown["intervention"] = {
                "pinned": {str(node): np.array(at).tolist() for node, at in self.intervention.pinned.items()},
                "silenced": self.intervention.silenced,
                "reparsed": self.intervention.is_reparsed,
                "before": {
                    "answer": self.intervention.answer_before,
                    "confidence": self.intervention.confidence_before,
                },
            }
        optional = {"region": self.region, "box": self.box, "parts": self.parts}
        return shown | {key: value for key, value in optional.items() if value}

    def _node_json(self, node: int) -> dict[str, Any]:
        tree = self.layout
        shown: dict[str, Any] = {
            "label": tree.label(node),
            "parent": tree.parents[node],
            "relation": tree.relations[node],
        }
        if self.attention:
            weights = self.attention[node]
            shown["attention"] = None if weights is None else weights.astype(float).round(5).tolist()
        if self.node_probabilities:
            shown["sentiment"] = self.verdict(node)[0]
            shown["probabilities"] = self.node_probabilities[node]
        return shown

    def _repr_svg_(self) -> str:
        return explain.to_svg(self)
