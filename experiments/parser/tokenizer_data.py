"""Texts with a label for each character, for the tokenizer."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from experiments.parser.corpus import Sentence

INSIDE = "0"
WORD_END = "1"
SENTENCE_END = "2"

ACCENTED_SHARE = 0.03
TYPESET_SHARE = 0.15
ACCENTS = {"a": "áàäåãā", "c": "çč", "e": "éèë", "i": "íï", "n": "ñ", "o": "óöø", "s": "š", "u": "úü"}
# EWT was typed, and lacks most of the characters that edited prose has in the place of these.
TYPESET = {"'": "\u2019", '"': "\u201c\u201d", "$": "£€$"}

# Letters, commas, the usual clitics and one final mark: text whose words a rule can find.
_PLAIN_TEXT = re.compile(r"(?:[A-Za-z]+(?:n't|'s|'re|'ve|'ll|'d|'m)?,? )+[A-Za-z]{3,}[.?!]")
_PLAIN_WORD = re.compile(r"[A-Za-z]+(?=n't)|n't|'?[A-Za-z]+|[,.?!]")


class Labelled(NamedTuple):
    text: str
    labels: str


def label_characters(text: str, forms: Sequence[str]) -> Labelled | None:
    """None if the words do not spell the text."""
    labels = ""
    for form in forms:
        labels += INSIDE * text.startswith(" ", len(labels))
        if not text.startswith(form, len(labels)):
            return None
        labels += INSIDE * (len(form) - 1) + WORD_END
    return Labelled(text, labels[:-1] + SENTENCE_END) if len(labels) == len(text) else None


def label_sentences(sentences: Iterable[Sentence]) -> list[Labelled]:
    return [labelled for one in sentences if (labelled := label_characters(one.text, one.forms))]


def label_plain_texts(texts: Iterable[str], treebank: Sequence[Sentence]) -> list[Labelled]:
    """The texts that a rule can split. They show the tokenizer many more words that must stay whole."""
    written = Counter(run for one in treebank for run in re.findall(r"[a-z']+", one.text.lower()))
    counts = Counter(form.lower() for sentence in treebank for form in sentence.forms)
    # The treebank cuts "cannot" and "dont" in two, which the rule would not.
    cut = {run for run in written if run.isalpha() and 2 * counts[run] < written[run]}
    labelled = []
    for text in filter(_PLAIN_TEXT.fullmatch, texts):
        forms = _PLAIN_WORD.findall(text)
        if cut.isdisjoint(map(str.lower, forms)) and (example := label_characters(text, forms)):
            labelled.append(example)
    return labelled


def vary_characters(example: Labelled, rng: random.Random) -> Labelled:
    """Sometimes the same text with accents, or with a typesetter's quotation marks and dashes."""
    text, labels = example
    if rng.random() < ACCENTED_SHARE:
        text = "".join(rng.choice(ACCENTS.get(c, c)) if rng.random() < 0.15 else c for c in text)
    if rng.random() < TYPESET_SHARE:
        text = "".join(rng.choice(TYPESET.get(c, c)) for c in text)
        if dash := re.search(r"(?<=\w)(?: -+ |, )(?=\w)", text):
            mark = rng.choice(["\u2014", " \u2014 ", " \u2013 ", "\u2013"])
            mark_labels = "".join(INSIDE if c == " " else WORD_END for c in mark)
            text = text[: dash.start()] + mark + text[dash.end() :]
            labels = labels[: dash.start()] + mark_labels + labels[dash.end() :]
    return Labelled(text, labels)


def join_some(examples: Sequence[Labelled], rng: random.Random) -> list[Labelled]:
    """Texts of one sentence, and fewer of two."""
    remaining = rng.sample(examples, len(examples))
    joined = []
    while remaining:
        example = remaining.pop()
        if remaining and len(example.text) < 80 and rng.random() < 0.3:
            second = remaining.pop()
            example = Labelled(f"{example.text} {second.text}", example.labels + INSIDE + second.labels)
        joined.append(example)
    return joined
