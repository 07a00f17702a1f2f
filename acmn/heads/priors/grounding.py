"""Gradients should follow an importance map: HINT (Selvaraju et al. 2019), SCR (Wu and Mooney 2019)."""

import numpy as np
import torch
from torch import Tensor

from acmn.data.dataset import Dataset
from acmn.head import Model
from acmn.heads.priors.base import Remedy, Setting
from acmn.heads.priors.critical import sensitivity
from acmn.heads.priors.importance import importance_maps
from acmn.model.batch import ABSENT, Batch
from acmn.model.trunk import expand_images

IMPORTANT = 0.5  # as a share of the map's peak


class HINT(Remedy):
    """The answer's gradient must rank the cells as the map does."""

    strength = 0.1
    warm_up = 0.3
    importance: Tensor  # the training set's examples, by all of the input's cells
    reads_maps = True

    def __init__(self, plain: Model, setting: Setting) -> None:
        super().__init__(plain, setting)
        self.maps_file = setting.config.head.importance if self.reads_maps else None

    def study(self, train: Dataset) -> None:
        with torch.no_grad():
            shape = self.eval().trunk.sense(train.batch(np.arange(1))).cells.shape
        shape = shape if len(shape) == 2 else train.images.shape[1:2]
        self.register_buffer("importance", torch.from_numpy(self.maps(train, shape)), persistent=False)

    def maps(self, train: Dataset, shape: tuple[int, ...]) -> np.ndarray:
        """examples cells"""
        return importance_maps(self.config, self.maps_file, train.split, shape)

    def loss(self, batch: Batch, progress: float) -> Tensor:
        if progress < self.warm_up:
            return self.head.loss(self(batch), batch, progress)
        batch, encoded = expand_images(batch, self.trunk.sense(batch))
        with torch.backends.cudnn.flags(enabled=False):  # Its LSTM has no second derivative.
            output = self.reason(batch, encoded)
        is_real = encoded.cells.log_presence > ABSENT / 2
        importance = self.importance[batch.examples].gather(1, encoded.cells.origin) * is_real
        penalty = self.penalty(output.scores, batch.answers, encoded.cells.features, importance, is_real)
        return self.head.loss(output, batch, progress) + self.strength * penalty.mean()

    def penalty(
        self, z: Tensor, answers: Tensor, cells: Tensor, importance: Tensor, is_real: Tensor
    ) -> Tensor:
        """The gap in sensitivity, summed over the pairs of cells that the two rank differently."""
        (of_answer,) = sensitivity(z, answers, [cells], create_graph=True)
        outranks = (importance[:, :, None] > importance[:, None]) & is_real[:, None]
        return ((of_answer[:, None] - of_answer[:, :, None]).relu() * outranks).sum((1, 2))


class SCR(HINT):
    """Self-critical reasoning."""

    def penalty(
        self, z: Tensor, answers: Tensor, cells: Tensor, importance: Tensor, is_real: Tensor
    ) -> Tensor:
        """The key cell must outweigh the unimportant ones, and matter no more to a likelier wrong answer."""
        (of_answer,) = sensitivity(z, answers, [cells], create_graph=True)
        (of_best,) = sensitivity(z, z.argmax(-1), [cells], create_graph=True)
        is_important = importance > IMPORTANT * importance.amax(1, keepdim=True)
        key = of_answer.masked_fill(~is_important, -torch.inf).argmax(1, keepdim=True)
        influence = ((of_answer - of_answer.gather(1, key)).relu() * (is_real & ~is_important)).sum(1)
        critique = (of_best - of_answer).gather(1, key)[:, 0].relu()
        return (influence + critique) * is_important.any(1)


class RandomHINT(HINT):
    """The control of Shrestha et al. 2020: if this gains as much, the maps were not the cause."""

    reads_maps = False

    def maps(self, train: Dataset, shape: tuple[int, ...]) -> np.ndarray:
        cells = int(np.prod(shape))
        return np.random.default_rng(0).random((len(train), cells), np.float32).astype(np.float16)


class RandomSCR(RandomHINT, SCR):
    """The same control for SCR."""
