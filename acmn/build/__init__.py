"""Resolves a config into parts. A part is handed its sizes, and never sees the config or a variant's name.

An option counts as acting when a builder reads it, so a builder reads only what its part will use.
"""

import torch

from acmn.build.encoders import Sizes
from acmn.config import Config
from acmn.data.inputs import ImageInput, input_class
from acmn.head import Classifier, Model
from acmn.model.regat import ReGAT
from acmn.model.trunk import Trunk
from acmn.registry import ABLATIONS, TRUNKS

__all__ = ["ABLATIONS", "TRUNKS", "Sizes", "build_classifier", "build_input", "build_trunk"]


def build_trunk(config: Config, sizes: Sizes) -> Trunk:
    """The trunk that `model.variant` names."""
    trunk = TRUNKS[config.model.variant](config, sizes)
    return ReGAT(trunk, config.model.cell) if config.model.regat else trunk


def build_classifier(config: Config, sizes: Sizes, kind: type[Classifier] = Classifier) -> Model:
    """A trunk under the paper's answer MLP, or a `kind` of it."""
    trunk = build_trunk(config, sizes)
    binding = config.train.binding if trunk.has_attention else 0.0
    head = kind(trunk.summary_width, config.model.classifier, sizes.answers, binding, config.model.dropout)
    return Model(trunk, head)


def build_input(config: Config, device: torch.device) -> ImageInput:
    """The input that `image.input` names, with any frozen model loaded."""
    return input_class(config)(config, device)
