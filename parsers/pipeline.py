"""A loaded Stanza pipeline, run in our batches if its models allow it and by Stanza otherwise."""

import random
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from unittest.mock import patch

import stanza
import torch
from stanza.models.common import utils

from parsers.base import check_word_counts
from parsers.batched import BatchedPipeline
from parsers.errors import ParserError, first_line
from parsers.tree import Parse, join_sentences


class Pipeline:
    def __init__(self, folder: Path, processors: Sequence[str]) -> None:
        self._stanza = load_stanza(folder, processors)
        self.batched = BatchedPipeline(self._stanza) if BatchedPipeline.supports(self._stanza) else None

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        return self.batched.parse(texts) if self.batched else parse_with_stanza(self._stanza, texts)

    def split(self, texts: Sequence[str]) -> list[tuple[str, ...]]:
        return self.batched.split(texts) if self.batched else [parse.words for parse in self.parse(texts)]


def load_stanza(folder: Path, processors: Sequence[str], **options: object) -> stanza.Pipeline:
    try:
        with _private_randomness():
            return stanza.Pipeline(
                "en",
                dir=str(folder),
                processors=",".join(processors),
                download_method=None,  # or every load fetches resources.json and overwrites the folder's
                tokenize_no_ssplit=True,
                depparse_pretagged="lemma" not in processors,  # lifts the need for lemmas
                use_gpu=False,  # the same trees on every machine
                logging_level="ERROR",
                **options,
            )
    except Exception as error:  # a damaged model file can fail anywhere in torch or Stanza
        raise ParserError(f"cannot load the Stanza models in {folder}: {first_line(error)}") from error


def without_optimizers() -> AbstractContextManager[object]:
    """Stanza builds one for each model that it loads, and the first makes torch import its whole compiler.

    That is a third of a command's start-up. Only the bundled models are known to load without them.
    """
    return patch.multiple(utils, get_optimizer=lambda *_, **__: None, get_split_optimizer=lambda *_, **__: {})


def parse_with_stanza(pipeline: stanza.Pipeline, texts: Sequence[str]) -> list[Parse]:
    """Stanza's own bulk path, which suits any model, stopping after the tokenizer to check lengths."""
    splitters = [name for name in pipeline.processors if name in ("tokenize", "mwt")]
    with _private_randomness(), torch.no_grad():
        documents = pipeline.bulk_process(list(texts), processors=splitters)
        check_word_counts(sum(len(s.words) for s in document.sentences) for document in documents)
        for name, processor in pipeline.processors.items():
            if name not in splitters:
                documents = processor.bulk_process(documents)
    return [document_parse(document) for document in documents]


def document_parse(document: stanza.Document) -> Parse:
    sentences = []
    for sentence in document.sentences:
        rows = [(word.text, word.upos, word.head - 1, word.deprel) for word in sentence.words]
        words, tags, heads, relations = zip(*rows, strict=True)
        sentences.append(Parse(words, tags, heads, relations))
    return join_sentences(sentences, document.text)


@contextmanager
def _private_randomness() -> Iterator[None]:
    """Stanza draws random numbers as it loads and batches; a cache miss must not change a seeded run."""
    state = random.getstate()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(state)
