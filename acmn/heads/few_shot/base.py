"""An episode is a batch, and a method is a head that classifies queries from a support set."""

from typing import NamedTuple

import numpy as np
import torch
from einops import rearrange, repeat
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.data.dataset import Dataset
from acmn.head import Head, Model, Output
from acmn.heads.few_shot.episodes import EpisodeSampler
from acmn.model.batch import Batch, Reading
from acmn.model.trunk import Trunk


class Episodes(NamedTuple):
    """The `episodes` options."""

    ways: int
    shots: int
    queries: int
    jitter: float
    per_score: int  # episodes


class Method(Head):
    """A few-shot method. A subclass writes `classify`."""

    support: Tensor  # ways shots width: the classes that `forward` chooses among

    def __init__(self, width: int, classes: int) -> None:
        """`classes` is the number of training classes."""
        super().__init__()
        self.log_scale = nn.Parameter(torch.tensor(2.5))
        self.register_buffer("support", torch.zeros(0, 1, width), persistent=False)

    def forward(self, reading: Reading) -> Tensor:
        """-> examples ways"""
        return self.classify(self.support[None], embed(reading)[None])[0]

    def classify(self, support: Tensor, queries: Tensor) -> Tensor:
        """episodes ways shots width, episodes queries width -> episodes queries ways"""
        raise NotImplementedError

    def episode_loss(self, support: Tensor, queries: Tensor, ways: Tensor, classes: Tensor) -> Tensor:
        """`ways` is each query's class within the episode, and `classes` each way's among all."""
        return F.cross_entropy(self.classify(support[None], queries[None])[0], ways)


class Episodic(Model):
    """Each batch is one episode."""

    head: Method

    def __init__(self, trunk: Trunk, head: Method, episodes: Episodes) -> None:
        super().__init__(trunk, head)
        self.episodes = episodes

    def plan(self, train: Dataset, batch_size: int, random: np.random.Generator) -> list[np.ndarray]:
        sampler = EpisodeSampler(train.split, self.episodes.shots + self.episodes.queries)
        ways = min(self.episodes.ways, sampler.classes)
        count = max(1, len(train) // (ways * sampler.each))
        return [episode.ravel() for episode in sampler.draw(count, ways, random)]

    def loss(self, batch: Batch, progress: float) -> Tensor:
        shots = self.episodes.shots
        each = shots + self.episodes.queries
        if self.episodes.jitter:
            batch = batch._replace(images=jitter(batch.images, self.episodes.jitter))
        support, queries, ways = support_and_queries(embed(self.trunk(batch)).unflatten(0, (-1, each)), shots)
        # Mixed precision is for the encoders: a method's distances and inner steps need more digits.
        with torch.autocast(support.device.type, enabled=False):
            return self.head.episode_loss(support, queries, ways, batch.answers[::each])

    def forward(self, batch: Batch) -> Output:
        reading = self.trunk(batch)
        return Output(self.head(reading) if len(self.head.support) else reading.summary[:, :0], reading)


def embed(reading: Reading) -> Tensor:
    """examples width, each of length 1"""
    return F.normalize(reading.summary.float(), dim=-1)


def support_and_queries(episodes: Tensor, shots: int) -> tuple[Tensor, Tensor, Tensor]:
    """... ways (shots + queries) width -> the support, the queries in one row, and each query's way"""
    ways, each = episodes.shape[-3:-1]
    truth = repeat(torch.arange(ways, device=episodes.device), "ways -> (ways queries)", queries=each - shots)
    return episodes[..., :shots, :], episodes[..., shots:, :].flatten(-3, -2), truth


def jitter(images: Tensor, amount: float) -> Tensor:
    """images rows columns channels -> the same, each under a random affine map"""
    planes = rearrange(images, "images rows columns channels -> images channels rows columns").float()
    noise = 2 * planes.new_empty(len(planes), 2, 3).uniform_() - 1
    maps = torch.eye(2, 3, device=images.device) + amount * noise
    grid = F.affine_grid(maps, list(planes.shape), align_corners=False)
    moved = F.grid_sample(planes, grid, padding_mode="border", align_corners=False)
    moved = rearrange(moved, "images channels rows columns -> images rows columns channels")
    return moved.byte().contiguous()
