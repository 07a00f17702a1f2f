"""Learning a new answer from a few examples, by making many more out of old ones.

Five examples alone are learnt by their wording. So an old question of the same kind is asked again, with
the cell that held its answer moved as the lessons' cells differ from those of that old answer.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from acmn.data.dataset import Dataset
from acmn.data.parts import LESSON
from acmn.heads import Head, Model
from acmn.model.batch import Batch
from acmn.model.trunk import Trunk, own_images

ANALOGY_WEIGHT = 0.2
# An old answer is of a lesson's kind if its question gets that answer this often on other images.
KINDRED_SHARE, OTHER_IMAGES = 0.04, 200
MOST_PER_ANSWER = 500


class Lessons(Model):
    new: Tensor  # the ids of the new answers
    kindred: Tensor  # answers new
    means: Tensor  # answers width: the mean of the cells that hold each
    holder: Tensor  # the training set's examples: the cell that holds the answer, or -1

    def __init__(self, trunk: Trunk, head: Head) -> None:
        super().__init__(trunk, head)
        for name, weight in trunk.named_parameters():  # The cells must stay where their means were taken.
            weight.requires_grad_("image_encoder." not in name)

    def study(self, train: Dataset) -> None:
        ids, random = train.target_ids[:, 0], np.random.default_rng(0)
        is_lesson = np.array([example.types == LESSON for example in train.split.examples])
        new = np.setdiff1d(ids[is_lesson], ids[~is_lesson])
        kindred = torch.zeros(len(train.answers), len(new), dtype=torch.bool)
        self.eval()
        for column, answer in enumerate(new):
            images = train.batch(random.choice(np.flatnonzero(~is_lesson), OTHER_IMAGES))
            asked = random.choice(np.flatnonzero(ids == answer), OTHER_IMAGES)
            with torch.no_grad():
                scores = self(train.batch_on(asked, images.images[images.image_of_example])).scores
            kindred[:, column] = _among_old(scores, new).softmax(-1).mean(0) > KINDRED_SHARE

        holder, means = torch.full((len(train),), -1), {}
        for answer in (*new, *kindred.any(1).nonzero()[:, 0].tolist()):
            if len(examples := np.flatnonzero(ids == answer)[:MOST_PER_ANSWER]):
                holder[examples], features = self._holders(train.batch(examples), new)
                means[answer] = features.mean(0)
        blank = torch.zeros_like(self.trunk.sense(train.batch(np.arange(1))).cells.features[0, 0])
        table = torch.stack([means.get(answer, blank) for answer in range(len(train.answers))])
        for name, value in (("new", torch.from_numpy(new)), ("kindred", kindred), ("holder", holder)):
            self.register_buffer(name, value, False)
        self.register_buffer("means", table, False)

    def loss(self, batch: Batch, progress: float) -> Tensor:
        senses = self.trunk.sense(batch)
        loss = self.head.loss(self.reason(batch, senses), batch, progress)
        if not len(self.new):
            return loss
        batch, senses = own_images(batch, senses)
        kindred = self.kindred[batch.answers]
        wanted = self.new[(kindred * (1 + torch.rand(kindred.shape, device=kindred.device))).argmax(1)]
        moved = (senses.cells.origin == self.holder[batch.examples, None]) & kindred.any(1, keepdim=True)
        shift = moved[..., None] * (self.means[wanted] - self.means[batch.answers])[:, None]
        changed = senses._replace(cells=senses.cells._replace(features=senses.cells.features + shift))
        losses = F.cross_entropy(self.reason(batch, changed).scores, wanted, reduction="none")
        return loss + ANALOGY_WEIGHT * (losses * moved.any(1)).sum() / moved.sum().clamp(min=1)

    def _holders(self, batch: Batch, new: np.ndarray) -> tuple[Tensor, Tensor]:
        """The cell on which the old model's answer depends the most, and its features."""
        batch, senses = own_images(batch, self.trunk.sense(batch))
        features = senses.cells.features.detach().requires_grad_()
        scores = self.reason(batch, senses._replace(cells=senses.cells._replace(features=features))).scores
        (gradient,) = torch.autograd.grad(
            _among_old(scores, new).amax(1).sum(), features, materialize_grads=True
        )
        rows, cell = torch.arange(len(features)), gradient.norm(dim=-1).argmax(1)
        return senses.cells.origin[rows, cell], features.detach()[rows, cell]


def _among_old(scores: Tensor, new: np.ndarray) -> Tensor:
    return scores.index_fill(1, torch.from_numpy(new), -torch.inf)
