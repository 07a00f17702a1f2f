"""A fast way to run the networks of a compact Stanza pipeline, giving Stanza's own trees.

Stanza spends most of its time building documents, padding batches and scoring a label for every pair of
words. Here texts of one length go through the loaded models' layers together, on every core. The
tests compare the result with `bulk_process`.
"""

from collections.abc import Sequence

import stanza
import torch

from parsers.base import check_word_counts
from parsers.batched.dependencies import DependencyParser
from parsers.batched.linear import MAX_ROWS
from parsers.batched.tagger import Tagger
from parsers.batched.tokenizer import Tokenizer
from parsers.batched.workers import Workers
from parsers.tree import Parse


class BatchedPipeline:
    def __init__(self, pipeline: stanza.Pipeline) -> None:
        self._tokenizer = Tokenizer(pipeline.processors["tokenize"])
        self._tagger = Tagger(pipeline.processors["pos"])
        self._parser = DependencyParser(pipeline.processors["depparse"], pipeline.processors["pos"].vocab)

    @staticmethod
    def supports(pipeline: stanza.Pipeline) -> bool:
        """Whether the models are built like the bundled ones."""
        processors = pipeline.processors
        return (
            list(processors) == ["tokenize", "pos", "depparse"]
            and Tokenizer.supports(processors["tokenize"])
            and Tagger.supports(processors["pos"])
            and DependencyParser.supports(processors["depparse"])
        )

    def split(self, texts: Sequence[str]) -> list[tuple[str, ...]]:
        with Workers() as workers:
            return self._tokenizer.split(texts, workers)

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        with Workers() as workers:
            sentences = self._tokenizer.split(texts, workers)
            check_word_counts(map(len, sentences))
            words = list({word: None for sentence in sentences for word in sentence})
            rows = {word: row for row, word in enumerate(words)}
            # What depends on a word alone is computed once, however often the word occurs.
            tagger_inputs = self._tagger.embed(words, workers)
            parser_ids = self._parser.word_ids(words)

            def analyse(batch: Sequence[tuple[str, ...]]) -> list[tuple[tuple, ...]]:
                index = torch.tensor([[rows[word] for word in sentence] for sentence in batch])
                present, index_in_batch = index.unique(return_inverse=True)
                upos, xpos = self._tagger.tag(tagger_inputs[present], index_in_batch)
                trees = self._parser.parse(parser_ids[index], upos, xpos)
                return [
                    (tags, *tree) for tags, tree in zip(self._tagger.upos_names(upos), trees, strict=True)
                ]

            analyses = workers.map_by_length(analyse, sentences, batch_size=MAX_ROWS)
        return [
            Parse(sentence, tags, heads, relations, text)
            for text, sentence, (tags, heads, relations) in zip(texts, sentences, analyses, strict=True)
        ]
