"""A memory-augmented network (Santoro et al. 2016)."""

import torch
from einops import repeat
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.errors import AcmnError
from acmn.heads.few_shot.base import Method

MAX_WAYS = 64
CONTROLLER = 64


class Memory(Method):
    """An LSTM sees each support image with its label, and writes a key and a value. A query reads by content.

    The memory has a row for every write, so the least used row is always an empty one.
    """

    max_ways = MAX_WAYS

    def __init__(self, width: int, classes: int) -> None:
        super().__init__(width, classes)
        self.controller = nn.LSTM(width + MAX_WAYS, CONTROLLER, batch_first=True)
        self.write = nn.Linear(CONTROLLER, width + MAX_WAYS)
        self.read = nn.Linear(CONTROLLER, width)
        self.log_gain = nn.Parameter(torch.tensor(2.5))
        for weight in (*self.write.parameters(), *self.read.parameters()):
            nn.init.zeros_(weight)

    def classify(self, support: Tensor, queries: Tensor) -> Tensor:
        episodes, ways, shots, width = support.shape
        if ways > MAX_WAYS:
            raise AcmnError(f"the memory method takes up to {MAX_WAYS} classes at once, and was given {ways}")
        one_hot = torch.eye(ways, MAX_WAYS, device=support.device)
        labels = repeat(one_hot, "ways width -> episodes (ways shots) width", episodes=episodes, shots=shots)
        shown = torch.cat([support.flatten(1, 2), labels], -1)
        hidden, state = self.controller(shown)
        keys, values = (shown + self.write(hidden)).split([width, MAX_WAYS], -1)

        # Every query follows the support directly, so that none can learn from another.
        state = tuple(part.repeat_interleave(queries.shape[1], 1) for part in state)
        asked = self.controller(F.pad(queries, (0, MAX_WAYS)).flatten(0, 1)[:, None], state)[0]
        probes = F.normalize(queries + self.read(asked).view_as(queries), dim=-1)
        recalled = (self.log_scale.exp() * probes @ F.normalize(keys, dim=-1).mT).softmax(-1) @ values
        return self.log_gain.exp() * recalled[..., :ways]
