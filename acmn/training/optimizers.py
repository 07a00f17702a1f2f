"""The optimizer and its schedule."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from acmn.options import TrainOptions
from acmn.utils.device import choose_precision

COOL_DOWN = 0.7
MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
NEWTON_SCHULZ_STEPS = 5
# A matrix thinner than this has too few directions to gain from orthogonal steps.
MIN_MATRIX_SIDE = 8
# Below this many multiplications in a product, casting costs more time than bfloat16 saves.
MIN_PRODUCT_FOR_BFLOAT16 = 1_500_000


class Muon(torch.optim.Optimizer):
    """Momentum with orthogonalised steps (Jordan et al. 2024), scaled to share AdamW's rate.

    torch's own Muon takes no convolutions and always iterates in bfloat16, which many CPUs only emulate.
    """

    def __init__(
        self, matrices: Iterable[Tensor], lr: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        """Large matrices are orthogonalised in `dtype`."""
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                if not self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
                momentum = self.state[weight]["momentum"].lerp_(weight.grad, 1 - MOMENTUM)
                direction = weight.grad.lerp(momentum, MOMENTUM).flatten(1)
                is_large = direction.numel() * min(direction.shape) >= MIN_PRODUCT_FOR_BFLOAT16
                direction = orthogonalise(direction.to(self.dtype) if is_large else direction)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(direction.view_as(weight), alpha=-group["lr"] * 0.2 * max(direction.shape) ** 0.5)


def orthogonalise(matrix: Tensor) -> Tensor:
    """Move every singular value close to 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T.contiguous()
    a, b, c = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


def build_optimizers(model: nn.Module, options: TrainOptions) -> list[torch.optim.Optimizer]:
    """Muon for the matrices and kernels, unless `train.optimizer` is adamw, and AdamW for the rest."""
    assert options.weight_decay is not None, "resolved before training"
    embeddings = {id(module.weight) for module in model.modules() if isinstance(module, nn.Embedding)}
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for weight in (weight for weight in model.parameters() if weight.requires_grad):
        is_matrix = (
            weight.ndim > 1
            and min(weight.flatten(1).shape) >= MIN_MATRIX_SIDE
            and id(weight) not in embeddings
        )
        (matrices if is_matrix else others).append(weight)
    vectors = {"params": others, "rate": options.vector_rate}
    adamw = torch.optim.AdamW([vectors], options.lr, betas=(0.9, 0.98), weight_decay=0, fused=True)
    if options.optimizer == "muon" and matrices:
        dtype = getattr(torch, choose_precision(options.precision, others[0].device))
        return [adamw, Muon(matrices, options.lr, options.weight_decay, dtype)]
    adamw.add_param_group({"params": matrices, "weight_decay": options.weight_decay})
    return [adamw]


def lr_schedule(step: int, steps: int, warm_up: float) -> float:
    """The share of the peak rate: a linear rise, a level stretch, and a long linear fall to zero."""
    return min(1.0, (step + 1) / (warm_up * steps), (steps - step) / (COOL_DOWN * steps))
