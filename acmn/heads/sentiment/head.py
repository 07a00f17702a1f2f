"""Se-MLNN's fusion of frozen streams (Cheema et al. 2021), and a tree that votes beside it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from acmn.head import Head, Model, Output, cross_entropy
from acmn.model.batch import Batch, Cells, Reading
from acmn.model.row_norm import RowNorm
from acmn.model.trunk import Trunk

STREAM_WIDTH = 128
STREAM_DROPOUT = 0.5


class Fusion(Trunk):
    """Each stream goes through Linear, BatchNorm, ReLU and dropout, and they are joined."""

    reads_tree = False

    def __init__(self, widths: Sequence[int], dropout: float) -> None:
        super().__init__()
        self.summary_width = STREAM_WIDTH * len(widths)
        self.streams = nn.ModuleList(
            nn.Sequential(
                nn.Dropout(dropout),
                nn.Linear(width, STREAM_WIDTH),
                RowNorm(STREAM_WIDTH),
                nn.ReLU(),
                nn.Dropout(STREAM_DROPOUT),
            )
            for width in widths
        )

    def forward(self, batch: Batch) -> Reading:
        pairs = zip(self.streams, batch.streams, strict=True)
        joined = torch.cat([layers(stream) for layers, stream in pairs], 1)
        nothing = joined.new_zeros(len(batch.images), 0)
        return Reading(joined, Cells(nothing, nothing, nothing, nothing, ()), joined)


class LinearHead(Head):
    """One layer, from the summary to the labels."""

    def __init__(self, summary: int, answers: int) -> None:
        super().__init__()
        self.linear = nn.Linear(summary, answers)

    def forward(self, reading: Reading) -> Tensor:
        return self.linear(reading.summary)

    def loss(self, output: Output, batch: Batch, progress: float) -> Tensor:
        return cross_entropy(output.scores, batch.targets)


class TreeSentiment(Model):
    """A state is the sum of what its subtree's nodes added, so a linear head splits exactly over the nodes.

    The root and the streams are each trained to stand alone. Their probabilities are mixed, with the tree as
    one more stream: it is the quicker to overfit, and its logits would outvote them all.
    """

    def __init__(self, trunk: Trunk, answers: int, streams: Model | None, count: int) -> None:
        """`streams` is the fusion of `count` of them."""
        super().__init__(trunk, LinearHead(trunk.summary_width, answers))
        self.streams = streams
        self.share = 1 / (1 + count)

    def forward(self, batch: Batch) -> Output:
        output = super().forward(batch)
        if output.reading.states is not None:
            node_scores = self.head(output.reading._replace(summary=output.reading.states))
            output = output._replace(node_scores=node_scores)
        if self.streams is None:
            return output
        tree = output.scores.softmax(-1)
        streams = self.streams(batch).scores.softmax(-1)
        return output._replace(scores=streams.lerp(tree, self.share).log())

    def loss(self, batch: Batch, progress: float) -> Tensor:
        tree = self.head.loss(super().forward(batch), batch, progress)
        return tree if self.streams is None else tree + self.streams.loss(batch, progress)
