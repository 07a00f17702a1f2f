"""BatchNorm over examples, or over the cells that are not padding."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.model.batch import ABSENT


class RowNorm(nn.BatchNorm1d):
    """A last batch of one row has no statistics of its own, so it takes the running ones."""

    def forward(self, input: Tensor) -> Tensor:
        """rows width -> the same"""
        learns = self.training and len(input) > 1
        return F.batch_norm(input, self.running_mean, self.running_var, self.weight, self.bias, learns)

    def of_cells(self, features: Tensor, log_presence: Tensor) -> Tensor:
        """examples cells width -> the same. Padding stays out of the statistics."""
        is_real = log_presence > ABSENT / 2
        normalised = self(features[is_real]).to(features.dtype)
        return torch.zeros_like(features).index_put((is_real,), normalised)
