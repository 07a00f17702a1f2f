"""Stanza's highway Bi-LSTM, on sentences of one length.

It is stepped from here for two reasons. Torch's fused LSTM compiles a kernel for every shape of batch, and
it cannot project a word just once however often the word occurs.
"""

from collections.abc import Callable
from functools import partial

import torch
from stanza.models.common.hlstm import HighwayLSTM
from torch import Tensor, nn

from parsers.batched.linear import Linear

# Given a linear layer, the function from a position to that layer's output there, [sentence, output].
Projector = Callable[[Linear], Callable[[int], Tensor]]


class Encoder:
    def __init__(self, network: HighwayLSTM, h_init: Tensor, c_init: Tensor) -> None:
        self._layers = [
            _Layer(packed.lstm, gate, highway, h, c)
            for packed, gate, highway, h, c in zip(
                network.lstm, network.gate, network.highway, h_init.split(2), c_init.split(2), strict=True
            )
        ]

    def __call__(self, table: Tensor, index: Tensor) -> Tensor:
        """States [sentence, word, width] for the inputs `table[index]`, where `index` is [sentence, word]."""
        length = index.shape[1]
        states = self._layers[0](partial(_project_table, table, index.T.contiguous()), length)
        for layer in self._layers[1:]:
            states = layer(partial(_project_states, states), length)
        return torch.stack(states, dim=1)


class _Layer:
    def __init__(self, lstm: nn.LSTM, gate: nn.Linear, highway: nn.Linear, h: Tensor, c: Tensor) -> None:
        self._forward = _Direction(lstm.all_weights[0], h[0], c[0])
        self._backward = _Direction(lstm.all_weights[1], h[1], c[1])
        self._gate = Linear(gate.weight, gate.bias, "sigmoid")
        self._highway = Linear(highway.weight, highway.bias, "tanh")

    def __call__(self, project: Projector, length: int) -> list[Tensor]:
        """[sentence, width] at each position."""
        positions = range(length)
        forward = self._forward(project, positions)
        backward = self._backward(project, positions[::-1])
        gate = project(self._gate)
        highway = project(self._highway)
        return [torch.cat([forward[t], backward[t]], dim=1).addcmul_(gate(t), highway(t)) for t in positions]


class _Direction:
    """An LSTM in which tanh(x) is 2 sigmoid(2x) - 1, since torch's sigmoid is several times as fast.

    The weights of the candidate are doubled, and so is the cell, so one sigmoid serves all four gates.
    """

    def __init__(self, weights: list[nn.Parameter], h_init: Tensor, c_init: Tensor) -> None:
        input_weight, recurrent_weight, input_bias, recurrent_bias = weights
        scale = torch.tensor([1, 1, 2, 1]).repeat_interleave(h_init.shape[1])
        self._input = Linear(input_weight * scale[:, None], (input_bias + recurrent_bias) * scale)
        self._recurrent = Linear(recurrent_weight * scale[:, None])
        self._h_init = h_init.detach()
        self._doubled_c_init = 2 * c_init.detach()

    def __call__(self, project: Projector, positions: range) -> dict[int, Tensor]:
        inputs = project(self._input)
        hidden = self._h_init
        doubled_cell = self._doubled_c_init
        outputs = {}
        for position in positions:
            gates = inputs(position).add_(self._recurrent(hidden)).sigmoid_()
            input_gate, forget_gate, candidate, output_gate = gates.chunk(4, dim=1)
            doubled_cell = (forget_gate * doubled_cell).addcmul_(input_gate, candidate - 0.5, value=4)
            hidden = output_gate.neg().addcmul_(output_gate, doubled_cell.sigmoid(), value=2)
            outputs[position] = hidden
        return outputs


def _project_table(table: Tensor, index: Tensor, linear: Linear) -> Callable[[int], Tensor]:
    projected = linear(table)
    return lambda position: projected.index_select(0, index[position])


def _project_states(states: list[Tensor], linear: Linear) -> Callable[[int], Tensor]:
    return lambda position: linear(states[position])
