"""Residual composition (Cao et al. 2018, section 3.3), and the gates that choose a node's children."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from parsers import Kind


class ResidualComposition(nn.Module):
    """Equation (6): h_out = f_h([h_in, h'], w) + the sum of all children's h_out."""

    def __init__(self, word_width: int, h_prime_width: int, fusion_width: int, state_width: int) -> None:
        super().__init__()
        self.state_width = state_width
        self.content = nn.Linear(state_width + h_prime_width, fusion_width)
        self.modulation = nn.Linear(word_width, fusion_width)
        self.output = nn.Linear(fusion_width, state_width)

    def forward(self, w: Tensor, h_in: Tensor, h_prime: Tensor, residual: Tensor) -> Tensor:
        """Each is nodes width, and so is h_out."""
        return self.f_h(w, h_in, h_prime) + residual

    def f_h(self, w: Tensor, h_in: Tensor, h_prime: Tensor) -> Tensor:
        """W relu(A [h_in, h'] * (1 + B w))"""
        # Without a limit on its size, the product below compounds from level to level.
        h_in = F.rms_norm(h_in, h_in.shape[-1:], eps=1.0)
        fused = self.content(torch.cat([h_in, h_prime], -1)) * (1 + self.modulation(w))
        return self.output(fused.relu())


class KindGate(nn.Module):
    """Passes the children of some kinds. In the paper, modifiers enter att_in and predicates h_in."""

    passes: Tensor

    def __init__(self, *kinds: Kind) -> None:
        super().__init__()
        self.register_buffer("passes", torch.tensor([[kind in kinds] for kind in Kind]), persistent=False)

    def forward(self, w: Tensor, kinds: Tensor) -> Tensor:
        """nodes width, nodes -> nodes 1"""
        return self.passes.index_select(0, kinds).to(w.dtype)


class LearnedGate(nn.Module):
    """Each child's word and relation decide how its state enters h_in, as in PTGRN (Cao et al. 2019)."""

    def __init__(self, word_width: int, state_width: int) -> None:
        super().__init__()
        self.gate = nn.Linear(word_width, state_width)

    def forward(self, w: Tensor, kinds: Tensor) -> Tensor:
        """nodes width, nodes -> nodes width"""
        return self.gate(w).tanh()
