"""A linear layer for inference, run by oneDNN where torch has it.

Torch's own `linear` calls MKL, which is half as fast on AMD's processors. But oneDNN compiles a kernel for
each shape that it meets, so the rows go through it in a few fixed numbers.
"""

import torch
from torch import Tensor
from torch.nn.functional import linear, pad

from parsers.onednn import has_onednn

MAX_ROWS = 128
ROW_STEP = 8


class Linear:
    """`activation` is "none", "relu", "sigmoid" or "tanh"."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None, activation: str = "none") -> None:
        self._weight = weight.detach().contiguous()
        self._bias = None if bias is None else bias.detach()
        self._activation = activation
        self._uses_onednn = has_onednn()
        if self._uses_onednn:
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, MAX_ROWS)

    def __call__(self, inputs: Tensor) -> Tensor:
        """[row, input] to [row, output]."""
        if not self._uses_onednn:
            outputs = linear(inputs, self._weight, self._bias)
            return outputs if self._activation == "none" else getattr(torch, self._activation)(outputs)
        rows = inputs.shape[0]
        if rows > MAX_ROWS:
            return torch.cat([self(part) for part in inputs.split(MAX_ROWS)])
        if rows > ROW_STEP and rows % ROW_STEP:
            return self(pad(inputs, (0, 0, 0, -rows % ROW_STEP)))[:rows]
        return torch.ops.mkldnn._linear_pointwise.default(
            inputs, self._weight, self._bias, self._activation, [], ""
        )
