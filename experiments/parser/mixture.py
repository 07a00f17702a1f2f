"""What the student reads in one epoch."""

import random
from collections.abc import Sequence
from typing import TypeVar

from experiments.parser.corpus import Sentence, from_words
from experiments.parser.grammar import generate
from experiments.parser.noise import add_noise
from experiments.parser.recombine import RelativeClauses, noun_phrases, without_articles

Item = TypeVar("Item")

EWT_REPEATS = 2
# Sentences in an epoch. All of the sampled text is read too.
ATIS = 1500  # more would teach the parser mostly about flights
VQA = 20_000
GRAMMAR = 14_000
RELATIVE_CLAUSES = 5000
NOUN_PHRASES = 4000
TELEGRAPHIC_SHARE = 0.4  # of the noun phrases


class Mixture:
    def __init__(
        self,
        ewt: Sequence[Sentence],
        atis: Sequence[Sentence],
        vqa: Sequence[Sentence],
        sampled: Sequence[Sentence],
    ) -> None:
        natural = [*ewt, *vqa, *sampled]
        self._always = [*ewt] * EWT_REPEATS + [*sampled, *filter(has_rare_attachment, natural)]
        self._atis = atis
        self._vqa = vqa
        self._relative_clauses = RelativeClauses(natural)
        self._noun_phrases = [phrase for sentence in natural for phrase in noun_phrases(sentence)]

    def draw(self, epoch: int) -> list[Sentence]:
        """The generated trees and the noise are new in every epoch."""
        rng = random.Random(epoch)
        phrases = _some(self._noun_phrases, NOUN_PHRASES, rng)
        sentences = [
            *self._always,
            *_some(self._atis, ATIS, rng),
            *_some(self._vqa, VQA, rng),
            *generate(GRAMMAR, seed=epoch),
            *(self._relative_clauses.draw(rng) for _ in range(RELATIVE_CLAUSES)),
            *(from_words(without_articles(p) if rng.random() < TELEGRAPHIC_SHARE else p) for p in phrases),
        ]
        return [add_noise(sentence, rng) for sentence in sentences]


def has_rare_attachment(sentence: Sentence) -> bool:
    """Whether it holds "than" or a coordinated relative clause. Such sentences are read once more."""
    words = sentence.words
    return any(
        word.form == "than" or (word.relation == "conj" and words[word.head - 1].relation == "acl:relcl")
        for word in words
    )


def _some(items: Sequence[Item], count: int, rng: random.Random) -> list[Item]:
    return rng.sample(items, min(count, len(items)))
