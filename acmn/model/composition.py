"""Residual composition (Cao et al. 2018, section 3.3), and the gates that choose its input."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from parsers import Kind


class ResidualComposition(nn.Module):
    """h_out = f_h([h_in, h'], w) + the sum of all children's states."""

    def __init__(self, word: int, seen: int, fusion: int, state: int) -> None:
        super().__init__()
        self.state_width = state
        self.content = nn.Linear(state + seen, fusion)
        self.modulation = nn.Linear(word, fusion)
        self.output = nn.Linear(fusion, state)

    def forward(self, words: Tensor, heard: Tensor, seen: Tensor, residual: Tensor) -> Tensor:
        # Without a limit on its size, the product below compounds from level to level.
        heard = F.rms_norm(heard, heard.shape[-1:], eps=1.0)
        fused = self.content(torch.cat([heard, seen], -1)) * (1 + self.modulation(words))
        return self.join(self.output(fused.relu()), residual)

    def join(self, own: Tensor, children: Tensor) -> Tensor:
        return own + children


class KindGate(nn.Module):
    """Lets through the children of some kinds. In the paper predicates are heard, and modifiers mask."""

    passes: Tensor

    def __init__(self, *kinds: Kind) -> None:
        super().__init__()
        self.register_buffer("passes", torch.tensor([[kind in kinds] for kind in Kind]), persistent=False)

    def forward(self, words: Tensor, kinds: Tensor) -> Tensor:
        return self.passes.index_select(0, kinds).to(words.dtype)


class LearnedGate(nn.Module):
    """Each child's word and relation decide how its state is heard, as in PTGRN (Cao et al. 2019)."""

    def __init__(self, word: int, state: int) -> None:
        super().__init__()
        self.gate = nn.Linear(word, state)

    def forward(self, words: Tensor, kinds: Tensor) -> Tensor:
        return self.gate(words).tanh()
