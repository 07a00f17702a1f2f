"""Makes one object of the cells that it covers."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.model.batch import Cells

LOOK_WIDTH = 8
# Two cells are as likely to be one object as two at this squared distance.
SAME_WITHIN = 4.0
# An object is as likely to be there as not when its cells have this much presence between them.
EVEN_MASS = 0.3
SHARPNESS = 3.0


class Merging(nn.Module):
    """Cells that are near and alike share their features, their centre, and a presence of at most about 1.

        same[i, j] = sigmoid(c - |centre[i] - centre[j]|^2 / reach^2 - |L v[i] - L v[j]|^2) / sigmoid(c)
        mass[i]    = sum over j of same[i, j] presence[j]
        presence[i] <- presence[i] / mass[i] * sigmoid(k log(mass[i] / m))

    Without it, a count is right only if the encoder spreads a presence of exactly 1 over each object.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.look = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, LOOK_WIDTH, bias=False))
        self.log_reach = nn.Parameter(torch.tensor(0.2))  # in cells

    def forward(self, cells: Cells) -> Cells:
        """The same cells, each of which now describes its whole object."""
        rows, columns = cells.shape
        dtype = self.log_reach.dtype
        with torch.autocast(cells.features.device.type, enabled=False):
            features = cells.features.to(dtype)
            positions = cells.positions.to(dtype)
            in_cells = positions * positions.new_tensor([columns / 2, rows / 2])
            keys = torch.cat([in_cells / self.log_reach.exp(), self.look(features)], -1)
            lengths = keys.square().sum(-1, keepdim=True)
            distances = lengths + lengths.mT - 2 * keys @ keys.mT  # squared
            log_same = F.logsigmoid(SAME_WITHIN - distances) - F.logsigmoid(keys.new_tensor(SAME_WITHIN))
            log_shares = log_same + cells.log_presence[:, None]
            log_mass = log_shares.logsumexp(-1)
            log_exists = F.logsigmoid(SHARPNESS * (log_mass - keys.new_tensor(EVEN_MASS).log()))
            weights = log_shares.softmax(-1)
            return cells._replace(
                features=weights @ features,
                positions=weights @ positions,
                log_presence=cells.log_presence - log_mass + log_exists,
            )


def peaks_first(logits: Tensor, shape: tuple[int, ...]) -> Tensor:
    """images cells: a ranking under which a large object's many cells do not crowd out a small one's few."""
    highest_nearby = F.max_pool2d(logits.unflatten(1, shape), 3, 1, 1).flatten(1)
    return logits - (highest_nearby - logits)
