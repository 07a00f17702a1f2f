"""Attachment scores on a treebank, with predicted tags and with punctuation counted.

python -m experiments.parser.treebank UD/UD_English-EWT/en_ewt-ud-test.conllu parsers/weights [--raw]

The parser is given the gold words, or with --raw each sentence's text.
"""

import argparse
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import stanza

from experiments.parser.corpus import Sentence, Word, is_question, read_sentences
from parsers import Parse, load_parser
from parsers.pipeline import document_parse, load_stanza
from parsers.relations import base_relation
from parsers.stanza_parser import find_models
from parsers.text import MAX_WORD_LENGTH
from parsers.tree import ROOT

Span = tuple[int, int]  # of characters, not counting spaces


def parse_gold_words(folder: Path, sentences: Sequence[Sentence]) -> list[Parse]:
    """Stock Stanza's parses, with its tokenizer passed over."""
    pipeline = load_stanza(
        folder, [name for name in find_models(folder) if name != "mwt"], tokenize_pretokenized=True
    )
    documents = [
        stanza.Document([[{"id": n, "text": w.form} for n, w in enumerate(s.words, 1)]], text=s.text)
        for s in sentences
    ]
    return [document_parse(document) for document in pipeline.bulk_process(documents)]


def as_parse(words: Sequence[Word]) -> Parse:
    forms, tags, _, heads, relations = zip(*words, strict=True)
    return Parse(forms, tags, tuple(head - 1 for head in heads), relations)


def scores(pairs: Sequence[tuple[Sentence, Parse]]) -> dict[str, float]:
    """F1 as in the CoNLL 2018 shared task: words are matched by their spans, and LAS ignores subtypes."""
    right = {"Words": 0, "UPOS": 0, "UAS": 0, "LAS": 0}
    total = 0
    for sentence, parse in pairs:
        gold = _by_span(as_parse(sentence.words))
        predicted = _by_span(parse)
        total += len(gold) + len(predicted)
        for span in gold.keys() & predicted.keys():
            tagged, attached, labelled = (a == b for a, b in zip(gold[span], predicted[span], strict=True))
            right["Words"] += 1
            right["UPOS"] += tagged
            right["UAS"] += attached
            right["LAS"] += attached and labelled
    return {name: 2 * count / total for name, count in right.items()}


def word_spans(words: Sequence[str]) -> list[Span]:
    return list(pairwise(accumulate((len("".join(word.split())) for word in words), initial=0)))


def _by_span(parse: Parse) -> dict[Span, tuple[str, Span | None, str]]:
    """Each word's tag, the span of its head, and its relation."""
    spans = word_spans(parse.words)
    return {
        span: (tag, None if head == ROOT else spans[head], base_relation(relation))
        for span, tag, head, relation in zip(spans, parse.tags, parse.heads, parse.relations, strict=True)
    }


def report(sentences: Sequence[Sentence], parses: Sequence[Parse]) -> str:
    """A line of scores for all sentences, and one for those that end in "?"."""
    pairs = list(zip(sentences, parses, strict=True))
    parts = {"sentences": pairs, "questions": [pair for pair in pairs if is_question(pair[0])]}
    lines = []
    for name, part in parts.items():
        if part:
            figures = "  ".join(f"{metric} {100 * value:.2f}" for metric, value in scores(part).items())
            lines.append(f"{len(part):5} {name}  {figures}")
    return "\n".join(lines)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("treebank", type=Path, help="a CoNLL-U file")
    options.add_argument("folders", type=Path, nargs="+", help="Stanza folders")
    options.add_argument("--raw", action="store_true", help="start from the text, not from the gold words")
    arguments = options.parse_args()
    sentences = read_sentences(arguments.treebank)
    if arguments.raw:  # A few hold an address that is past the parser's limit.
        sentences = [own for own in sentences if max(map(len, own.text.split())) <= MAX_WORD_LENGTH]
    for folder in arguments.folders:
        if arguments.raw:
            parses = list(load_parser(str(folder)).parse([sentence.text for sentence in sentences]))
        else:
            parses = parse_gold_words(folder, sentences)
        print(folder, report(sentences, parses), sep="\n")


if __name__ == "__main__":
    main()
