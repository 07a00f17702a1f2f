"""Shrestha et al. 2020: after training, on a fixed subset, push every prediction toward zero."""

import math

import numpy as np
import torch
from torch import Tensor

from acmn.data.dataset import Dataset
from acmn.heads.priors.base import Remedy
from acmn.model.batch import Batch

SUBSET_SHARE = 0.01


class ZeroTarget(Remedy):
    """The fine-tuning takes the last steps of the schedule, whose rate is low."""

    authors_loss = "sigmoid"
    strength = 2.0
    warm_up = 0.95

    def study(self, train: Dataset) -> None:
        self.training_set = train
        size = math.ceil(SUBSET_SHARE * len(train))
        self.subset = np.random.default_rng(0).permutation(len(train))[:size]

    def loss(self, batch: Batch, progress: float) -> Tensor:
        if progress < self.warm_up:
            return self.head.loss(self(batch), batch, progress)
        drawn = torch.randperm(len(self.subset))[: len(batch.examples)].numpy()
        batch = self.training_set.batch(self.subset[drawn]).to(batch.examples.device)
        output = self(batch)
        against_zero = self.answer_loss.of_no_answer(output.scores).mean()
        return self.head.loss(output, batch, progress) + self.strength * against_zero
