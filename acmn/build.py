"""Resolves a config into parts. Nothing below this module sees a variant's name."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import nn

from acmn.config import Config
from acmn.data.frozen import FaceModel, Frozen, TextModel
from acmn.data.inputs import ImageInput
from acmn.data.inputs.backbone import BackboneInput
from acmn.data.inputs.description import DescriptionInput
from acmn.data.inputs.patches import PatchInput
from acmn.data.inputs.pixels import PixelInput
from acmn.data.inputs.regions import BottomUpInput, BoxInput, LabelInput, NoInput
from acmn.data.inputs.scenes import SceneInput
from acmn.errors import AcmnError
from acmn.heads import Model
from acmn.heads.answer import AnswerHead
from acmn.heads.lessons import Lessons
from acmn.heads.priors import REMEDIES
from acmn.heads.priors.base import Setting
from acmn.model import ablations
from acmn.model.attention import AdversarialAttention, FindAndRelate
from acmn.model.baselines.base import QuestionEncoder
from acmn.model.baselines.film import FiLM, GridConvolution, SetConvolution
from acmn.model.baselines.mac import MAC
from acmn.model.baselines.relation_network import RelationNetwork
from acmn.model.baselines.simple import CnnLstm, QuestionOnly
from acmn.model.composition import KindGate, LearnedGate, ResidualComposition
from acmn.model.encoders.grid import GridEncoder, ObjectGridEncoder, feature_stem, pixel_stem
from acmn.model.encoders.regions import DescriptionEncoder, RegionEncoder
from acmn.model.encoders.relations import InContext, ReGAT
from acmn.model.encoders.words import FrozenVectors, PhraseEncoder, WordEncoder, WordTable
from acmn.model.network import TreeNetwork
from acmn.model.trunk import Trunk
from acmn.options import GRID_INPUTS, ImageConfig
from parsers import Kind

WORDS = "words"


class Sizes(NamedTuple):
    """What the data decides about a model."""

    vocabulary: int
    answers: int
    channels: int  # the last axis of what the image input produces
    frozen: Mapping[str, int] = {}  # the width of each stream, and of a frozen encoder's WORDS


def build_input(config: ImageConfig, device: torch.device) -> ImageInput:
    inputs: dict[str, Callable[[], ImageInput]] = {
        "pixels": lambda: PixelInput(_size(config)),
        "backbone": lambda: BackboneInput(_size(config), config, device),
        "patches": lambda: PatchInput(config.backbone, _size(config), config, device),
        "scenes": SceneInput,
        "boxes": lambda: BoxInput(_size(config), config, device),
        "labels": LabelInput,
        "bottom-up": lambda: BottomUpInput(Path(str(config.regions))),
        "description": DescriptionInput,
        "none": NoInput,
    }
    return inputs[config.input]()


def build_frozen(config: Config, device: torch.device) -> Frozen:
    def stream(name: str, model: str) -> TextModel | PatchInput | FaceModel:
        if name in ("clip_text", "text", "tone"):
            return TextModel(model, device)
        reader = PatchInput(model, _size(config.image), config.image, device)
        return FaceModel(reader) if name == "faces" else reader

    words = TextModel(config.text.encoder, device) if config.text.encoder else None
    return Frozen(words, {name: stream(name, model) for name, model in config.streams if model})


def _size(config: ImageConfig) -> tuple[int, int]:
    assert config.width and config.height, "settled before training"
    return config.width, config.height


def build_model(config: Config, sizes: Sizes) -> Model:
    """The question-answering model."""
    trunk, widths = build_trunk(config, sizes), config.model
    head = AnswerHead(
        trunk.summary_width, widths.classifier, sizes.answers, config.train.binding, widths.dropout
    )
    if remedy := REMEDIES.get(config.head.remedy):
        return remedy(Model(trunk, head), Setting(config, sizes.answers))
    return (Lessons if config.data.lessons else Model)(trunk, head)


def build_trunk(config: Config, sizes: Sizes) -> Trunk:
    trunk = TRUNKS[config.model.variant](config, sizes)
    return ReGAT(trunk, config.model.cell) if config.model.regat else trunk


def _image_encoder(config: Config, channels: int, objects: bool) -> nn.Module:
    sizes, input = config.model, config.image.input
    encoder: nn.Module
    if input in GRID_INPUTS:
        stem = pixel_stem(sizes.cell) if input == "pixels" else feature_stem(channels, sizes.cell)
        encoder = (
            ObjectGridEncoder(stem, sizes.cell, sizes.blocks, sizes.keep, sizes.keep_by == "novelty")
            if objects
            else GridEncoder(stem, sizes.cell, sizes.blocks)
        )
    else:
        encoder = (DescriptionEncoder if input == "description" else RegionEncoder)(channels, sizes.cell)
    return InContext(encoder, sizes.cell, sizes.context) if sizes.context else encoder


def _embedding(config: Config, sizes: Sizes) -> WordTable | FrozenVectors:
    if WORDS in sizes.frozen:
        return FrozenVectors(sizes.frozen[WORDS], config.model.embedding, config.model.dropout)
    return WordTable(sizes.vocabulary, config.model.embedding, config.model.dropout)


class Design(NamedTuple):
    """A tree network's parts. A variant is a choice of them, and an ablation changes one."""

    words: type[WordEncoder | PhraseEncoder] = WordEncoder
    attention: type[AdversarialAttention | FindAndRelate] = AdversarialAttention
    composition: type[ResidualComposition] = ResidualComposition
    network: type[TreeNetwork] = TreeNetwork
    masking: tuple[Kind, ...] = (Kind.MODIFIER,)
    heard: tuple[Kind, ...] | None = (Kind.PREDICATE,)  # None learns a gate
    objects: bool = False


