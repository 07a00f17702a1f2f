"""An episode is a batch, and a method is a head that classifies queries from a support set."""

import sys
from typing import NamedTuple

import numpy as np
import torch
from einops import repeat
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.config import Config
from acmn.data.dataset import Dataset
from acmn.head import Head, Model, Output
from acmn.heads.few_shot.augmentation import jitter, mirror
from acmn.heads.few_shot.episodes import EpisodeSampler
from acmn.model.batch import Batch, Reading
from acmn.model.trunk import Trunk


class Episodes(NamedTuple):
    """The `episodes` options."""

    ways: int
    shots: int
    queries: int
    per_score: int  # episodes
    jitter: float = 0.0
    warp: float = 0.0
    mirrored_from: int = 0  # the id of the first mirrored class, if there are any


class Method(Head):
    """A few-shot method. A subclass writes `classify`."""

    support: Tensor  # ways shots width: the classes that `forward` chooses among
    #: The most classes in a training episode.
    max_ways = sys.maxsize

    def __init__(self, width: int, classes: int) -> None:
        """`classes` is the number of training classes."""
        super().__init__()
        self.log_scale = nn.Parameter(torch.tensor(2.5))
        self.register_buffer("support", torch.zeros(0, 1, width), persistent=False)

    @classmethod
    def build(cls, config: Config, trunk: Trunk, classes: int) -> "Method":
        """At the width of what `summarise` returns."""
        return cls(trunk.summary_width, classes)

    def summarise(self, reading: Reading, batch: Batch) -> Tensor:
        """-> examples width: what stands for each image in `classify`"""
        return reading.summary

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
        ways = min(self.episodes.ways, self.head.max_ways, sampler.classes)
        count = max(1, len(train) // (ways * sampler.each))
        return [episode.ravel() for episode in sampler.draw(count, ways, random)]

    def loss(self, batch: Batch, progress: float) -> Tensor:
        shots = self.episodes.shots
        each = shots + self.episodes.queries
        images = batch.images
        classes = batch.answers[::each]
        if self.episodes.jitter or self.episodes.warp:
            images = jitter(images, self.episodes.jitter, self.episodes.warp)
        if self.episodes.mirrored_from:
            is_mirrored = torch.rand(len(classes), device=classes.device) < 0.5
            classes = classes + self.episodes.mirrored_from * is_mirrored
            of_images = is_mirrored.new_zeros(len(images))
            of_images[batch.image_of_example] = is_mirrored.repeat_interleave(each)
            images = mirror(images, of_images)
        embedded = embed(self._read(batch._replace(images=images)))
        support, queries, ways = support_and_queries(embedded.unflatten(0, (-1, each)), shots)
        # Mixed precision is for the encoders: a method's distances and inner steps need more digits.
        with torch.autocast(support.device.type, enabled=False):
            return self.head.episode_loss(support, queries, ways, classes)

    def forward(self, batch: Batch) -> Output:
        reading = self._read(batch)
        return Output(self.head(reading) if len(self.head.support) else reading.summary[:, :0], reading)

    def _read(self, batch: Batch) -> Reading:
        reading = self.trunk(batch)
        return reading._replace(summary=self.head.summarise(reading, batch))


def embed(reading: Reading) -> Tensor:
    """examples width, each of length 1"""
    return F.normalize(reading.summary.float(), dim=-1)


def support_and_queries(episodes: Tensor, shots: int) -> tuple[Tensor, Tensor, Tensor]:
    """... ways (shots + queries) width -> the support, the queries in one row, and each query's way"""
    ways, each = episodes.shape[-3:-1]
    truth = repeat(torch.arange(ways, device=episodes.device), "ways -> (ways queries)", queries=each - shots)
    return episodes[..., :shots, :], episodes[..., shots:, :].flatten(-3, -2), truth
