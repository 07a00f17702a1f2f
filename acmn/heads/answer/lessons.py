"""Learning a new answer from a few examples, by making many more out of old ones.

Five examples alone are learnt by their wording. So an old question of the same kind is asked again, with
the cell that held its answer moved as the lessons' cells differ from those of that old answer.
"""

from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from acmn.data.dataset import Dataset
from acmn.data.splits import LESSON
from acmn.head import Head, Model
from acmn.model.batch import Batch
from acmn.model.trunk import Trunk, expand_images, with_features

ANALOGY_WEIGHT = 0.2
# An old answer is related to a lesson's if the lesson's question gets it this often on other images.
RELATED_SHARE = 0.04
OTHER_IMAGES = 200
MAX_EXAMPLES_PER_ANSWER = 500


class Lessons(Model):
    """The image encoder is frozen, since the cells must stay where their means were taken."""

    new_answers: Tensor  # new: their ids
    related_answers: Tensor  # answers new
    mean_cells: Tensor  # answers width: the mean of the cells that hold each
    answer_cell: Tensor  # the training set's examples: the cell that holds the answer, or -1

    def __init__(self, trunk: Trunk, head: Head) -> None:
        super().__init__(trunk, head)
        for name, weight in trunk.named_parameters():
            weight.requires_grad_("image_encoder." not in name)

    def train(self, mode: bool = True) -> Self:
        """BatchNorm's statistics stay as they are too."""
        super().train(mode)
        for name, module in self.trunk.named_modules():
            if name.endswith("image_encoder"):
                module.eval()
        return self

    def study(self, train: Dataset) -> None:
        ids = train.target_ids[:, 0]
        is_lesson = np.array([example.types == LESSON for example in train.split.examples])
        new = np.setdiff1d(ids[is_lesson], ids[~is_lesson])
        self.eval()
        related = self._related_answers(train, new, is_lesson)

        answer_cell = torch.full((len(train),), -1)
        width = self.trunk.sense(train.batch(np.arange(1))).cells.features.shape[-1]
        mean_cells = torch.zeros(len(train.answers), width)
        for answer in (*new, *related.any(1).nonzero()[:, 0].tolist()):
            examples = np.flatnonzero(ids == answer)[:MAX_EXAMPLES_PER_ANSWER]
            if len(examples):
                answer_cell[examples], features = self._answer_cells(train.batch(examples), new)
                mean_cells[answer] = features.mean(0)
        self.register_buffer("new_answers", torch.from_numpy(new), persistent=False)
        self.register_buffer("related_answers", related, persistent=False)
        self.register_buffer("answer_cell", answer_cell, persistent=False)
        self.register_buffer("mean_cells", mean_cells, persistent=False)

    def loss(self, batch: Batch, progress: float) -> Tensor:
        encoded = self.trunk.sense(batch)
        loss = self.head.loss(self.reason(batch, encoded), batch, progress)
        if not len(self.new_answers):
            return loss
        batch, encoded = expand_images(batch, encoded)
        related = self.related_answers[batch.answers]
        drawn = (related * (1 + torch.rand(related.shape, device=related.device))).argmax(1)
        wanted = self.new_answers[drawn]
        holds_answer = encoded.cells.origin == self.answer_cell[batch.examples, None]
        is_moved = holds_answer & related.any(1, keepdim=True)
        shift = is_moved[..., None] * (self.mean_cells[wanted] - self.mean_cells[batch.answers])[:, None]
        scores = self.reason(batch, with_features(encoded, encoded.cells.features + shift)).scores
        losses = F.cross_entropy(scores, wanted, reduction="none")
        return loss + ANALOGY_WEIGHT * (losses * is_moved.any(1)).sum() / is_moved.sum().clamp(min=1)

    @torch.no_grad()
    def _related_answers(self, train: Dataset, new: np.ndarray, is_lesson: np.ndarray) -> Tensor:
        random = np.random.default_rng(0)
        related = torch.zeros(len(train.answers), len(new), dtype=torch.bool)
        for column, answer in enumerate(new):
            others = train.batch(random.choice(np.flatnonzero(~is_lesson), OTHER_IMAGES))
            asked = random.choice(np.flatnonzero(train.target_ids[:, 0] == answer), OTHER_IMAGES)
            scores = self(train.batch_on(asked, others.images[others.image_of_example])).scores
            related[:, column] = _among_old(scores, new).softmax(-1).mean(0) > RELATED_SHARE
        return related

    def _answer_cells(self, batch: Batch, new: np.ndarray) -> tuple[Tensor, Tensor]:
        """The cell on which the old model's answer depends the most, and its features."""
        batch, encoded = expand_images(batch, self.trunk.sense(batch))
        features = encoded.cells.features.detach().requires_grad_()
        scores = self.reason(batch, with_features(encoded, features)).scores
        best = _among_old(scores, new).amax(1).sum()
        (gradient,) = torch.autograd.grad(best, features, materialize_grads=True)
        examples = torch.arange(len(features))
        cell = gradient.norm(dim=-1).argmax(1)
        return encoded.cells.origin[examples, cell], features.detach()[examples, cell]


def _among_old(scores: Tensor, new: np.ndarray) -> Tensor:
    return scores.index_fill(1, torch.from_numpy(new), -torch.inf)
