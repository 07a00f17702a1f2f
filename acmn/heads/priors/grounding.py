"""Gradients should follow an importance map: HINT (Selvaraju et al. 2019), SCR (Wu and Mooney 2019)."""

import numpy as np
import torch
from torch import Tensor

from acmn.data.dataset import Dataset
from acmn.head import Model
from acmn.heads.priors.base import Remedy, Setting
from acmn.heads.priors.critical import sensitivity, true_logits
from acmn.heads.priors.importance import importance_maps
from acmn.model.batch import ABSENT, Batch, Targets
from acmn.model.trunk import expand_images

IMPORTANT = 0.5  # as a share of the map's peak
# The weights of SCR's two terms.
INFLUENCE = 3.0
CRITIQUE = 1000.0


class HINT(Remedy):
    """The answer's gradient must rank the cells as the map does."""

    authors_loss = "sigmoid"
    strength = 2.0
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
        penalty = self.penalty(output.scores, batch.targets, encoded.cells.features, importance, is_real)
        return self.head.loss(output, batch, progress) + self.strength * penalty

    def penalty(
        self, z: Tensor, targets: Targets, cells: Tensor, importance: Tensor, is_real: Tensor
    ) -> Tensor:
        """The gap in sensitivity, summed over the pairs that the two rank differently, for each cell."""
        (of_truth,) = sensitivity(true_logits(z, targets), [cells], create_graph=True)
        outranks = (importance[:, :, None] > importance[:, None]) & is_real[:, None]
        gaps = (of_truth[:, None] - of_truth[:, :, None]).relu() * outranks
        return gaps.sum() / is_real.sum()


class SCR(HINT):
    """Self-critical reasoning. The strength scales both of its terms."""

    # At 1, its authors' weight for a short fine-tuning, the model stops looking at the image.
    strength = 0.001

    def penalty(
        self, z: Tensor, targets: Targets, cells: Tensor, importance: Tensor, is_real: Tensor
    ) -> Tensor:
        """The key cell must outweigh the unimportant ones, and matter no more to a likelier wrong answer."""
        rival = z.argmax(-1, keepdim=True)
        (of_truth,) = sensitivity(true_logits(z, targets), [cells], create_graph=True)
        (of_rival,) = sensitivity(z.gather(1, rival), [cells], create_graph=True)
        is_important = importance > IMPORTANT * importance.amax(1, keepdim=True)
        has_map = is_important.any(1)
        key = of_truth.masked_fill(~is_important, -torch.inf).argmax(1, keepdim=True)

        gaps = (of_truth - of_truth.gather(1, key)).relu() * (is_real & ~is_important)
        influence = gaps.sum(1) * has_map

        probabilities = self.answer_loss.probabilities(z)
        lead = (probabilities.gather(1, rival) - probabilities.gather(1, targets.ids[:, :1]))[:, 0] * has_map
        # Unclipped, it has no minimum, and over a long training it pays to be wrong.
        critique = lead * (of_rival - of_truth).gather(1, key)[:, 0].relu()
        return INFLUENCE * _mean_where(influence, influence > 0) + CRITIQUE * _mean_where(critique, lead > 0)


class RandomHINT(HINT):
    """The control of Shrestha et al. 2020: if this gains as much, the maps were not the cause."""

    reads_maps = False

    def maps(self, train: Dataset, shape: tuple[int, ...]) -> np.ndarray:
        cells = int(np.prod(shape))
        return np.random.default_rng(0).random((len(train), cells), np.float32).astype(np.float16)


class RandomSCR(RandomHINT, SCR):
    """The same control for SCR."""


def _mean_where(values: Tensor, counts: Tensor) -> Tensor:
    return (values * counts).sum() / counts.sum().clamp(min=1)
