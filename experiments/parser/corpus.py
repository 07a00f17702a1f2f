"""Annotated sentences, read from UD treebanks and written as Stanza's trainers want them."""

import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from stanza.utils.conll import CoNLL

from parsers import ParserError
from parsers.text import normalise

# Atis predates the subtype that EWT now uses for bare noun phrases of time.
RENAMED_RELATIONS = {"nmod:tmod": "nmod:unmarked", "obl:tmod": "obl:unmarked"}


class Word(NamedTuple):
    form: str
    upos: str
    xpos: str
    head: int  # counted from 1, and 0 for the root, as in CoNLL-U
    relation: str


class Sentence(NamedTuple):
    text: str
    words: list[Word]


def treebank_file(ud: Path, name: str, split: str) -> Path:
    path = ud / f"UD_English-{name}" / f"en_{name.lower()}-ud-{split}.conllu"
    if not path.is_file():
        raise ParserError(f"{path}: no such file")
    return path


def read_sentences(path: Path) -> list[Sentence]:
    """Multi-word tokens are flattened, so the pipeline needs no model to expand them."""
    return [
        Sentence(
            normalise(sentence.text or " ".join(word.text for word in sentence.words)),
            [
                Word(w.text, w.upos, w.xpos or "_", w.head, RENAMED_RELATIONS.get(w.deprel, w.deprel))
                for w in sentence.words
            ],
        )
        for sentence in CoNLL.conll2doc(input_file=str(path)).sentences
    ]


def is_question(sentence: Sentence) -> bool:
    return sentence.words[-1].form == "?"


def casual(sentence: Sentence) -> Sentence:
    """The sentence as it is typed in a hurry: lower case, and no final punctuation."""
    text, words = sentence
    if len(words) > 1 and words[-1].upos == "PUNCT" and all(word.head != len(words) for word in words):
        text, words = text.removesuffix(words[-1].form).rstrip(), words[:-1]
    return Sentence(text.lower(), [word._replace(form=word.form.lower()) for word in words])


def write_conllu(path: Path, sentences: Iterable[Sentence]) -> None:
    """Lemmas and features are left out, since the pipeline has no use for either."""
    with path.open("w", encoding="utf-8") as file:
        for sentence in sentences:
            file.write(f"# text = {sentence.text}\n")
            for number, (form, upos, xpos, head, relation) in enumerate(sentence.words, 1):
                file.write(f"{number}\t{form}\t_\t{upos}\t{xpos}\t_\t{head}\t{relation}\t_\t_\n")
            file.write("\n")


def write_tokenizer_data(stem: Path, sentences: Sequence[Sentence], generator: random.Random) -> None:
    """Paragraphs of one to three sentences in STEM.txt, and a label per character in STEM.labels."""
    labelled = [(s.text, labels) for s in sentences if (labels := _character_labels(s))]
    generator.shuffle(labelled)
    paragraphs = []
    while labelled:
        paragraphs.append([labelled.pop() for _ in range(min(generator.randint(1, 3), len(labelled)))])
    for suffix, column, space in ((".txt", 0, " "), (".labels", 1, "0")):
        lines = (space.join(pair[column] for pair in paragraph) for paragraph in paragraphs)
        stem.with_suffix(suffix).write_text("\n\n".join(lines) + "\n", encoding="utf-8")


def _character_labels(sentence: Sentence) -> str | None:
    """1 where a word ends and 2 where the sentence does; None if the words do not spell the text."""
    labels = ""
    for word in sentence.words:
        labels += "0" * sentence.text.startswith(" ", len(labels))
        if not sentence.text.startswith(word.form, len(labels)):
            return None
        labels += "0" * (len(word.form) - 1) + "1"
    return labels[:-1] + "2" if len(labels) == len(sentence.text) else None
