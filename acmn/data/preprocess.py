"""Everything between a split and a batch: cleaning, the parser, the vocabulary and the frozen models."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import ClassVar

import numpy as np

from acmn.data.collate import Corpus
from acmn.data.dataset import Dataset
from acmn.data.example import Split
from acmn.data.inputs import ImageInput
from acmn.data.inputs.frozen import FrozenEncoders
from acmn.data.inputs.open_vocabulary.phrases import Phrases
from acmn.data.io.feature_cache import RaggedArray
from acmn.data.trees import parse_trees
from acmn.data.vocabulary import Vocabulary
from acmn.data.words.lexicon import Guess, Lexicon, familiarity_of
from acmn.errors import AcmnError
from acmn.model.encoders.detections import key_width
from acmn.utils.files import cache_dir
from parsers import Parser, Tree


@dataclass
class Preprocessor:
    """Turns a `Split` into a `Dataset`."""

    clean: Callable[[str], str]
    parser: Parser
    layout: str
    vocabulary: Vocabulary
    image_input: ImageInput
    frozen: FrozenEncoders
    #: Whether a word that training never saw is read as the nearest that it did.
    guesses_words: bool = False
    #: Whether an adjective in a noun's place gets a node.
    nominals: bool = False
    #: Of what the image input gives, once a model has been built for it.
    channels: int | None = None
    #: Whether a whole text describes something in the image.
    texts_are_descriptions: ClassVar[bool] = False

    def trees(self, split: Split, parser: Parser | None = None) -> list[Tree]:
        """One for each example."""
        texts = [example.text for example in split.examples]
        return list(self._parse(texts, split.locate, parser or self.parser))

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
        """With a given tree for each example."""
        return self._assemble(split, trees, np.arange(len(trees)), answers, cache, learn=False)

    def unknown(self, words: Iterable[str]) -> list[str]:
        """The words that mean nothing to the model."""
        return [] if self.frozen.words or self.image_input.text_space else self.vocabulary.unknown(words)

    def guess(self, word: str) -> Guess:
        """How a word is read."""
        word = word.lower()
        if word in self.vocabulary or not self.guesses_words:
            return Guess(word, 1.0)
        return self._lexicon.guess(word)

    def read_as(self, words: Iterable[str]) -> dict[str, str]:
        """The unknown words that are taken for known ones."""
        guesses = {word: self.guess(word).word for word in self.unknown(words)}
        return {word: guess for word, guess in guesses.items() if guess and guess != word.lower()}

    @cached_property
    def _lexicon(self) -> Lexicon:
        """It is first needed after training's words are learnt."""
        return Lexicon(self.vocabulary.words)

    def with_targets(self, split: Split, images: RaggedArray) -> Split:
        """For a task whose right answers depend on what the input made of the pictures."""
        return split

    def _parse(self, texts: Sequence[str], locate: Callable[[int], str], parser: Parser) -> Iterator[Tree]:
        return parse_trees(list(map(self.clean, texts)), parser, self.layout, locate, self.nominals)

    def _assemble(
        self,
        split: Split,
        trees: Iterable[Tree],
        tree_of_example: np.ndarray,
        answers: Sequence[str],
        cache: Path | None,
        learn: bool,
    ) -> Dataset:
        texts: list[Sequence[str]] = []
        keeps_texts = bool(self.frozen.identity)
        familiarity: list[float] = []
        guess = lru_cache(maxsize=None)(self.guess)

        def encode(words: Sequence[str]) -> list[int]:
            if keeps_texts:
                texts.append(words)
            if learn:
                return self.vocabulary.learn(words)
            guesses = list(map(guess, words))
            familiarity.append(familiarity_of(words, guesses))
            return self.vocabulary.encode(own.word or "" for own in guesses)

        def read(word: str) -> str | None:
            return word.lower() if learn else guess(word).word

        features = cache / "features" if cache else None
        text_space = self.image_input.text_space
        phrases = Phrases(self.texts_are_descriptions)
        corpus = Corpus(map(phrases.add, trees) if text_space else trees, encode, read)
        if not learn:
            corpus.familiarity = np.array(familiarity)
        corpus.vectors, streams = self.frozen.encode(split, texts, tree_of_example, features)
        images = self.image_input.encode(split, features)
        if self.channels not in (None, images.shape[-1]):
            raise AcmnError(
                f"the model takes cells of {self.channels} channels, and these have {images.shape[-1]}"
            )
        if text_space:
            corpus.phrases = text_space.read_phrases(phrases, key_width(images.shape[-1]), features)
        return Dataset(self.with_targets(split, images), corpus, tree_of_example, images, answers, streams)
