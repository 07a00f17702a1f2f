"""What every reader produces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

# A file, pixels in memory, or a scene's annotations.
Picture = Path | np.ndarray | Image.Image | dict[str, Any]


class Example(NamedTuple):
    id: str
    picture: int  # index into the split's pictures
    text: str
    answer: str | None = None
    types: tuple[str, ...] = ()  # the groups that it is scored in
    row: int = 0  # where it stands in its file, for error messages


class Grounding(NamedTuple):
    """The truth about where a question's nouns point."""

    places: np.ndarray  # objects xy, as fractions of the image
    referents: Callable[[Sequence[str]], dict[int, int]]  # the question's words -> {word: object}


@dataclass(frozen=True)
class Split:
    name: str
    source: str
    examples: Sequence[Example]
    pictures: Sequence[Picture]
    unit: str = "row"

    def locate(self, index: int) -> str:
        return f"{self.source}, {self.unit} {self.examples[index].row}" if self.source else ""

    def locate_picture(self, picture: int) -> str:
        return self.locate(next(i for i, example in enumerate(self.examples) if example.picture == picture))

    def only_examples(self, chosen: Sequence[int]) -> "Split":
        narrowed = replace(self, examples=[self.examples[index] for index in chosen])
        return narrowed.only_pictures(sorted({example.picture for example in narrowed.examples}), self.name)

    def only_pictures(self, chosen: Sequence[int], name: str) -> "Split":
        renumbered = {old: new for new, old in enumerate(chosen)}
        examples = [
            e._replace(picture=renumbered[e.picture]) for e in self.examples if e.picture in renumbered
        ]
        return replace(self, name=name, examples=examples, pictures=[self.pictures[old] for old in chosen])
