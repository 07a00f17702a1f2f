"""Reads a word that training never saw as the known word that is nearest in meaning or in spelling."""

import math
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open

LEXICON = Path(__file__).with_name("lexicon.safetensors")
SCALE = 300  # of its unit vectors, which are stored as bytes
# Cosines: below the first a word is like no other, and above the second it is a synonym.
UNRELATED = 0.4
SYNONYM = 0.8
# How sure a reading by spelling is, for a word that is not English and for one that is.
SLIP = 0.95
SLIP_INTO_A_WORD = 0.4
SAME_STEM = 0.8
# No guess is quite as good as a known word.
MOST_SURE = 0.9
ENDINGS = ("s", "es", "d", "ed", "ing", "r", "er", "st", "est", "most", "ward", "wards", "ish", "ly")
LETTERS_FOR_TWO_SLIPS = 7
# The share of a text's familiarity that one meaningless word takes away.
MAX_DOUBT = 0.5


class Guess(NamedTuple):
    """How a word is read."""

    word: str | None  # None if it is like no known word
    sureness: float  # from 0 to 1


NO_GUESS = Guess(None, 0.0)


class Lexicon:
    """Over one run's known words."""

    def __init__(self, known: Sequence[str]) -> None:
        self._known = dict.fromkeys(known)
        self._guesses: dict[str, Guess] = {}

    def guess(self, word: str) -> Guess:
        """For a lower-case word that is not known."""
        if word not in self._guesses:
            self._guesses[word] = self._guess(word) if word.isalpha() else NO_GUESS
        return self._guesses[word]

    def _guess(self, word: str) -> Guess:
        rows, _ = _english()
        if f"'{word}" in self._known:  # "whats" is cut into "what" and "s".
            return Guess(f"'{word}", SLIP)
        stem = next((stem for stem in _stems_of(word) if stem in self._known), None)
        by_stem = Guess(stem, SAME_STEM) if stem else NO_GUESS
        known = _spelt_like(word, [own for own in self._known if own.isalpha()])
        if word in rows:
            is_slip = known and known[0] == word[0] and len(known) > 2
            by_spelling = Guess(known, SLIP_INTO_A_WORD) if is_slip else NO_GUESS
            return by_stem if stem else max(self._by_meaning(word), by_spelling, key=lambda own: own.sureness)
        if known or stem:
            return Guess(known, SLIP) if known else by_stem
        if stem := next((stem for stem in _stems_of(word) if stem in rows), None):
            return self._by_meaning(stem)
        english = _spelt_like(word, list(rows))
        return self._by_meaning(english) if english else NO_GUESS

    def _by_meaning(self, word: str) -> Guess:
        rows, vectors = _english()
        words, known_vectors = self._meanings
        cosines = known_vectors @ (vectors[rows[word]] / SCALE)
        if not words or cosines.max() < UNRELATED:
            return NO_GUESS
        sureness = MOST_SURE * min(1.0, (float(cosines.max()) - UNRELATED) / (SYNONYM - UNRELATED))
        return Guess(words[cosines.argmax()], sureness)

    @cached_property
    def _meanings(self) -> tuple[list[str], np.ndarray]:
        rows, vectors = _english()
        words = [word for word in self._known if word in rows]
        return words, vectors[[rows[word] for word in words]] / SCALE


def familiarity_of(words: Sequence[str], guesses: Sequence[Guess]) -> float:
    """Of a whole text, from 0 to 1. Each word that is in doubt lowers it."""
    doubts = (1 - guess.sureness for word, guess in zip(words, guesses, strict=True) if word.isalnum())
    return math.prod(1 - MAX_DOUBT * doubt for doubt in doubts)


def _stems_of(word: str) -> list[str]:
    stems = (word.removesuffix(ending) for ending in ENDINGS if word.endswith(ending))
    return [stem for stem in stems if len(stem) > 2]


def _spelt_like(word: str, words: Sequence[str]) -> str | None:
    """The one that is the fewest slips away. Among equals, the one that shares the most letters."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    slips = 2 if len(word) >= LETTERS_FOR_TWO_SLIPS else 1
    near = process.extract(word, words, scorer=OSA.distance, score_cutoff=slips, limit=None)

    def rank(match: tuple[str, int, int]) -> tuple[int, int]:
        other, distance, _ = match
        return distance, len(set(word) ^ set(other)) - len(other)

    return min(near, key=rank)[0] if near and len(word) > 1 else None


@cache
def _english() -> tuple[dict[str, int], np.ndarray]:
    """Each word's row, and the vectors: words channels"""
    with safe_open(LEXICON, "numpy") as file:
        words = file.metadata()["words"].split()
        return {word: row for row, word in enumerate(words)}, file.get_tensor("vectors")
