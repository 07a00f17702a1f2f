"""FiLM (Perez et al. 2018): residual blocks whose features the question scales and shifts."""

import torch
from einops import rearrange, reduce
from torch import Tensor, nn

from acmn.model.baselines.base import Baseline
from acmn.model.batch import Cells
from acmn.model.encoders.text import Question, QuestionEncoder
from acmn.model.row_norm import RowNorm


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

    def __init__(self, width: int, batch_norm: bool) -> None:
        """Only BatchNorm removes what all regions share, and so keeps them distinct."""
        super().__init__()
        self.own = nn.Linear(width, width)
        self.others = nn.Linear(width, width, bias=False)
        self.norm = (
            RowNorm(width, affine=False) if batch_norm else nn.LayerNorm(width, elementwise_affine=False)
        )

    def forward(self, features: Tensor, cells: Cells, log_presence: Tensor) -> Tensor:
        """examples cells width -> the same"""
        mixed = self.own(features) + self.others(_maximum(features, log_presence))[:, None]
        return self.norm.of_cells(mixed, log_presence) if isinstance(self.norm, RowNorm) else self.norm(mixed)


class FiLM(Baseline):
    """One residual block for each of the `mixers`, and a max pool."""

    def __init__(
        self,
        image_encoder: nn.Module,
        question_encoder: QuestionEncoder,
        cell: int,
        width: int,
        mixers: list[nn.Module],
        batch_norm: bool,
    ) -> None:
        """`batch_norm` gives the authors' norms on both sides of the pool, and their initialisation."""
        super().__init__(image_encoder, question_encoder)
        question_encoder.lengthen_memory()
        self.summary_width = 2 * width
        self.generator = nn.Linear(question_encoder.width, 2 * width * len(mixers))
        self.entries = nn.ModuleList(nn.Linear((width if i else cell) + 2, width) for i in range(len(mixers)))
        self.mixers = nn.ModuleList(mixers)
        self.expand = nn.Linear(width + 2, self.summary_width)
        self.before_pool = RowNorm(self.summary_width) if batch_norm else None
        self.after_pool = RowNorm(self.summary_width) if batch_norm else nn.Identity()
        if batch_norm:
            for layer in nn.ModuleList([self.entries, self.mixers, self.expand]).modules():
                if isinstance(layer, nn.Linear | nn.Conv2d):
                    nn.init.kaiming_normal_(layer.weight)

    def summarise(self, question: Question, cells: Cells, image: Tensor) -> Tensor:
        features = cells.features.index_select(0, image)
        positions = cells.positions.index_select(0, image)
        log_presence = cells.log_presence.index_select(0, image)
        films = self.generator(question.vector)[:, None].chunk(len(self.mixers), -1)
        for entry, mixer, film in zip(self.entries, self.mixers, films, strict=True):
            gamma, beta = film.chunk(2, -1)
            features = entry(torch.cat([features, positions], -1)).relu()
            features = features + torch.addcmul(beta, 1 + gamma, mixer(features, cells, log_presence)).relu()
        expanded = self.expand(torch.cat([features, positions], -1))
        if self.before_pool:
            expanded = self.before_pool.of_cells(expanded, log_presence)
        return self.after_pool(_maximum(expanded.relu(), log_presence))


def _maximum(features: Tensor, log_presence: Tensor) -> Tensor:
    return reduce(features + log_presence[..., None], "examples cells width -> examples width", "max")
