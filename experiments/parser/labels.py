"""The tags and relations that the teacher and the student predict, and their targets in a batch."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from experiments.parser.corpus import Sentence, Word

IGNORED = -100  # cross_entropy's own mark for a position without a target


class Targets(NamedTuple):
    """Each is [sentence, word]."""

    upos: Tensor
    xpos: Tensor
    heads: Tensor
    relations: Tensor


class Labels(NamedTuple):
    upos: list[str]
    xpos: list[str]
    relations: list[str]

    @classmethod
    def collect(cls, sentences: Sequence[Sentence]) -> "Labels":
        words = [word for sentence in sentences for word in sentence.words]
        return cls(
            upos=sorted({word.upos for word in words}),
            xpos=sorted({word.xpos for word in words} - {"_"}),
            relations=sorted({word.relation for word in words}),
        )

    def targets(self, sentences: Sequence[Sentence]) -> Targets:
        """Padding and unknown labels are `IGNORED`."""
        upos, xpos, relations = ({label: index for index, label in enumerate(labels)} for labels in self)
        length = max(len(sentence.words) for sentence in sentences)
        rows = []
        for sentence in sentences:
            rows += [
                (
                    upos.get(word.upos, IGNORED),
                    xpos.get(word.xpos, IGNORED),
                    word.head,
                    relations.get(word.relation, IGNORED),
                )
                for word in sentence.words
            ]
            rows += [(IGNORED,) * 4] * (length - len(sentence.words))
        return Targets(*torch.tensor(rows).view(len(sentences), length, 4).unbind(2))

    def annotate(self, sentences: Sequence[Sequence[str]], choices: Targets) -> list[list[Word]]:
        """The inverse of `targets`."""
        return [
            [
                Word(form, self.upos[upos], self.xpos[xpos], head, self.relations[relation])
                for form, (upos, xpos, head, relation) in zip(forms, rows, strict=False)
            ]
            for forms, rows in zip(sentences, torch.stack(choices, dim=2).tolist(), strict=True)
        ]
