"""The trunk: one shared module, run on every tree from its leaves to its root."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from acmn.model.batch import Batch, Cells, Encoded, Forest, Reading, Roots
from acmn.model.encoders.text import TextEncoder
from acmn.model.tree.composition import ResidualComposition
from acmn.model.tree.level import Level, levels_of
from acmn.model.tree.node import Attended, Attention, Messages, node_step
from acmn.model.trunk import Trunk

NodeStep = Callable[[Tensor, Messages, Level], tuple[Attended, Tensor, Tensor]]


class TreeNetwork(Trunk):
    """Called with a `Batch`, it returns a `Reading` whose `summary` is the roots' h_out."""

    has_attention = True

    def __init__(
        self,
        image_encoder: nn.Module,
        word_encoder: TextEncoder,
        attention: Attention,
        masking: nn.Module,
        gate: nn.Module,
        composition: ResidualComposition,
    ) -> None:
        """`masking` chooses the children that enter att_in, and `gate` those that enter h_in."""
        super().__init__()
        self.image_encoder = image_encoder
        self.word_encoder = word_encoder
        self.attention = attention
        self.masking = masking
        self.gate = gate
        self.composition = composition
        self.summary_width = composition.state_width
        self.evidence_channels = attention.evidence_channels

    @property
    def text_encoder(self) -> TextEncoder:
        """It gives each node its w."""
        return self.word_encoder

    def reason(self, batch: Batch, encoded: Encoded) -> Reading:
        """Encode each node's word, and run the module up the trees."""
        words, descriptions = self.word_encoder(encoded.embedded, batch.texts, batch.forest)
        # Mixed precision is for the encoders: bfloat16 is too coarse for positions and counts.
        cells = encoded.cells
        exact = cells.positions.dtype
        cells = cells._replace(features=cells.features.to(exact), log_presence=cells.log_presence.to(exact))
        if descriptions is not None:
            batch = batch._replace(forest=batch.forest._replace(descriptions=descriptions.to(exact)))
        with torch.autocast(words.device.type, enabled=False):
            return self.bottom_up(batch, words.to(exact), cells)

    def node_step_for(self, forest: Forest) -> NodeStep:
        """Every node shares one module."""
        return partial(node_step, self.attention, self.composition)

    def bottom_up(self, batch: Batch, words: Tensor, cells: Cells) -> Reading:
        """`words` (nodes width) holds every node's w."""
        forest = batch.forest
        step = self.node_step_for(forest)
        sizes = list(forest.sizes)
        modifier_gates = self.masking(words, forest.kind).split(sizes)
        predicate_gates = self.gate(words, forest.kind).split(sizes)
        levels = levels_of(forest, words, cells, batch.edits)

        children = self._no_children(cells)
        trace = []
        for w, modifier_gate, predicate_gate, level in zip(
            words.split(sizes), modifier_gates, predicate_gates, levels, strict=True
        ):
            attended, mask, h_out = step(w, children, level)
            children = Messages(
                attended.att_for_parent,
                h_out,
                attended.evidence,
                modifier_gate,
                predicate_gate,
                attended.scores,
            )
            trace.append((attended.att_out, mask, attended.query, attended.logits, h_out))

        roots = children.h_out
        question = words.new_zeros(len(roots), words.shape[1]).index_add_(0, forest.example, words)
        attention, masks, queries, logits, states = map(torch.cat, zip(*trace, strict=True))
        tokens = batch.texts.tokens[batch.texts.of_example]
        root = Roots(
            batch.image_of_example, tokens, children.evidence, self.attention.count_of(attended, level)
        )
        has_found = self.attention.has_found(logits)
        return Reading(roots, cells, question, attention, masks, queries, logits, states, root, has_found)

    def _no_children(self, cells: Cells) -> Messages:
        zeros = cells.positions.new_zeros
        cell_count = cells.features.shape[1]
        return Messages(
            att_out=zeros(0, cell_count),
            h_out=zeros(0, self.summary_width),
            evidence=zeros(0, self.attention.evidence_channels, cell_count),
            modifier_gate=zeros(0, 1),
            predicate_gate=zeros(0, 1),
            scores=zeros(0, cell_count),
        )
