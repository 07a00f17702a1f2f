"""RMFE (Gat et al. 2020): keep each modality's functional Fisher information large."""

import torch
from torch import Tensor
from torch.nn import functional as F

from acmn.heads.priors.base import EPSILON
from acmn.heads.priors.ensembles import OverEnsemble
from acmn.model.batch import Batch, Encoded
from acmn.model.trunk import expand_examples

# Keeps the penalty finite for a modality that is ignored.
MIN_INFORMATION = 1e-3


def fisher_information(divergence: Tensor, gradient: Tensor) -> Tensor:
    """examples, examples ... -> E |grad f|^2 / E f"""
    return gradient.flatten(1).square().sum(1).mean() / (divergence.mean() + EPSILON)


def with_noise(features: Tensor) -> Tensor:
    """examples ... -> the same, as a new leaf. Each feature's noise has its own deviation over the batch."""
    features = features.detach()
    return (features + features.std(0, correction=0) * torch.randn_like(features)).requires_grad_()


class RMFE(OverEnsemble):
    """The penalty is the norm, over the modalities, of the inverse information.

    f is the binary cross-entropy between the logits of a noisy input and the softmax of the clean one.
    """

    strength = 1e-3

    def loss(self, batch: Batch, progress: float) -> Tensor:
        encoded = self.trunk.sense(batch)
        output = self.reason(batch, encoded)
        apart, own = expand_examples(batch, encoded)
        image = with_noise(own.cells.features)
        text = with_noise(own.embedded)
        with torch.backends.cudnn.flags(enabled=False):  # Its LSTM has no second derivative.
            noisy = self.reason(apart, Encoded(own.cells._replace(features=image), text)).scores.float()
        clean = output.scores.float().softmax(-1)
        divergence = (F.softplus(noisy) - clean * noisy).sum(1)
        gradients = torch.autograd.grad(
            divergence.sum(), (image, text), create_graph=True, materialize_grads=True
        )
        information = torch.stack([fisher_information(divergence, gradient) for gradient in gradients])
        penalty = (1 / (information + MIN_INFORMATION)).norm()
        return self.remedy(output, batch, progress) + self.strength * penalty
