"""What every trunk offers a head."""

import torch
from torch import nn

from acmn.model.batch import Batch, Cells, Reading, Senses
from acmn.model.encoders.words import TextEncoder


class Trunk(nn.Module):
    """Two steps, so that a head can reason again about changed senses without encoding the image again."""

    image_encoder: nn.Module
    summary_width: int

    @property
    def text_encoder(self) -> TextEncoder:
        raise NotImplementedError

    def sense(self, batch: Batch) -> Senses:
        return Senses(self.image_encoder(batch.images), self.text_encoder.embedding(batch.texts))

    def reason(self, batch: Batch, senses: Senses) -> Reading:
        raise NotImplementedError

    def forward(self, batch: Batch) -> Reading:
        return self.reason(batch, self.sense(batch))


def take_images(cells: Cells, images: torch.Tensor) -> Cells:
    return Cells._make((*(part.index_select(0, images) for part in cells[:-1]), cells.shape))


def own_images(batch: Batch, senses: Senses) -> tuple[Batch, Senses]:
    """Give each example a copy of its cells, which can then be changed for it alone."""
    forest, each = batch.forest, torch.arange(len(batch.examples), device=batch.examples.device)
    forest = forest._replace(image=forest.example, slot=forest.own_slot, slots=forest.own_slots)
    cells = take_images(senses.cells, batch.image_of_example)
    return batch._replace(image_of_example=each, forest=forest), senses._replace(cells=cells)


def own_texts(batch: Batch, senses: Senses) -> tuple[Batch, Senses]:
    """The same for its words."""
    texts, forest, rows = batch.texts, batch.forest, batch.texts.of_example
    words = texts.tokens.shape[1]
    texts = texts._replace(
        tokens=texts.tokens[rows],
        lengths=texts.lengths[rows],
        owners=texts.owners[rows],
        spans=((len(rows), words),),
        of_example=torch.arange(len(rows), device=rows.device),
    )
    forest = forest._replace(word=forest.example * words + forest.word % words)
    embedded = senses.embedded.index_select(0, rows)
    return batch._replace(texts=texts, forest=forest), senses._replace(embedded=embedded)
