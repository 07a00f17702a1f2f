"""The answer should not survive a swap of the image: RandImg (Teney et al. 2020), SSL (Zhu et al. 2020)."""

import torch
from torch import Tensor

from acmn.head import Model
from acmn.heads.priors.base import Remedy, Setting, of_answer
from acmn.model.batch import Batch
from acmn.model.trunk import select_images


class RandImg(Remedy):
    """A second pass, with each question about another image."""

    def loss(self, batch: Batch, progress: float) -> Tensor:
        encoded = self.trunk.sense(batch)
        loss = self.head.loss(self.reason(batch, encoded), batch, progress)
        if progress < self.warm_up or len(batch.images) == 1:
            return loss
        # A batch's images are a random draw, so the next one is a random other.
        others = torch.arange(len(batch.images), device=batch.images.device).roll(1)
        swapped = self.reason(batch, encoded._replace(cells=select_images(encoded.cells, others)))
        return loss + self.strength * of_answer(swapped.scores.float().softmax(-1), batch).mean()


class SSL(RandImg):
    """The same penalty, a softmax probability under either loss, after a warm-up."""

    authors_loss = "sigmoid"
    warm_up = 0.3

    def __init__(self, plain: Model, setting: Setting) -> None:
        super().__init__(plain, setting)
        if setting.config.head.strength is None:
            self.strength = 3.0 if self.is_sigmoid else 1.2
