"""FiLM (Perez et al. 2018): residual blocks whose features the question scales and shifts."""

import torch
from einops import rearrange, reduce
from torch import Tensor, nn

from acmn.model.baselines.base import Baseline, Question, QuestionEncoder
from acmn.model.batch import Cells


class GridConvolution(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(width, width, 3, padding=1)
        self.norm = nn.BatchNorm2d(width, affine=False)

    def forward(self, features: Tensor, cells: Cells, log_presence: Tensor) -> Tensor:
        maps = rearrange(
            features, "examples (rows columns) width -> examples width rows columns", rows=cells.shape[0]
        )
        return rearrange(
            self.norm(self.convolution(maps)), "examples width rows columns -> examples (rows columns) width"
        )


class SetConvolution(nn.Module):
    """Regions have no 3x3 neighbourhood, so each one sees itself and the maximum over all of them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.own = nn.Linear(width, width)
        self.others = nn.Linear(width, width, bias=False)
        self.norm = nn.LayerNorm(width, elementwise_affine=False)

    def forward(self, features: Tensor, cells: Cells, log_presence: Tensor) -> Tensor:
        return self.norm(self.own(features) + self.others(_maximum(features, log_presence))[:, None])


class FiLM(Baseline):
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
        features, positions, log_presence = (part.index_select(0, image) for part in cells[:3])
        films = self.generator(question.vector)[:, None].chunk(len(self.mixers), -1)
        for entry, mixer, film in zip(self.entries, self.mixers, films, strict=True):
            gamma, beta = film.chunk(2, -1)
            features = entry(torch.cat([features, positions], -1)).relu()
            features = features + torch.addcmul(beta, 1 + gamma, mixer(features, cells, log_presence)).relu()
        return _maximum(self.expand(torch.cat([features, positions], -1)).relu(), log_presence)


def _maximum(features: Tensor, log_presence: Tensor) -> Tensor:
    return reduce(features + log_presence[..., None], "examples cells width -> examples width", "max")
