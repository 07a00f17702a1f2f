"""The parts that every trunk starts with."""

from collections.abc import Mapping
from typing import NamedTuple

from torch import nn

from acmn.config import Config
from acmn.data.inputs import input_class
from acmn.data.inputs.frozen import WORDS
from acmn.model.encoders.detections import key_width
from acmn.model.encoders.graph import SelfAttentionEncoder
from acmn.model.encoders.text import Embedding, FrozenVectors, GroundedEmbedding, WordEmbedding


class Sizes(NamedTuple):
    """What the data decides about a model."""

    vocabulary: int
    answers: int
    channels: int  # the last axis of what the image input produces
    frozen: Mapping[str, int] = {}  # the width of each stream, and of a frozen encoder's words


def build_embedding(config: Config, sizes: Sizes) -> Embedding:
    """Learnt, or a projection of a frozen text model's vectors."""
    if WORDS in sizes.frozen:
        return FrozenVectors(sizes.frozen[WORDS], config.model.embedding, config.model.dropout)
    if input_class(config).shares_text_space:
        channels = key_width(sizes.channels)
        return GroundedEmbedding(sizes.vocabulary, channels, config.model.embedding, config.model.dropout)
    return WordEmbedding(sizes.vocabulary, config.model.embedding, config.model.dropout)


def build_image_encoder(config: Config, sizes: Sizes, finds_objects: bool = False) -> nn.Module:
    """The input's own encoder, under any layers of `model.context`."""
    encoder = input_class(config).build_encoder(config, sizes.channels, finds_objects)
    if config.model.context:
        return SelfAttentionEncoder(encoder, config.model.cell, config.model.context)
    return encoder
