"""Ridge regression. One eigendecomposition serves every penalty, and every left-out example."""

import torch
from torch import Tensor

# As multiples of the mean variance along an axis.
PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0)


class Ridge:
    """targets = (features - feature_mean) @ weights + target_mean"""

    def __init__(self, features: Tensor, targets: Tensor) -> None:
        """features: examples channels, targets: examples labels"""
        self.feature_mean = features.mean(0)
        self.target_mean = targets.mean(0)
        centred = features - self.feature_mean
        variances, self._axes = torch.linalg.eigh(centred.T @ centred)
        self._variances = variances.clamp(min=0)
        self._rotated = centred @ self._axes
        self._targets = targets - self.target_mean
        self._along_axes = self._rotated.T @ self._targets

    def weights(self, penalty: float) -> Tensor:
        """-> channels labels"""
        return self._axes @ (self._along_axes / self._penalised(penalty)[:, None])

    def predict(self, features: Tensor, penalty: float) -> Tensor:
        """examples channels -> examples labels"""
        return (features - self.feature_mean) @ self.weights(penalty) + self.target_mean

    def left_out_errors(self, penalty: float) -> Tensor:
        """-> examples labels: each target, less what a fit to all the other examples predicts for it"""
        penalised = self._penalised(penalty)
        errors = self._targets - self._rotated @ (self._along_axes / penalised[:, None])
        leverage = self._rotated.square() @ (1 / penalised) + 1 / len(errors)
        return errors / (1 - leverage[:, None]).clamp(min=1e-6)

    def _penalised(self, penalty: float) -> Tensor:
        return self._variances + penalty * self._variances.mean() + 1e-9
