"""The trunk: one shared module, run on every tree from its leaves to its root."""

import torch
from torch import Tensor, nn

from acmn.model.attention import AdversarialAttention, FindAndRelate
from acmn.model.batch import Batch, Cells, Reading
from acmn.model.composition import ResidualComposition
from acmn.model.level import levels_of
from parsers import Kind


class TreeNetwork(nn.Module):
    def __init__(
        self,
        image_encoder: nn.Module,
        word_encoder: nn.Module,
        attention: AdversarialAttention | FindAndRelate,
        gate: nn.Module,
        composition: ResidualComposition,
    ) -> None:
        super().__init__()
        self.image_encoder = image_encoder
        self.word_encoder = word_encoder
        self.attention = attention
        self.gate = gate
        self.composition = composition
        self.summary_width = composition.state_width

    def forward(self, batch: Batch) -> Reading:
        cells = self.image_encoder(batch.images)
        words = self.word_encoder(batch.texts, batch.forest)
        # Mixed precision is for the encoders: bfloat16 is too coarse for positions and counts.
        exact = cells.positions.dtype
        cells = cells._replace(features=cells.features.to(exact), log_presence=cells.log_presence.to(exact))
        with torch.autocast(words.device.type, enabled=False):
            return self._climb(batch, words.to(exact), cells)

    def _climb(self, batch: Batch, all_words: Tensor, cells: Cells) -> Reading:
        forest = batch.forest
        is_modifier = (forest.kind == Kind.MODIFIER)[:, None]
        columns = all_words, self.gate(all_words, forest.kind), is_modifier, forest.parent
        levels = zip(
            *(column.split(list(forest.sizes)) for column in columns),
            levels_of(forest, cells, batch.edits),
            strict=True,
        )

        cell_count, state_width = cells.features.shape[1], self.summary_width
        message_widths = [cell_count, 2 * self.attention.channels * cell_count, state_width, state_width]
        messages, recipients = cells.positions.new_zeros(0, sum(message_widths)), forest.parent[:0]
        trace: list[tuple[Tensor, ...]] = []
        for words, gate, modifies, parent, level in levels:
            inbox = messages.new_zeros(len(words), messages.shape[1]).index_add_(0, recipients, messages)
            covered, evidence, heard, residual = inbox.split(message_widths, -1)
            mask = (1 - covered).relu()
            evidence = evidence.unflatten(-1, (2, self.attention.channels, cell_count))
            glimpse = self.attention(words, mask, *evidence.unbind(1), level)
            state = self.composition(words, heard, glimpse.seen, residual)
            told = glimpse.evidence.flatten(1)
            messages = torch.cat([modifies * glimpse.cover, told, ~modifies * told, gate * state, state], -1)
            messages, recipients = level.send(messages), parent
            trace.append((glimpse.attention, mask, glimpse.query))
        return Reading(state, cells, *map(torch.cat, zip(*trace, strict=True)))
