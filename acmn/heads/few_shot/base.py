"""An episode is a batch, and a method is a head that classifies queries from a support set."""

import numpy as np
import torch
from einops import rearrange, repeat
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.data.dataset import Dataset
from acmn.data.episodes import EpisodeSampler
from acmn.heads import Head, Model, Output
from acmn.model.batch import Batch, Reading
from acmn.model.trunk import Trunk
from acmn.options import EpisodesConfig


class Method(Head):
    support: Tensor  # ways shots width: the classes that `forward` chooses among

    def __init__(self, width: int, classes: int) -> None:
        """`classes` is the number of training classes."""
        super().__init__()
        self.log_scale = nn.Parameter(torch.tensor(2.5))
        self.register_buffer("support", torch.zeros(0, 1, width), False)

    def forward(self, reading: Reading) -> Tensor:
        return self.classify(self.support[None], embed(reading)[None])[0]

    def classify(self, support: Tensor, queries: Tensor) -> Tensor:
        """episodes ways shots width, episodes queries width -> episodes queries ways"""
        raise NotImplementedError

    def episode_loss(self, support: Tensor, queries: Tensor, ways: Tensor, classes: Tensor) -> Tensor:
        """`ways` is each query's class within the episode, and `classes` each way's among all."""
        return F.cross_entropy(self.classify(support[None], queries[None])[0], ways)


class Episodic(Model):
    head: Method

    def __init__(self, trunk: Trunk, head: Method, config: EpisodesConfig) -> None:
        super().__init__(trunk, head)
        self.config = config

    def plan(self, train: Dataset, batch_size: int, random: np.random.Generator) -> list[np.ndarray]:
        sampler = EpisodeSampler(train.split, self.config.shots + self.config.queries)
        ways = min(self.config.ways, sampler.classes)
        return [e.ravel() for e in sampler.draw(max(1, len(train) // (ways * sampler.each)), ways, random)]

    def loss(self, batch: Batch, progress: float) -> Tensor:
        shots, each = self.config.shots, self.config.shots + self.config.queries
        if self.config.jitter and batch.images.dtype == torch.uint8:
            batch = batch._replace(images=jitter(batch.images, self.config.jitter))
        support, queries, ways = divide(embed(self.trunk(batch)).unflatten(0, (-1, each)), shots)
        return self.head.episode_loss(support, queries, ways, batch.answers[::each])

    def forward(self, batch: Batch) -> Output:
        reading = self.trunk(batch)
        return Output(self.head(reading) if len(self.head.support) else reading.summary[:, :0], reading)


def embed(reading: Reading) -> Tensor:
    return F.normalize(reading.summary.float(), dim=-1)


def divide(episodes: Tensor, shots: int) -> tuple[Tensor, Tensor, Tensor]:
    """... ways (shots + queries) width -> the support, the queries in one row, and each query's way"""
    ways, each = episodes.shape[-3:-1]
    truth = repeat(torch.arange(ways, device=episodes.device), "ways -> (ways queries)", queries=each - shots)
    return episodes[..., :shots, :], episodes[..., shots:, :].flatten(-3, -2), truth


def jitter(images: Tensor, amount: float) -> Tensor:
    """A random affine map for each image."""
    planes = rearrange(images, "images rows columns channels -> images channels rows columns").float()
    maps = torch.eye(2, 3, device=images.device) + amount * (
        2 * planes.new_empty(len(planes), 2, 3).uniform_() - 1
    )
    grid = F.affine_grid(maps, list(planes.shape), align_corners=False)
    moved = F.grid_sample(planes, grid, padding_mode="border", align_corners=False)
    return (
        rearrange(moved, "images channels rows columns -> images rows columns channels").byte().contiguous()
    )
