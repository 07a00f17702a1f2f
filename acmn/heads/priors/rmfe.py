"""RMFE (Gat et al. 2020): keep each modality's functional Fisher information large."""

import torch
from torch import Tensor

from acmn.heads.priors.base import EPSILON, Remedy
from acmn.model.batch import Batch, Encoded
from acmn.model.trunk import expand_examples


def fisher_information(divergence: Tensor, gradient: Tensor) -> Tensor:
    """E |grad f|^2 / f, where f is the cross-entropy between a noisy and a clean prediction."""
    return (gradient.flatten(1).square().sum(1) / (divergence + EPSILON)).mean()


class RMFE(Remedy):
    """The information is estimated on noisy cells and noisy word embeddings."""

    strength = 1e-3

    def loss(self, batch: Batch, progress: float) -> Tensor:
        encoded = self.trunk.sense(batch)
        output = self.reason(batch, encoded)
        apart, own = expand_examples(batch, encoded)
        image, text = (
            (part.detach() + part.detach().std() * torch.randn_like(part)).requires_grad_()
            for part in (own.cells.features, own.embedded)
        )
        with torch.backends.cudnn.flags(enabled=False):  # Its LSTM has no second derivative.
            noisy = self.reason(apart, Encoded(own.cells._replace(features=image), text)).scores
        divergence = -(output.scores.detach().softmax(-1) * noisy.log_softmax(-1)).sum(1)
        gradients = torch.autograd.grad(
            divergence.sum(), (image, text), create_graph=True, materialize_grads=True
        )
        penalty = sum(
            1 / (fisher_information(divergence, gradient) + self.strength) for gradient in gradients
        )
        return self.head.loss(output, batch, progress) + self.strength * penalty
