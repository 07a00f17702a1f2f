"""The VQA score (Antol et al. 2015), with the quirks of the official evaluator."""

import re
from collections.abc import Sequence
from functools import lru_cache

_MARKS = ';/[]"{}()=+\\_-><@`,?!'
_NUMBERS = {"none": "0"} | {
    word: str(value)
    for value, word in enumerate(
        ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
    )
}
_ARTICLES = ("a", "an", "the")
# Each ending, and the stems that the evaluator restores an apostrophe for.
_STEMS = {
    "n't": "ai are ca could did does do had has have is might must need ought sha should was were wo would",
    "n't've": "could had might should would",
    "'ve": "could might must not should they we what where who would you",
    "'d": "he how it somebody someone something there they where who you",
    "'d've": "he it she somebody someone something there they we who y'all you",
    "'ll": "how it somebody someone something they what who why y'all you",
    "'s": "he how somebody someone that there what when where who why",
    "'re": "there they what why you",
    "": "ma'am o'clock 'ow's'at 'twas y'all",
}
_CONTRACTIONS = {
    word[:place] + word[place + 1 :]: word
    for ending, stems in _STEMS.items()
    for word in (stem + ending for stem in stems.split())
    for place, letter in enumerate(word)
    if letter == "'"
}
_MAX_STOPS = 32  # The evaluator passes a flag where the count belongs.
ENOUGH = 3


@lru_cache(maxsize=200_000)
def normalise(answer: str) -> str:
    """Without punctuation and articles, and with number words and contractions in one spelling."""
    has_thousands = re.search(r"\d,\d", answer) is not None
    gaps = {
        ord(mark): "" if has_thousands or f"{mark} " in answer or f" {mark}" in answer else " "
        for mark in _MARKS
    }
    words = re.sub(r"\.(?!\d)", "", answer.translate(gaps), count=_MAX_STOPS).lower().split()
    return " ".join(_CONTRACTIONS.get(w, _NUMBERS.get(w, w)) for w in words if w not in _ARTICLES)


def tidy(answer: str) -> str:
    """What the evaluator does to every answer, whether or not it normalises it."""
    return answer.replace("\n", " ").replace("\t", " ").strip()


def vqa_score(answer: str, references: Sequence[str]) -> float:
    """The mean of min(1, matches / 3) over the ways to leave out one of the tidied references."""
    answer = tidy(answer)
    if len(set(references)) > 1:
        answer = normalise(answer)
        references = [normalise(reference) for reference in references]
    matches = references.count(answer)
    without_a_match = matches * min(ENOUGH, matches - 1)
    without_another = (len(references) - matches) * min(ENOUGH, matches)
    return (without_a_match + without_another) / (ENOUGH * len(references))
