"""ReGAT (Li et al. 2019): question-conditioned graph attention over implicit and spatial relations."""

import torch
from einops import repeat
from torch import nn

from acmn.model.batch import Batch, Encoded, Reading
from acmn.model.encoders.graph import GraphAttention, SpatialGraphAttention
from acmn.model.encoders.text import QuestionEncoder, TextEncoder
from acmn.model.trunk import Trunk, expand_images, with_features


class ReGAT(Trunk):
    """Wraps any trunk, which then reasons over cells that have attended to one another."""

    def __init__(self, trunk: Trunk, width: int) -> None:
        """`width` is the cells'."""
        super().__init__()
        self.trunk = trunk
        self.summary_width = trunk.summary_width
        self.reads_tree = trunk.reads_tree
        self.has_attention = trunk.has_attention
        self.evidence_channels = trunk.evidence_channels
        self.question = QuestionEncoder(trunk.text_encoder.embedding, width // 2)
        del self.question.embedding  # The trunk owns it, and a file cannot hold one tensor twice.
        inputs = width + self.question.width
        self.graphs = nn.ModuleList([GraphAttention(inputs, width), SpatialGraphAttention(inputs, width)])

    @property
    def text_encoder(self) -> TextEncoder:
        return self.trunk.text_encoder

    def sense(self, batch: Batch) -> Encoded:
        return self.trunk.sense(batch)

    def reason(self, batch: Batch, encoded: Encoded) -> Reading:
        question = self.question(encoded.embedded, batch.texts).vector
        own_batch, expanded = expand_images(batch, encoded)
        features = expanded.cells.features
        question = repeat(question, "examples width -> examples cells width", cells=features.shape[1])
        joined = torch.cat([features, question], -1)
        related = features + sum(graph(joined, expanded.cells) for graph in self.graphs)
        reading = self.trunk.reason(own_batch, with_features(expanded, related))
        root = reading.root and reading.root._replace(image=batch.image_of_example)
        return reading._replace(cells=encoded.cells, root=root)
