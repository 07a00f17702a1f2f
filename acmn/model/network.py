"""The trunk: one shared module, run on every tree from its leaves to its root."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from acmn.model.attention import AdversarialAttention, FindAndRelate, Glimpse
from acmn.model.batch import Batch, Cells, Forest, Reading, Senses
from acmn.model.composition import ResidualComposition
from acmn.model.encoders.words import TextEncoder
from acmn.model.level import Level, levels_of
from acmn.model.trunk import Trunk
from parsers import Kind

Attention = AdversarialAttention | FindAndRelate
Inbox = tuple[Tensor, Tensor, Tensor, Tensor]  # the mask, the evidence, h_in and the residual
Step = Callable[[Tensor, Inbox, Level], tuple[Glimpse, Tensor]]


def visit(
    attention: Attention, composition: ResidualComposition, words: Tensor, inbox: Inbox, level: Level
) -> tuple[Glimpse, Tensor]:
    """The module, on all nodes of one level."""
    mask, evidence, heard, residual = inbox
    glimpse = attention(words, mask, *evidence.unbind(1), level)
    return glimpse, composition(words, heard, glimpse.seen, residual)


class TreeNetwork(Trunk):
    def __init__(
        self,
        image_encoder: nn.Module,
        word_encoder: TextEncoder,
        attention: Attention,
        masking: nn.Module,
        gate: nn.Module,
        composition: ResidualComposition,
    ) -> None:
        """`masking` and `gate` choose the children that mask their parent, and those that it hears."""
        super().__init__()
        self.image_encoder = image_encoder
        self.word_encoder = word_encoder
        self.attention = attention
        self.masking = masking
        self.gate = gate
        self.composition = composition
        self.summary_width = composition.state_width

    @property
    def text_encoder(self) -> TextEncoder:
        return self.word_encoder

    def reason(self, batch: Batch, senses: Senses) -> Reading:
        cells = senses.cells
        words = self.word_encoder(senses.embedded, batch.texts, batch.forest)
        # Mixed precision is for the encoders: bfloat16 is too coarse for positions and counts.
        exact = cells.positions.dtype
        cells = cells._replace(features=cells.features.to(exact), log_presence=cells.log_presence.to(exact))
        with torch.autocast(words.device.type, enabled=False):
            return self._climb(batch, words.to(exact), cells)

    def step_for(self, forest: Forest) -> Step:
        return lambda *inputs: visit(self.attention, self.composition, *inputs)

    def _climb(self, batch: Batch, all_words: Tensor, cells: Cells) -> Reading:
        forest, step = batch.forest, self.step_for(batch.forest)
        gates = self.masking(all_words, forest.kind), self.gate(all_words, forest.kind)
        columns = all_words, *gates, (forest.kind != Kind.MODIFIER)[:, None], forest.parent
        levels = zip(
            *(column.split(list(forest.sizes)) for column in columns),
            levels_of(forest, cells, batch.edits),
            strict=True,
        )

        cell_count, state_width = cells.features.shape[1], self.summary_width
        message_widths = [cell_count, 2 * self.attention.channels * cell_count, state_width, state_width]
        messages, recipients = cells.positions.new_zeros(0, sum(message_widths)), forest.parent[:0]
        trace: list[tuple[Tensor, ...]] = []
        for words, masks, gate, passes, parent, level in levels:
            inbox = messages.new_zeros(len(words), messages.shape[1]).index_add_(0, recipients, messages)
            covered, evidence, heard, residual = inbox.split(message_widths, -1)
            mask = (1 - covered).relu()
            evidence = evidence.unflatten(-1, (2, self.attention.channels, cell_count))
            glimpse, state = step(words, (mask, evidence, heard, residual), level)
            told = glimpse.evidence.flatten(1)
            messages = torch.cat([masks * glimpse.cover, told, passes * told, gate * state, state], -1)
            messages, recipients = level.send(messages), parent
            trace.append((glimpse.attention, mask, glimpse.query, glimpse.logits, state))
        question = all_words.new_zeros(len(state), all_words.shape[1]).index_add_(
            0, forest.example, all_words
        )
        return Reading(state, cells, question, *map(torch.cat, zip(*trace, strict=True)))
