"""Attachment scores on a treebank: gold words, predicted tags, punctuation counted.

python -m experiments.parser.treebank UD/UD_English-EWT/en_ewt-ud-test.conllu parsers/weights
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import stanza

from experiments.parser.corpus import Sentence, is_question, read_sentences
from parsers import Parse
from parsers.pipeline import document_parse, load_stanza
from parsers.relations import base_relation
from parsers.stanza_parser import find_models


def parse_gold_words(folder: Path, sentences: Sequence[Sentence]) -> list[Parse]:

    pipeline = load_stanza(
        folder, [name for name in find_models(folder) if name != "mwt"], tokenize_pretokenized=True
    )
    documents = [
        stanza.Document([[{"id": n, "text": w.form} for n, w in enumerate(s.words, 1)]], text=s.text)
        for s in sentences
    ]
    return [document_parse(document) for document in pipeline.bulk_process(documents)]


def scores(pairs: Sequence[tuple[Sentence, Parse]]) -> dict[str, float]:
    """As in the CoNLL 2018 shared task, LAS ignores subtypes."""
    right = {"UPOS": 0, "UAS": 0, "LAS": 0}
    for sentence, parse in pairs:
        for word, tag, head, relation in zip(
            sentence.words, parse.tags, parse.heads, parse.relations, strict=True
        ):
            attached = head + 1 == word.head
            right["UPOS"] += tag == word.upos
            right["UAS"] += attached
            right["LAS"] += attached and base_relation(relation) == base_relation(word.relation)
    return {name: count / sum(len(parse.words) for _, parse in pairs) for name, count in right.items()}


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("treebank", type=Path, help="a CoNLL-U file")
    options.add_argument("folders", type=Path, nargs="+", help="Stanza folders")
    arguments = options.parse_args()
    sentences = read_sentences(arguments.treebank)
    for folder in arguments.folders:
        pairs = list(zip(sentences, parse_gold_words(folder, sentences), strict=True))
        for name, part in (
            ("sentences", pairs),
            ("questions", [pair for pair in pairs if is_question(pair[0])]),
        ):
            if part:
                figures = "  ".join(f"{metric} {100 * value:.2f}" for metric, value in scores(part).items())
                print(f"{folder}  {len(part):5} {name}  {figures}")


if __name__ == "__main__":
    main()
