"""Everything between a split and a batch: cleaning, the parser, the vocabulary and the frozen models."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from acmn.config import Config
from acmn.data.cleaning import cleaner
from acmn.data.corpus import Corpus
from acmn.data.dataset import Dataset
from acmn.data.example import Split
from acmn.data.frozen import Frozen
from acmn.data.inputs import ImageInput
from acmn.data.texts import parse_trees
from acmn.data.vocabulary import Vocabulary
from acmn.files import cache_dir
from parsers import Parser, Tree


@dataclass
class Preparation:
    config: Config
    parser: Parser
    vocabulary: Vocabulary
    image_input: ImageInput
    frozen: Frozen

    def trees(self, split: Split, parser: Parser | None = None) -> list[Tree]:
        return list(self._parse([e.text for e in split.examples], split.locate, parser or self.parser))

    def dataset(self, split: Split, answers: Sequence[str], learn: bool = False) -> Dataset:
        """Each distinct text is parsed once. With `learn`, new words join the vocabulary."""
        distinct: dict[str, int] = {}
        tree_of_example = np.array([distinct.setdefault(e.text, len(distinct)) for e in split.examples])

        def locate(text: int) -> str:
            return split.locate(int(np.argmax(tree_of_example == text)))

        trees = self._parse(list(distinct), locate, self.parser)
        return self._assemble(split, trees, tree_of_example, answers, cache_dir(), learn)

    def dataset_of(
        self, split: Split, trees: Sequence[Tree], answers: Sequence[str], cache: Path | None = None
    ) -> Dataset:
        """With a tree for each example."""
        return self._assemble(split, trees, np.arange(len(trees)), answers, cache, learn=False)

    def unknown(self, words: Iterable[str]) -> list[str]:
        return [] if self.frozen.words else self.vocabulary.unknown(words)

    def _parse(self, texts: Sequence[str], locate: Callable[[int], str], parser: Parser) -> Iterator[Tree]:
        return parse_trees(list(map(cleaner(self.config), texts)), parser, self.config.text.layout, locate)

    def _assemble(
        self,
        split: Split,
        trees: Iterable[Tree],
        tree_of_example: np.ndarray,
        answers: Sequence[str],
        cache: Path | None,
        learn: bool,
    ) -> Dataset:
        texts, keeps_texts = list[Sequence[str]](), bool(self.frozen.identity)

        def encode(words: Sequence[str]) -> list[int]:
            if keeps_texts:
                texts.append(words)
            return self.vocabulary.learn(words) if learn else self.vocabulary.encode(words)

        corpus, cache = Corpus(trees, encode), cache and cache / "features"
        corpus.vectors, streams = self.frozen.encode(split, texts, tree_of_example, cache)
        return Dataset(
            split, corpus, tree_of_example, self.image_input.encode(split, cache), answers, streams
        )
