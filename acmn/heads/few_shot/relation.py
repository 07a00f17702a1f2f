"""The relation network (Sung et al. 2018): a learnt module rates each pair of a query and a class."""

import torch
from einops import rearrange, reduce
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.config import Config
from acmn.data.inputs import input_class
from acmn.errors import AcmnError
from acmn.heads.few_shot.base import Method
from acmn.model.batch import Batch, Reading
from acmn.model.trunk import Trunk

WIDTH = 64
HIDDEN = 8
# Maps are pooled to this side, which the module's two blocks halve twice.
SIDE = 4


class Relation(Method):
    """The paper's module: two convolutional blocks over both images' maps, and two linear layers."""

    max_ways = 40  # Its cost goes with their square.

    def __init__(self, width: int, classes: int) -> None:
        """`width` is that of a flattened map."""
        super().__init__(width, classes)
        channels = width // SIDE**2
        # A convolution over two joined maps is the sum of one over each, which runs once and not once a pair.
        self.query = nn.Conv2d(channels, WIDTH, 3, padding=1, bias=False)
        self.prototype = nn.Conv2d(channels, WIDTH, 3, padding=1, bias=False)
        self.rate = nn.Sequential(
            nn.MaxPool2d(2),
            nn.BatchNorm2d(WIDTH),
            nn.ReLU(),
            nn.Conv2d(WIDTH, WIDTH, 3, padding=1, bias=False),
            nn.MaxPool2d(2),
            nn.BatchNorm2d(WIDTH),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(WIDTH, HIDDEN),
            nn.ReLU(),
            nn.Linear(HIDDEN, 1),
        )
        with torch.no_grad():  # It starts as a comparison, which random weights are slow to find.
            self.prototype.weight.copy_(-self.query.weight)

    @classmethod
    def build(cls, config: Config, trunk: Trunk, classes: int) -> Method:
        if not input_class(config).is_grid or config.episodes.relation == "vectors":
            return VectorRelation(trunk.summary_width, classes)
        if config.model.keep:
            raise AcmnError("episodes.relation maps needs every cell: leave model.keep out")
        return cls(config.model.cell * SIDE**2, classes)

    def summarise(self, reading: Reading, batch: Batch) -> Tensor:
        """The image's map, as far as the root attends to each cell."""
        cells = reading.cells
        features = cells.features.index_select(0, batch.image_of_example)
        if reading.attention is not None:
            features = features * reading.attention[-len(features) :, :, None]
        origin = cells.origin.index_select(0, batch.image_of_example)
        in_order = features.take_along_dim(origin.argsort(1)[..., None], 1)
        maps = F.adaptive_avg_pool2d(in_order.mT.unflatten(-1, cells.shape), SIDE)
        return rearrange(maps, "examples channels rows columns -> examples (rows columns channels)")

    def classify(self, support: Tensor, queries: Tensor) -> Tensor:
        prototypes = reduce(support, "episodes ways shots width -> episodes ways width", "mean")
        # An episode at a time, since each pair has a map.
        return torch.stack([self._rate_pairs(*episode) for episode in zip(prototypes, queries, strict=True)])

    def episode_loss(self, support: Tensor, queries: Tensor, ways: Tensor, classes: Tensor) -> Tensor:
        return _squared_error(self.classify(support[None], queries[None])[0], ways)

    def _rate_pairs(self, prototypes: Tensor, queries: Tensor) -> Tensor:
        """ways width, queries width -> queries ways"""
        pairs = _convolve(self.query, queries)[:, None] + _convolve(self.prototype, prototypes)
        pairs = rearrange(pairs, "queries ways rows columns width -> (queries ways) width rows columns")
        # Most pairs are of two classes, so a pair starts at the odds of one way among them all.
        return self.rate(pairs).view(len(queries), -1) - self.log_scale


class VectorRelation(Method):
    """An MLP over the two images' summaries."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__(width, classes)
        self.query = nn.Linear(width, WIDTH)
        self.prototype = nn.Linear(width, WIDTH, bias=False)
        self.rate = nn.Linear(WIDTH, 1)
        with torch.no_grad():
            self.query.bias.zero_()
            self.prototype.weight.copy_(-self.query.weight)
            self.rate.weight.fill_(-4 / WIDTH)

    def classify(self, support: Tensor, queries: Tensor) -> Tensor:
        pairs = self.query(queries)[:, :, None] + self.prototype(support.mean(2))[:, None]
        return self.rate((self.log_scale.exp() * pairs).relu())[..., 0]

    def episode_loss(self, support: Tensor, queries: Tensor, ways: Tensor, classes: Tensor) -> Tensor:
        return _squared_error(self.classify(support[None], queries[None])[0], ways)


def _convolve(convolution: nn.Conv2d, flattened: Tensor) -> Tensor:
    """images (rows columns channels), each of length 1 -> images rows columns width"""
    pattern = "images (rows columns channels) -> images channels rows columns"
    maps = rearrange(flattened * flattened.shape[1] ** 0.5, pattern, rows=SIDE, columns=SIDE)
    return rearrange(convolution(maps), "images width rows columns -> images rows columns width")


def _squared_error(logits: Tensor, ways: Tensor) -> Tensor:
    """queries ways, queries: each rating is fitted to 1 for the query's own class, and to 0 for the others"""
    return (logits.sigmoid() - F.one_hot(ways, logits.shape[1])).square().sum(1).mean()
