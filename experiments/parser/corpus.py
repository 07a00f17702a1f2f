"""Annotated sentences, and the CoNLL-U files that hold them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from sys import intern
from typing import NamedTuple

from parsers import ParserError
from parsers.text import normalise

# Atis predates the subtype that EWT now uses for bare noun phrases of time.
RENAMED_RELATIONS = {"nmod:tmod": "nmod:unmarked", "obl:tmod": "obl:unmarked"}


class Word(NamedTuple):
    form: str
    upos: str
    xpos: str  # "_" in Atis, which has none
    head: int  # counted from 1, and 0 for the root, as in CoNLL-U
    relation: str


class Sentence(NamedTuple):
    text: str
    words: list[Word]

    @property
    def forms(self) -> list[str]:
        return [word.form for word in self.words]


def from_words(words: Sequence[Word]) -> Sentence:
    """A sentence whose text has a space between all its words."""
    return Sentence(" ".join(word.form for word in words), list(words))


def is_question(sentence: Sentence) -> bool:
    return sentence.words[-1].form == "?"


def treebank_file(ud: Path, name: str, split: str) -> Path:
    path = ud / f"UD_English-{name}" / f"en_{name.lower()}-ud-{split}.conllu"
    if not path.is_file():
        raise ParserError(f"{path}: no such file")
    return path


def read_sentences(path: Path) -> list[Sentence]:
    """Multi-word tokens are flattened, so the pipeline needs no model to expand them."""
    sentences = []
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        text = ""
        words = []
        for line in block.split("\n"):
            columns = line.split("\t")
            if line.startswith("# text = "):
                text = normalise(line.removeprefix("# text = "))
            elif columns[0].isdigit():
                _, form, _, upos, xpos, _, head, relation = map(intern, columns[:8])
                words.append(Word(form, upos, xpos, int(head), RENAMED_RELATIONS.get(relation, relation)))
        sentences.append(Sentence(text, words) if text else from_words(words))
    return sentences


def write_conllu(path: Path, sentences: Iterable[Sentence]) -> None:
    """Lemmas and features are left out, since the pipeline has no use for either."""
    unfinished = path.with_suffix(".part")
    with unfinished.open("w", encoding="utf-8") as file:
        for sentence in sentences:
            file.write(f"# text = {sentence.text}\n")
            for number, (form, upos, xpos, head, relation) in enumerate(sentence.words, 1):
                file.write(f"{number}\t{form}\t_\t{upos}\t{xpos}\t_\t{head}\t{relation}\t_\t_\n")
            file.write("\n")
    unfinished.replace(path)
