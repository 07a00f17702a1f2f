"""Training in many wordings: a share of the training questions is put in other words."""

import re
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

from acmn.data.example import Example, Split
from acmn.data.io.text_files import read_lines
from acmn.data.words.rewriting import PROPERTY, fill, reword
from acmn.errors import AcmnError

# Each wording has to be parsed, so a question that is asked of many images gets no more than this.
MAX_WORDINGS = 200
# The share of the wordings that ask the question another way round, where that can be done.
RECAST_SHARE = 0.2
MAX_VALUES = 12  # of a property, for one of them to be offered as a wrong answer
OPPOSITE_PLACES = {"left": "right", "right": "left", "top": "bottom", "bottom": "top"}
OPPOSITE_ANSWERS = {"yes": "no", "no": "yes"}

_ASKS_PLACE = re.compile(rf"^(is the [^;,]+ on the) ({'|'.join(OPPOSITE_PLACES)})$")
_ASKS_PROPERTY = re.compile(rf"^what is the {PROPERTY} of (the [^;,]+)$")


def with_paraphrases(train: Split, answers: Sequence[str], share: float) -> Split:
    """The same rows, of which `share` are reworded. Every seed gets the same, so they are parsed once."""
    values = _values_of_properties(train) if set(OPPOSITE_ANSWERS) <= set(answers) else {}

    @cache
    def wording(text: str, number: int, answer: str) -> tuple[str, str]:
        random = Random(f"{number} {text}")
        text = bare(text)
        if random.random() < RECAST_SHARE and values:
            text, answer = recast(text, answer, values, random)
        return _as_typed(reword(text, random), random), answer

    def reworded(example: Example, number: int) -> Example:
        text, answer = wording(example.text, number, str(example.answer))
        # Several people's answers could not follow a question that is turned round.
        if example.references and answer != example.answer:
            return example
        return example._replace(text=text, answer=answer)

    random = Random(0)
    examples = [
        reworded(example, random.randrange(MAX_WORDINGS)) if random.random() < share else example
        for example in train.examples
    ]
    return replace(train, examples=examples)


def recast(text: str, answer: str, values: Mapping[str, Sequence[str]], random: Random) -> tuple[str, str]:
    """A question whose answer follows from this one's: the opposite place, a choice, or yes or no.

    The text that is drawn never depends on the answer in a way that gives it away.
    """
    if (place := _ASKS_PLACE.match(text)) and answer in OPPOSITE_ANSWERS:
        return f"{place[1]} {OPPOSITE_PLACES[place[2]]}", OPPOSITE_ANSWERS[answer]
    asked = _ASKS_PROPERTY.match(text)
    if not asked or answer not in values.get(asked[1], ()):
        return text, answer
    offered = random.sample(values[asked[1]], 2)
    if answer not in offered:
        offered[random.randrange(2)] = answer
    article = random.choice(("a ", "a ", "")) if asked[1] == "shape" else ""
    if random.random() < 0.5:
        question = f"is (|the {{1}} of ){{2}} {article}{{first}} or {article}{{second}}"
        return _offering(question, asked, offered, random), answer
    question = f"is {{2}} {article}{{first}}"
    return _offering(question, asked, offered, random), "yes" if offered[0] == answer else "no"


def _offering(wording: str, asked: re.Match[str], offered: Sequence[str], random: Random) -> str:
    return fill(wording.replace("{first}", offered[0]).replace("{second}", offered[1]), asked, random)


def _values_of_properties(train: Split) -> dict[str, list[str]]:
    """Such as the colours, from the answers to "what is the color of"."""
    values = defaultdict(set)
    for text, answer in {(example.text, str(example.answer)) for example in train.examples}:
        if (asked := _ASKS_PROPERTY.match(bare(text))) and answer.isalpha():
            values[asked[1]].add(answer)
    return {name: sorted(own) for name, own in values.items() if 2 <= len(own) <= MAX_VALUES}


def wordings_in(path: Path) -> set[str]:
    """One on each line."""
    wordings = {_wording_of(line) for line in read_lines(path)} - {""}
    if not wordings:
        raise AcmnError(f"data.without_texts cannot act: {path} is empty")
    return wordings


def without_wordings(train: Split, wordings: set[str]) -> Split:
    """Letter case, spacing and the last stop make no other wording."""
    kept = train.where(lambda example: _wording_of(example.text) not in wordings)
    if not kept.examples:
        raise AcmnError(f"data.without_texts holds every training question of {train.source}")
    print(f"Left out {len(train.examples) - len(kept.examples):,} rows (data.without_texts)", file=sys.stderr)
    return kept


def _wording_of(text: str) -> str:
    return bare(" ".join(text.split()))


def bare(text: str) -> str:
    """In lower case, with no last stop."""
    return text.lower().rstrip("?. ")


def _as_typed(text: str, random: Random) -> str:
    """With or without a capital and a question mark."""
    text = text[:1].upper() + text[1:] if random.random() < 0.7 else text
    return text + random.choice(("?", "?", "?", "?", "", "."))
