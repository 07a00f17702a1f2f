"""Resolves a config into parts. Nothing below this module sees a variant's name."""

from collections.abc import Callable

import torch
from torch import nn

from acmn.config import Config, ImageConfig
from acmn.data.inputs import ImageInput
from acmn.data.inputs.backbone import BackboneInput
from acmn.data.inputs.pixels import PixelInput
from acmn.data.inputs.scenes import SceneInput
from acmn.heads import Model
from acmn.heads.answer import AnswerHead
from acmn.model.attention import AdversarialAttention, FindAndRelate
from acmn.model.baselines.base import Baseline, QuestionEncoder
from acmn.model.baselines.film import FiLM, GridConvolution, SetConvolution
from acmn.model.baselines.mac import MAC
from acmn.model.baselines.relation_network import RelationNetwork
from acmn.model.baselines.simple import CnnLstm, QuestionOnly
from acmn.model.composition import LearnedGate, PredicateGate, ResidualComposition
from acmn.model.encoders.grid import GridEncoder, ObjectGridEncoder, feature_stem, pixel_stem
from acmn.model.encoders.regions import RegionEncoder
from acmn.model.encoders.words import PhraseEncoder, WordEncoder
from acmn.model.network import TreeNetwork


def build_input(config: ImageConfig, device: torch.device) -> ImageInput:
    if config.input == "scenes":
        return SceneInput()
    if config.input == "backbone":
        return BackboneInput(config, device)
    return PixelInput(config.height, config.width)


def build_model(config: Config, words: int, answers: int, channels: int) -> Model:
    """`channels` is the last axis of what the image input produces."""
    trunk = TRUNKS[config.model.variant](config, words, channels)
    return Model(
        trunk, AnswerHead(trunk.summary_width, config.model.classifier, answers, config.train.binding)
    )


def _image_encoder(config: Config, channels: int, objects: bool) -> nn.Module:
    sizes = config.model
    if config.image.input == "scenes":
        return RegionEncoder(channels, sizes.cell)
    stem = pixel_stem(sizes.cell) if config.image.input == "pixels" else feature_stem(channels, sizes.cell)
    if objects:
        return ObjectGridEncoder(stem, sizes.cell, sizes.blocks, sizes.keep, sizes.keep_by == "novelty")
    return GridEncoder(stem, sizes.cell, sizes.blocks)


def _default(config: Config, vocabulary: int, channels: int) -> TreeNetwork:
    sizes = config.model
    words = PhraseEncoder(vocabulary, sizes.embedding, sizes.lstm)
    attention = FindAndRelate(words.width, sizes.cell)
    composition = ResidualComposition(words.width, attention.seen_width, sizes.fusion, sizes.state)
    gate = LearnedGate(words.width, sizes.state)
    return TreeNetwork(_image_encoder(config, channels, objects=True), words, attention, gate, composition)


def _paper(config: Config, vocabulary: int, channels: int) -> TreeNetwork:
    sizes = config.model
    words = WordEncoder(vocabulary, sizes.embedding, sizes.lstm)
    attention = AdversarialAttention(words.width, sizes.cell, sizes.fusion)
    composition = ResidualComposition(words.width, attention.seen_width, sizes.fusion, sizes.state)
    return TreeNetwork(
        _image_encoder(config, channels, objects=False), words, attention, PredicateGate(), composition
    )


def _encoders(config: Config, vocabulary: int, channels: int) -> tuple[nn.Module, QuestionEncoder]:
    question_encoder = QuestionEncoder(vocabulary, config.model.embedding, config.model.lstm)
    return _image_encoder(config, channels, objects=False), question_encoder


def _film(config: Config, vocabulary: int, channels: int) -> FiLM:
    sizes = config.model
    mixer = SetConvolution if config.image.input == "scenes" else GridConvolution
    mixers: list[nn.Module] = [mixer(sizes.fusion) for _ in range(sizes.depth)]
    return FiLM(*_encoders(config, vocabulary, channels), sizes.cell, sizes.fusion, mixers)


TRUNKS: dict[str, Callable[[Config, int, int], TreeNetwork | Baseline]] = {
    "default": _default,
    "paper": _paper,
    "question-only": lambda c, *inputs: QuestionOnly(*_encoders(c, *inputs)),
    "cnn-lstm": lambda c, *inputs: CnnLstm(*_encoders(c, *inputs), c.model.cell, c.model.fusion),
    "relation-network": lambda c, *inputs: RelationNetwork(
        *_encoders(c, *inputs), c.model.cell, c.model.fusion, c.model.depth
    ),
    "film": _film,
    "mac": lambda c, *inputs: MAC(*_encoders(c, *inputs), c.model.cell, c.model.fusion, c.model.depth),
}
