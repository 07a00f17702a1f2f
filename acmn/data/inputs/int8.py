"""A frozen transformer's linear layers in 8-bit integers, which most x86 CPUs multiply twice as fast."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from parsers.onednn import has_onednn

MAX_WEIGHT = 127
# Seven bits, since AVX2 adds two products in 16 bits, which would overflow with eight.
MAX_INPUT = 127


class Int8Linear(nn.Module):
    """Each row of the weights has its own scale, and each token its own range."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach().float()
        self.scales = weight.abs().amax(1).clamp(min=1e-12) / MAX_WEIGHT
        integers = (weight / self.scales[:, None]).round()
        self.row_sums = integers.sum(1) * self.scales
        self.bias = 0.0 if linear.bias is None else linear.bias.detach().float()
        self.is_packed = weight.is_cpu and has_onednn()
        # Without that kernel the same integers are multiplied as floats, so a run answers alike anywhere.
        self.weight = torch.ops.onednn.qlinear_prepack(integers.char(), None) if self.is_packed else integers

    def forward(self, inputs: Tensor) -> Tensor:
        """... inputs -> ... outputs"""
        dtype = inputs.dtype
        inputs = inputs.float()
        low = inputs.amin(-1, keepdim=True)
        step = (inputs.amax(-1, keepdim=True) - low).clamp(min=1e-12) / MAX_INPUT
        low = step * (low / step).round()  # Most of an MLP's activations are zero, and must stay so.
        integers = (inputs - low).div_(step).round_().clamp_(0, MAX_INPUT)
        return self._multiply(integers).mul_(step).addcmul_(low, self.row_sums).add_(self.bias).to(dtype)

    def _multiply(self, integers: Tensor) -> Tensor:
        if not self.is_packed:
            return F.linear(integers, self.weight) * self.scales
        zero_points = torch.zeros(len(self.scales), dtype=torch.long)
        return torch.ops.onednn.qlinear_pointwise(
            integers.byte(),
            1.0,
            0,
            self.weight,
            self.scales,
            zero_points,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )


def quantise(model: nn.Module, part: str) -> None:
    """Replace the linear layers with `part` in their names, once the model is on its device."""
    for name, layer in list(model.named_modules()):
        if part in name and isinstance(layer, nn.Linear):
            model.set_submodule(name, Int8Linear(layer))