DESIGNS = {"paper": Design(), "default": Design(PhraseEncoder, FindAndRelate, heard=None, objects=True)}
_BOTH = (Kind.MODIFIER, Kind.PREDICATE)
# Each ablation's change, and the variants that have the part.
ABLATIONS: dict[str, tuple[dict[str, Any], tuple[str, ...]]] = {
    "no-residual": ({"composition": ablations.NoResidual}, ("paper", "default")),
    "dual-path": ({"composition": ablations.DualPath}, ("paper", "default")),
    "no-mask": ({"masking": ()}, ("paper", "default")),
    "per-height": ({"network": ablations.PerHeight}, ("paper", "default")),
    "relocate": ({"attention": ablations.Relocate}, ("paper",)),
    "concat": ({"attention": ablations.Concat}, ("paper",)),
    "merged": ({"masking": _BOTH, "heard": _BOTH}, ("paper",)),
    "swapped": ({"masking": (Kind.PREDICATE,), "heard": (Kind.MODIFIER,)}, ("paper",)),
    "no-phrase": ({"words": WordEncoder}, ("default",)),
    "no-relate": ({"attention": ablations.NoRelate}, ("default",)),
    "no-count": ({"attention": ablations.NoCount}, ("default",)),
    "no-gate": ({"heard": (Kind.PREDICATE,)}, ("default",)),
    "no-presence": ({"objects": False}, ("default",)),
}


def _tree(config: Config, sizes: Sizes) -> TreeNetwork:
    widths = config.model
    design = DESIGNS[widths.variant]._replace(**ABLATIONS.get(widths.ablation, ({}, ()))[0])
    words = design.words(_embedding(config, sizes), widths.lstm)
    attention = (
        design.attention(words.width, widths.cell)
        if issubclass(design.attention, FindAndRelate)
        else design.attention(words.width, widths.cell, widths.fusion)
    )
    composition = design.composition(words.width, attention.seen_width, widths.fusion, widths.state)
    gate = LearnedGate(words.width, widths.state) if design.heard is None else KindGate(*design.heard)
    cells = _image_encoder(config, sizes.channels, design.objects or widths.presence)
    return design.network(cells, words, attention, KindGate(*design.masking), gate, composition)


def _encoders(config: Config, sizes: Sizes) -> tuple[nn.Module, QuestionEncoder]:
    question_encoder = QuestionEncoder(_embedding(config, sizes), config.model.lstm)
    return _image_encoder(config, sizes.channels, objects=False), question_encoder


def _film(config: Config, sizes: Sizes) -> FiLM:
    widths = config.model
    mixer = GridConvolution if config.image.input in GRID_INPUTS else SetConvolution
    mixers: list[nn.Module] = [mixer(widths.fusion) for _ in range(widths.depth)]
    return FiLM(*_encoders(config, sizes), widths.cell, widths.fusion, mixers)


TRUNKS: dict[str, Callable[[Config, Sizes], Trunk]] = {
    "default": _tree,
    "paper": _tree,
    "question-only": lambda c, sizes: QuestionOnly(*_encoders(c, sizes)),
    "cnn-lstm": lambda c, sizes: CnnLstm(*_encoders(c, sizes), c.model.cell, c.model.fusion),
    "relation-network": lambda c, sizes: RelationNetwork(
        *_encoders(c, sizes), c.model.cell, c.model.fusion, c.model.depth
    ),
    "film": _film,
    "mac": lambda c, sizes: MAC(*_encoders(c, sizes), c.model.cell, c.model.fusion, c.model.depth),
}


def check_design(config: Config) -> None:
    ablation, variant = config.model.ablation, config.model.variant
    if ablation in ABLATIONS and variant not in ABLATIONS[ablation][1]:
        raise AcmnError(
            f"model.ablation {ablation} needs model.variant {' or '.join(ABLATIONS[ablation][1])}"
        )
    if config.image.input == "bottom-up" and not config.image.regions:
        raise AcmnError("image.input bottom-up needs image.regions, the TSV file")
