"""What every trunk offers a head."""

import torch
from torch import Tensor, nn

from acmn.model.batch import Batch, Cells, Detections, Encoded, Reading
from acmn.model.encoders.text import TextEncoder


class Trunk(nn.Module):
    """Two steps, so that a head can reason again about a changed input without encoding the image again."""

    image_encoder: nn.Module
    summary_width: int
    #: Whether the output depends on how the words are arranged.
    reads_tree = True
    #: Whether its `Reading` holds an attention map for each node.
    has_attention = False
    #: Of the evidence in its `Reading`'s roots.
    evidence_channels = 0

    @property
    def text_encoder(self) -> TextEncoder:
        """The part that owns the word embeddings."""
        raise NotImplementedError

    def sense(self, batch: Batch) -> Encoded:
        """Encode the images and embed the words, each apart from the other."""
        cells = self.image_encoder(batch.images)
        embedded = self.text_encoder.embedding(batch.texts)
        return Encoded(cells, embedded)

    def reason(self, batch: Batch, encoded: Encoded) -> Reading:
        """Let the words meet the cells."""
        raise NotImplementedError

    def forward(self, batch: Batch) -> Reading:
        """Both steps."""
        return self.reason(batch, self.sense(batch))


def select_images(cells: Cells, images: Tensor) -> Cells:
    """The cells of these images, in this order."""
    detections = cells.detections and Detections._make(
        own.index_select(0, images) for own in cells.detections
    )
    return cells._replace(
        detections=detections,
        features=cells.features.index_select(0, images),
        positions=cells.positions.index_select(0, images),
        log_presence=cells.log_presence.index_select(0, images),
        origin=cells.origin.index_select(0, images),
    )


def with_features(encoded: Encoded, features: Tensor) -> Encoded:
    """The same, with other `features` (images cells width) in its cells."""
    return encoded._replace(cells=encoded.cells._replace(features=features))


def expand_images(batch: Batch, encoded: Encoded) -> tuple[Batch, Encoded]:
    """Give each example a copy of its cells, which can then be changed for it alone."""
    cells = select_images(encoded.cells, batch.image_of_example)
    forest = batch.forest
    forest = forest._replace(image=forest.example, slot=forest.own_slot, slots=forest.own_slots)
    image_of_example = torch.arange(len(batch.examples), device=batch.examples.device)
    return batch._replace(image_of_example=image_of_example, forest=forest), encoded._replace(cells=cells)


def expand_texts(batch: Batch, encoded: Encoded) -> tuple[Batch, Encoded]:
    """Give each example a copy of its words, which can then be changed for it alone."""
    rows = batch.texts.of_example
    words = batch.texts.tokens.shape[1]
    texts = batch.texts._replace(
        tokens=batch.texts.tokens[rows],
        lengths=batch.texts.lengths[rows],
        owners=batch.texts.owners[rows],
        roles=None if batch.texts.roles is None else batch.texts.roles[rows],
        spans=((len(rows), words),),
        of_example=torch.arange(len(rows), device=rows.device),
    )
    forest = batch.forest._replace(word=batch.forest.example * words + batch.forest.word % words)
    embedded = encoded.embedded.index_select(0, rows)
    return batch._replace(texts=texts, forest=forest), encoded._replace(embedded=embedded)


def expand_examples(batch: Batch, encoded: Encoded) -> tuple[Batch, Encoded]:
    """Give each example its own cells and its own words."""
    batch, encoded = expand_images(batch, encoded)
    return expand_texts(batch, encoded)
