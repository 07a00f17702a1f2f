"""What the remedies share. Throughout, z is the main model's logits, b a biased model's, and y the target."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from acmn.config import Config
from acmn.data.dataset import Dataset
from acmn.head import AnswerHead, Model, Output, mlp
from acmn.model.answer_losses import SigmoidLoss
from acmn.model.batch import Batch

# Before its logarithm or its inverse is taken, the prior is mixed with this much of a uniform one.
SMOOTHING = 0.1
EPSILON = 1e-6


class Setting(NamedTuple):
    """What a remedy is built from, besides the plain model."""

    config: Config
    answers: int


class Remedy(Model):
    """Overrides `loss`, and leaves `forward` alone: inference uses z only."""

    head: AnswerHead
    strength = 1.0
    #: What `head.loss auto` stands for.
    authors_loss = "softmax"

    def __init__(self, plain: Model, setting: Setting) -> None:
        super().__init__(plain.trunk, plain.head)
        self.config = setting.config
        self.answer_loss = self.head.answer_loss
        self.is_sigmoid = isinstance(self.answer_loss, SigmoidLoss)
        if setting.config.head.strength is not None:
            self.strength = setting.config.head.strength

    def loss(self, batch: Batch, progress: float) -> Tensor:
        return self.remedy(self(batch), batch, progress)

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        """The loss of a method that needs only one pass."""
        raise NotImplementedError

    def head_loss(self, scores: Tensor, output: Output, batch: Batch, progress: float) -> Tensor:
        """The head's own loss, on other scores."""
        return self.head.loss(output._replace(scores=scores), batch, progress)

    def weighted(self, weights: Tensor, output: Output, batch: Batch, progress: float) -> Tensor:
        """The head's own loss, with a weight on each example."""
        losses = self.answer_loss(output.scores, batch.targets)
        return (weights * losses).mean() + self.head.auxiliary_loss(output.reading, batch, progress)


class WithPrior(Remedy):
    """b is each answer's mean target within the question's type, over the training set."""

    priors: Tensor  # types answers
    type_of: Tensor  # the training set's examples

    def study(self, train: Dataset) -> None:
        types, type_of = np.unique([example.group for example in train.split.examples], return_inverse=True)
        counts = np.zeros((len(types), len(train.answers)), np.float32)
        np.add.at(counts, (type_of[:, None], train.target_ids), train.soft_targets)
        priors = counts / np.bincount(type_of)[:, None].astype(np.float32)
        self.register_buffer("priors", torch.from_numpy(priors), persistent=False)
        self.register_buffer("type_of", torch.from_numpy(type_of), persistent=False)

    def prior(self, batch: Batch) -> Tensor:
        """examples answers"""
        return self.priors[self.type_of[batch.examples]]


class WithBranch(Remedy):
    """b comes from a classifier that sees the question alone."""

    def __init__(self, plain: Model, setting: Setting) -> None:
        super().__init__(plain, setting)
        self.branch = mlp(self.trunk.text_encoder.width, self.config.model.classifier // 2, setting.answers)

    def question_only_logits(self, output: Output) -> Tensor:
        """examples answers. Detached, or the shared text encoder would learn the very bias."""
        return self.branch(output.reading.question.detach())


def smoothed(priors: Tensor) -> Tensor:
    """... answers -> the same, summing to 1 and with no zeros"""
    shares = (priors + EPSILON) / (priors + EPSILON).sum(-1, keepdim=True)
    return (1 - SMOOTHING) * shares + SMOOTHING / priors.shape[-1]


def of_answer(values: Tensor, batch: Batch) -> Tensor:
    """examples answers -> examples: the value of each one's best answer"""
    return values.gather(1, batch.answers[:, None])[:, 0]


def entropy(scores: Tensor) -> Tensor:
    """examples answers -> the mean entropy of their softmax"""
    return -(scores.softmax(-1) * scores.log_softmax(-1)).sum(-1).mean()
