"""What every reader produces."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from acmn.data.answers import answer_key
from acmn.data.pictures import Picture
from acmn.data.vqa_score import vqa_score
from acmn.utils.files import digest


class Example(NamedTuple):
    """One text about one picture."""

    id: str
    picture: int  # index into the split's pictures
    text: str
    answer: str | None = None
    types: tuple[str, ...] = ()  # the groups that it is scored in
    row: int = 0  # where it stands in its file, for error messages
    references: tuple[str, ...] = ()  # what each of several people answered
    source: str = ""  # its file or sheet, if not the split's own
    accepted: tuple[str, ...] = ()  # if `answer` is a box, the cells that overlap it enough
    is_mirrored: bool = False  # whether it is asked of its picture's regions with left and right exchanged

    def credit(self, answer: str) -> float:
        """The score of this answer, from 0 to 1."""
        if self.accepted:
            return float(answer in self.accepted)
        if self.references:
            return vqa_score(answer_key(answer), list(map(answer_key, self.references)))
        return float(self.answer is not None and answer_key(answer) == answer_key(self.answer))

    def accepts(self, answer: str) -> bool:
        """Whether a picture calls this answer right: it is the commonest reference, or earns over half."""
        return answer_key(answer) == answer_key(self.answer or "") or self.credit(answer) > 0.5

    @property
    def group(self) -> str:
        """The type of question that a prior is counted over: the finest one given, or its first words."""
        return self.types[-1] if self.types else " ".join(self.text.lower().split()[:2])


class Grounding(NamedTuple):
    """The truth about where a question's nouns point."""

    places: np.ndarray  # objects xy, as fractions of the image
    referents: Callable[[Sequence[str]], dict[int, int]]  # the question's words -> {word: object}
    involved: frozenset[int] | None = None  # every object that has a part in the answer
    #: The question's words, one of its `referents` and another object -> the answer then, if there is one.
    if_pinned: Callable[[Sequence[str], int, int], str | None] | None = None


class PictureKey(NamedTuple):
    """A picture's content, as hashes. Zero stands for nothing."""

    image: int
    annotations: int = 0  # its boxes and their labels


@dataclass(frozen=True)
class Split:
    """Examples and their pictures. `source` is their file, and `unit` what an error calls its rows."""

    name: str
    source: str
    examples: Sequence[Example]
    pictures: Sequence[Picture]
    unit: str = "row"
    origin: str = ""  # the data's own split that these examples come from
    left_out: Mapping[str, int] = field(default_factory=dict)  # what was dropped, and how many
    keys: Sequence[PictureKey] = ()  # for each picture, once `identify` has read them

    def locate(self, index: int) -> str:
        """Where an example stands in its file."""
        example = self.examples[index]
        source = example.source or self.source
        return f"{source}, {self.unit} {example.row}" if source else ""

    def locate_picture(self, picture: int) -> str:
        """Where the first example about a picture stands."""
        return self.locate(next(i for i, example in enumerate(self.examples) if example.picture == picture))

    def only_examples(self, chosen: Iterable[int], name: str | None = None) -> "Split":
        """These examples, in this order, and the pictures that they need."""
        narrowed = replace(self, examples=[self.examples[index] for index in chosen])
        pictures = sorted({example.picture for example in narrowed.examples})
        return narrowed.only_pictures(pictures, name)

    def only_pictures(self, chosen: Sequence[int], name: str | None = None) -> "Split":
        """These pictures, in this order, and all the examples about them."""
        if list(chosen) == list(range(len(self.pictures))):
            return replace(self, name=name or self.name)
        renumbered = {old: new for new, old in enumerate(chosen)}
        return replace(
            self,
            name=name or self.name,
            examples=[_about(e, renumbered[e.picture]) for e in self.examples if e.picture in renumbered],
            pictures=[self.pictures[old] for old in chosen],
            keys=[self.keys[old] for old in chosen] if self.keys else (),
        )

    def where(self, keep: Callable[[Example], bool], name: str | None = None) -> "Split":
        """The examples that pass a test."""
        return self.only_examples((i for i, example in enumerate(self.examples) if keep(example)), name)

    def without(self, drop: Callable[[Example], bool], what: str) -> "Split":
        """The examples that fail a test. The others are counted in `left_out`, as `what`."""
        kept = [index for index, example in enumerate(self.examples) if not drop(example)]
        dropped = len(self.examples) - len(kept)
        return self.only_examples(kept).counting(what, dropped) if dropped else self

    def counting(self, what: str, count: int) -> "Split":
        """The same, with one more entry in `left_out`, unless the count is zero."""
        return replace(self, left_out={**self.left_out, what: count}) if count else self

    def with_pictures(self, pictures: Sequence[Picture]) -> "Split":
        """The same examples, about other pictures."""
        return replace(self, pictures=pictures, keys=())

    def joined(self, others: Iterable["Split"]) -> "Split":
        """These examples and then the others'."""
        examples = list(self.examples)
        pictures = list(self.pictures)
        keys = list(self.keys)
        for other in others:
            for example in other.examples:
                moved = _about(example, example.picture + len(pictures))
                examples.append(moved._replace(source=example.source or other.source))
            pictures += other.pictures
            keys += other.keys
        return replace(
            self, examples=examples, pictures=pictures, keys=keys if len(keys) == len(pictures) else ()
        )

    def order_digest(self) -> str:
        """A hash of the texts and answers in their order, which run.json holds for the training split."""
        return digest([(example.picture, example.text, example.answer) for example in self.examples])


def _about(example: Example, picture: int) -> Example:
    return Example(example.id, picture, *example[2:])  # Five times as fast as `_replace`.
