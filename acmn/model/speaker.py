"""An LSTM that describes one region among others."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.model.batch import PADDING
from acmn.model.encoders.regions import RegionEncoder

LONGEST = 24
OFFSET_GAIN = 4.0
END = PADDING  # also the first input


class Subject(NamedTuple):
    """What is to be described."""

    region: Tensor  # examples width: the region, and the whole image as seen from it
    context: Tensor  # examples cells width: each region, as seen from it
    log_presence: Tensor  # examples cells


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

    def subject(self, images: Tensor, image: Tensor, region: Tensor) -> Subject:
        features, positions, log_presence = (part.index_select(0, image) for part in self.regions(images)[:3])
        own, place = (part.take_along_dim(region[:, None, None], 1) for part in (features, positions))
        is_own = F.one_hot(region, features.shape[1])[..., None]
        clues = torch.cat([features, features * own, (OFFSET_GAIN * (positions - place)).tanh(), is_own], -1)
        context = features + self.contrast(clues)
        whole = (context + log_presence[..., None]).amax(1)
        return Subject(self.condition(torch.cat([own[:, 0], whole], -1)), context, log_presence)

    def forward(self, subject: Subject, tokens: Tensor) -> Tensor:
        """examples words -> examples (words + 1) vocabulary: the logits of each word, and of the end"""
        return self._continue(subject, F.pad(tokens, (1, 0), value=END), None)[0]

    def log_likelihood(self, subject: Subject, tokens: Tensor) -> Tensor:
        """examples (words + 1), and zero past the end"""
        targets = F.pad(tokens, (0, 1), value=END)
        own = self(subject, tokens).log_softmax(-1).gather(2, targets[..., None])[..., 0]
        return own * (torch.arange(own.shape[1], device=own.device) <= lengths_of(tokens)[:, None])

    @torch.no_grad()
    def say(self, subject: Subject, prefix: Tensor | None = None, greedy: bool = False) -> Tensor:
        """examples words: at least one word, sampled or the likeliest, after any `prefix`"""
        tokens = subject.region.new_full((len(subject.region), 1), END, dtype=torch.long)
        tokens = fresh = tokens if prefix is None else torch.cat([tokens, prefix], 1)
        state, has_ended = None, (tokens[:, 1:] == END).any(1)
        while tokens.shape[1] <= LONGEST and not has_ended.all():
            logits, state = self._continue(subject, fresh, state)
            logits = logits[:, -1].float()
            if tokens.shape[1] == 1:
                logits[:, END] = -torch.inf
            word = logits.argmax(-1) if greedy else torch.multinomial(logits.softmax(-1), 1)[:, 0]
            has_ended |= word == END
            fresh = word.masked_fill(has_ended, END)[:, None]
            tokens = torch.cat([tokens, fresh], 1)
        return tokens[:, 1:]

    def _continue(self, subject: Subject, tokens: Tensor, state: object) -> tuple[Tensor, object]:
        hidden, state = self.lstm(self.embedding(tokens) + subject.region[:, None], state)
        matches = self.query(hidden) @ subject.context.mT * hidden.shape[-1] ** -0.5
        seen = (matches + subject.log_presence[:, None]).softmax(-1) @ subject.context
        return self.output(torch.cat([hidden, seen], -1)), state


def lengths_of(tokens: Tensor) -> Tensor:
    return (tokens != END).sum(1)
