"""What every reader produces."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from acmn.data.pictures import Picture
from acmn.data.vqa_score import vqa_score
from acmn.errors import AcmnError
from acmn.files import digest


class Example(NamedTuple):
    id: str
    picture: int  # index into the split's pictures
    text: str
    answer: str | None = None
    types: tuple[str, ...] = ()  # the groups that it is scored in
    row: int = 0  # where it stands in its file, for error messages
    references: tuple[str, ...] = ()  # what each of several people answered

    def credit(self, answer: str) -> float:
        return vqa_score(answer, self.references) if self.references else float(answer == self.answer)

    @property
    def group(self) -> str:
        """The type of question that a prior is counted over: the finest one given, or its first words."""
        return self.types[-1] if self.types else " ".join(self.text.lower().split()[:2])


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
    origin: str = ""  # the data's own split that these examples come from
    left_out: Mapping[str, int] = field(default_factory=dict)  # what the reader dropped, and how many

    def locate(self, index: int) -> str:
        return f"{self.source}, {self.unit} {self.examples[index].row}" if self.source else ""

    def locate_picture(self, picture: int) -> str:
        return self.locate(next(i for i, example in enumerate(self.examples) if example.picture == picture))

    def require_answers(self) -> None:
        for index, example in enumerate(self.examples):
            if example.answer is None:
                raise AcmnError(f"{self.locate(index)}: it has no answer to learn from")

    def only_examples(self, chosen: Iterable[int], name: str | None = None) -> "Split":
        narrowed = replace(self, examples=[self.examples[index] for index in chosen])
        pictures = sorted({example.picture for example in narrowed.examples})
        return narrowed.only_pictures(pictures, name or self.name)

    def where(self, keep: Callable[[Example], bool], name: str | None = None) -> "Split":
        return self.only_examples((i for i, example in enumerate(self.examples) if keep(example)), name)

    def with_pictures(self, pictures: Sequence[Picture]) -> "Split":
        return replace(self, pictures=pictures)

    def joined(self, others: Iterable["Split"]) -> "Split":
        examples, pictures = list(self.examples), list(self.pictures)
        for other in others:
            examples += [e._replace(picture=e.picture + len(pictures)) for e in other.examples]
            pictures += other.pictures
        return replace(self, examples=examples, pictures=pictures)

    def identity(self) -> str:
        """What a run remembers of the examples that it learnt from."""
        return digest([(example.picture, example.text, example.answer) for example in self.examples])

    def only_pictures(self, chosen: Sequence[int], name: str) -> "Split":
        renumbered = {old: new for new, old in enumerate(chosen)}
        examples = [
            e._replace(picture=renumbered[e.picture]) for e in self.examples if e.picture in renumbered
        ]
        return replace(self, name=name, examples=examples, pictures=[self.pictures[old] for old in chosen])
