"""An LSTM that describes one region among others."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.model.batch import PADDING
from acmn.model.encoders.regions import RegionEncoder
from acmn.model.trunk import select_images

MAX_WORDS_SAID = 24
OFFSET_GAIN = 4.0
END = PADDING  # also the first input


class RegionContext(NamedTuple):
    """What is to be described."""

    region: Tensor  # examples width: the region, and the whole image as seen from it
    others: Tensor  # examples cells width: each region, as seen from it
    log_presence: Tensor  # examples cells

    def select(self, examples: Tensor) -> "RegionContext":
        """Those of these examples, in this order."""
        return RegionContext._make(part[examples] for part in self)


class Speaker(nn.Module):
    """Each word also attends to the other regions, without which it could not name a neighbour."""

    def __init__(self, vocabulary: int, channels: int, width: int) -> None:
        super().__init__()
        self.regions = RegionEncoder(channels, width)
        self.contrast = nn.Sequential(nn.Linear(2 * width + 3, width), nn.ReLU(), nn.Linear(width, width))
        self.condition = nn.Linear(2 * width, width)
        self.embedding = nn.Embedding(vocabulary, width)
        self.lstm = nn.LSTM(width, width, batch_first=True)
        self.query = nn.Linear(width, width)
        self.output = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, vocabulary))

    def context(self, images: Tensor, image: Tensor, region: Tensor) -> RegionContext:
        """images: images cells channels. `image` and `region` have each example's index into it."""
        cells = select_images(self.regions(images), image)
        own = cells.features.take_along_dim(region[:, None, None], 1)
        place = cells.positions.take_along_dim(region[:, None, None], 1)
        offsets = (OFFSET_GAIN * (cells.positions - place)).tanh()
        is_own = F.one_hot(region, cells.features.shape[1])[..., None]
        others = cells.features + self.contrast(
            torch.cat([cells.features, cells.features * own, offsets, is_own], -1)
        )
        whole = (others + cells.log_presence[..., None]).amax(1)
        return RegionContext(self.condition(torch.cat([own[:, 0], whole], -1)), others, cells.log_presence)

    def forward(self, context: RegionContext, tokens: Tensor) -> Tensor:
        """examples words -> examples (words + 1) vocabulary: the logits of each word, and of the end"""
        return self._continue(context, F.pad(tokens, (1, 0), value=END), None)[0]

    def log_likelihood(self, context: RegionContext, tokens: Tensor) -> Tensor:
        """examples words -> examples (words + 1), and zero past the end"""
        targets = F.pad(tokens, (0, 1), value=END)
        own = self(context, tokens).log_softmax(-1).gather(2, targets[..., None])[..., 0]
        return own * (torch.arange(own.shape[1], device=own.device) <= lengths_of(tokens)[:, None])

    @torch.no_grad()
    def generate(self, context: RegionContext, prefix: Tensor | None = None, greedy: bool = False) -> Tensor:
        """examples words: at least one word, sampled or the likeliest, after any `prefix`"""
        tokens = context.region.new_full((len(context.region), 1), END, dtype=torch.long)
        if prefix is not None:
            tokens = torch.cat([tokens, prefix], 1)
        unread = tokens
        state = None
        has_ended = (tokens[:, 1:] == END).any(1)
        while tokens.shape[1] <= MAX_WORDS_SAID and not has_ended.all():
            logits, state = self._continue(context, unread, state)
            logits = logits[:, -1]
            if tokens.shape[1] == 1:
                logits[:, END] = -torch.inf
            word = logits.argmax(-1) if greedy else torch.multinomial(logits.softmax(-1), 1)[:, 0]
            has_ended |= word == END
            unread = word.masked_fill(has_ended, END)[:, None]
            tokens = torch.cat([tokens, unread], 1)
        return tokens[:, 1:]

    def _continue(self, context: RegionContext, tokens: Tensor, state: object) -> tuple[Tensor, object]:
        # In full precision, for the reason that BiLSTM gives.
        with torch.autocast(tokens.device.type, enabled=False):
            exact = self.embedding.weight.dtype
            others = context.others.to(exact)
            hidden, state = self.lstm(self.embedding(tokens) + context.region[:, None].to(exact), state)
            matches = self.query(hidden) @ others.mT * hidden.shape[-1] ** -0.5
            attended = (matches + context.log_presence[:, None]).softmax(-1) @ others
            return self.output(torch.cat([hidden, attended], -1)), state


def lengths_of(tokens: Tensor) -> Tensor:
    """examples words -> examples"""
    return (tokens != END).sum(1)
