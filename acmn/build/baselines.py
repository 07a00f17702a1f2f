"""The trunks that use no tree."""

from torch import nn

from acmn.build.encoders import Sizes, build_embedding, build_image_encoder
from acmn.config import Config
from acmn.data.inputs import input_class
from acmn.model.baselines.film import FiLM, GridConvolution, SetConvolution
from acmn.model.baselines.mac import MAC
from acmn.model.baselines.relation_network import RelationNetwork
from acmn.model.baselines.simple import CnnLstm, QuestionOnly
from acmn.model.encoders.text import QuestionEncoder


def build_question_only(config: Config, sizes: Sizes) -> QuestionOnly:
    """The floor that a score is read against."""
    return QuestionOnly(*_encoders(config, sizes))


def build_cnn_lstm(config: Config, sizes: Sizes) -> CnnLstm:
    """Johnson et al. 2017."""
    return CnnLstm(*_encoders(config, sizes), config.model.cell, config.model.fusion)


def build_relation_network(config: Config, sizes: Sizes) -> RelationNetwork:
    """Santoro et al. 2017."""
    model = config.model
    return RelationNetwork(*_encoders(config, sizes), model.cell, model.fusion, model.depth)


def build_film(config: Config, sizes: Sizes) -> FiLM:
    """Perez et al. 2018."""
    model = config.model
    is_grid = input_class(config).is_grid
    mixers: list[nn.Module] = [
        GridConvolution(model.fusion) if is_grid else SetConvolution(model.fusion, model.batch_norm)
        for _ in range(model.depth)
    ]
    return FiLM(*_encoders(config, sizes), model.cell, model.fusion, mixers, model.batch_norm)


def build_mac(config: Config, sizes: Sizes) -> MAC:
    """Hudson and Manning 2018."""
    model = config.model
    return MAC(*_encoders(config, sizes), model.cell, model.fusion, model.depth)


def _encoders(config: Config, sizes: Sizes) -> tuple[nn.Module, QuestionEncoder]:
    question_encoder = QuestionEncoder(build_embedding(config, sizes), config.model.lstm)
    return build_image_encoder(config, sizes), question_encoder
