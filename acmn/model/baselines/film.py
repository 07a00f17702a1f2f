"""FiLM (Perez et al. 2018): residual blocks whose features the question scales and shifts."""

import torch
from einops import rearrange, reduce
from torch import Tensor, nn

from acmn.model.baselines.base import Baseline
from acmn.model.batch import Cells
from acmn.model.encoders.text import Question, QuestionEncoder


class GridConvolution(nn.Module):
    """A block's 3x3 convolution and its BatchNorm, whose scale and shift come from the question."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(width, width, 3, padding=1)
        self.norm = nn.BatchNorm2d(width, affine=False)

    def forward(self, features: Tensor, cells: Cells, log_presence: Tensor) -> Tensor:
        """examples cells width -> the same"""
        rows = cells.shape[0]
        maps = rearrange(features, "examples (rows columns) width -> examples width rows columns", rows=rows)
        maps = self.norm(self.convolution(maps))
        return rearrange(maps, "examples width rows columns -> examples (rows columns) width")


class SetConvolution(nn.Module):
    """Regions have no 3x3 neighbourhood, so each one sees itself and the maximum over all of them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.own = nn.Linear(width, width)
        self.others = nn.Linear(width, width, bias=False)
        self.norm = nn.LayerNorm(width, elementwise_affine=False)

    def forward(self, features: Tensor, cells: Cells, log_presence: Tensor) -> Tensor:
        """examples cells width -> the same"""
        return self.norm(self.own(features) + self.others(_maximum(features, log_presence))[:, None])


class FiLM(Baseline):
    """One residual block for each of the `mixers`, and a max pool."""

    def __init__(
        self,
        image_encoder: nn.Module,
        question_encoder: QuestionEncoder,
        cell: int,
        width: int,
        mixers: list[nn.Module],
    ) -> None:
        super().__init__(image_encoder, question_encoder)
        self.summary_width = 2 * width
        self.generator = nn.Linear(question_encoder.width, 2 * width * len(mixers))
        self.entries = nn.ModuleList(nn.Linear((width if i else cell) + 2, width) for i in range(len(mixers)))
        self.mixers = nn.ModuleList(mixers)
        self.expand = nn.Linear(width + 2, self.summary_width)

    def summarise(self, question: Question, cells: Cells, image: Tensor) -> Tensor:
        features = cells.features.index_select(0, image)
        positions = cells.positions.index_select(0, image)
        log_presence = cells.log_presence.index_select(0, image)
        films = self.generator(question.vector)[:, None].chunk(len(self.mixers), -1)
        for entry, mixer, film in zip(self.entries, self.mixers, films, strict=True):
            gamma, beta = film.chunk(2, -1)
            features = entry(torch.cat([features, positions], -1)).relu()
            features = features + torch.addcmul(beta, 1 + gamma, mixer(features, cells, log_presence)).relu()
        return _maximum(self.expand(torch.cat([features, positions], -1)).relu(), log_presence)


def _maximum(features: Tensor, log_presence: Tensor) -> Tensor:
    return reduce(features + log_presence[..., None], "examples cells width -> examples width", "max")
