"""The answer should not survive a swap of the image: RandImg (Teney et al. 2020), SSL (Zhu et al. 2020)."""

import torch
from torch import Tensor

from acmn.heads.priors.base import Remedy, likelihood
from acmn.model.batch import Batch
from acmn.model.trunk import select_images


class RandImg(Remedy):
    """A second pass, with each question about another image."""

    warm_up = 0.0

    def penalty(self, likelihoods: Tensor) -> Tensor:
        """examples -> examples, from the right answer's probability on the other image"""
        return likelihoods

    def loss(self, batch: Batch, progress: float) -> Tensor:
        encoded = self.trunk.sense(batch)
        loss = self.head.loss(self.reason(batch, encoded), batch, progress)
        if progress < self.warm_up or len(batch.images) == 1:
            return loss
        # A batch's images are a random draw, so the next one is a random other.
        others = torch.arange(len(batch.images), device=batch.images.device).roll(1)
        swapped = self.reason(batch, encoded._replace(cells=select_images(encoded.cells, others)))
        return loss + self.strength * self.penalty(likelihood(swapped.scores, batch.targets)).mean()


class SSL(RandImg):
    """The answer's probability is read as "this image is relevant", and a swapped image's label is 0."""

    warm_up = 0.3

    def penalty(self, likelihoods: Tensor) -> Tensor:
        return -(1 - likelihoods).log()
