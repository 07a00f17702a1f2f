"""The two floors of Johnson et al. 2017: the question alone, and beside one vector for the image."""

import torch
from einops import reduce
from torch import Tensor, nn

from acmn.model.baselines.base import Baseline
from acmn.model.batch import Cells
from acmn.model.encoders.text import Question, QuestionEncoder


class QuestionOnly(Baseline):
    """The question's vector alone."""

    def __init__(self, image_encoder: nn.Module, question_encoder: QuestionEncoder) -> None:
        super().__init__(image_encoder, question_encoder)
        self.summary_width = question_encoder.width

    def summarise(self, question: Question, cells: Cells, image: Tensor) -> Tensor:
        return question.vector


class CnnLstm(Baseline):
    """The question's vector beside the sum of the cells."""

    def __init__(
        self, image_encoder: nn.Module, question_encoder: QuestionEncoder, cell: int, width: int
    ) -> None:
        super().__init__(image_encoder, question_encoder)
        self.summary_width = question_encoder.width + width
        self.expand = nn.Sequential(nn.Linear(cell, width), nn.ReLU())
        self.norm = nn.LayerNorm(width)

    def summarise(self, question: Question, cells: Cells, image: Tensor) -> Tensor:
        present = self.expand(cells.features) * cells.log_presence.exp()[..., None]
        pooled = self.norm(reduce(present, "images cells width -> images width", "sum"))
        return torch.cat([question.vector, pooled.index_select(0, image)], -1)
