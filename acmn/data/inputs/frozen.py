"""What frozen models make of a split: a vector for each word, and streams with one for each example."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from acmn.data.example import Split
from acmn.data.inputs.text_model import TextModel, Words
from acmn.data.io.feature_cache import JoinedArrays

WORDS = "words"


class ImageSummary(Protocol):
    """A stream that reads the image."""

    identity: str

    def summarise(self, split: Split, cache: Path | None = None) -> np.ndarray:
        """images channels"""
        ...


Stream = TextModel | ImageSummary


class FrozenEncoders(NamedTuple):
    """The model that stands in for word embeddings, if any, and a task's streams by name."""

    words: TextModel | None = None
    streams: Mapping[str, Stream] = {}
    #: The text streams whose word vectors are joined to those of `words`.
    by_word: tuple[str, ...] = ()

    @property
    def identities(self) -> list[str]:
        """One for each model."""
        models = {WORDS: self.words, **self.streams}
        return [f"{name}: {model.identity}" for name, model in models.items() if model]

    @property
    def identity(self) -> str:
        """Empty if there is no model."""
        return ", ".join(self.identities)

    def encode(
        self, split: Split, texts: Sequence[Words], text_of_example: np.ndarray, cache: Path | None
    ) -> tuple[JoinedArrays | None, dict[str, np.ndarray]]:
        """Each text's word vectors, and each stream as examples channels."""
        models = (self.words, *self.streams.values())
        text_models = {model.identity: model for model in models if isinstance(model, TextModel)}
        encoded = {identity: model.encode(texts, cache) for identity, model in text_models.items()}
        streams = {}
        for name, model in self.streams.items():
            if isinstance(model, TextModel):
                streams[name] = encoded[model.identity].first()[text_of_example]
            else:
                streams[name] = model.summarise(split, cache)[[example.picture for example in split.examples]]
        if not self.words:
            return None, streams
        readers = dict.fromkeys(
            [self.words.identity, *(self.streams[name].identity for name in self.by_word)]
        )
        return JoinedArrays([encoded[identity].rest() for identity in readers]), streams
