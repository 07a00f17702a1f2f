"""Answers in any words: each is scored by how well its own text matches what the tree found."""

import copy

import torch
from einops import einsum
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.head import AnswerHead
from acmn.model.batch import ABSENT, PADDING, Reading
from acmn.model.encoders.detections import LOGIT_SPREAD, TOWERS, TYPICAL_LOGIT

MEANING_WIDTH = 96
# Of the detector's logit and the matcher's.
FIRST_SHARPNESS = (0.7, 0.35)
# The weight with which each term starts: what was found, the whole image, and being named in the question.
FIRST_GAINS = (1.0, 0.5, 0.0)
GAIN_CORRECTION = 0.25
NAMED_GAIN = 3.0
TEXT_GAIN = 8.0
MAX_LOGIT = 30.0


class OpenAnswers(AnswerHead):
    """score(a) = z . meaning(a) + g1 found(a) + g2 whole(a) + g3 named(a)

    z comes from the root's state. found(a) = log of the sum over cells of read[cell] * exp match(cell, a),
    where `read` is the root's own map, moved by what the root related to it.
    """

    answer_vectors: Tensor  # answers towers channels
    answer_words: Tensor  # answers: the id of each one's last word

    def __init__(
        self,
        summary: int,
        question: int,
        cell: int,
        evidence: int,
        channels: int,
        hidden: int,
        answers: int,
        dropout: float,
    ) -> None:
        """The first five are the widths of h, w, v, the evidence and a text's vector."""
        super().__init__()
        self.register_buffer("answer_vectors", torch.zeros(answers, TOWERS, channels, dtype=torch.float16))
        self.register_buffer("answer_words", torch.zeros(answers, dtype=torch.long))
        self.read_weights = nn.Sequential(nn.LayerNorm(question), nn.Linear(question, 1 + evidence + cell))
        self.evidence = evidence
        self.norm = nn.LayerNorm(summary)
        self.mlp = nn.Sequential(
            nn.Linear(summary + cell, hidden),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(hidden, MEANING_WIDTH + len(FIRST_GAINS)),
        )
        self.from_text = nn.Linear(TOWERS * channels, MEANING_WIDTH + 1, bias=False)
        self.own_meaning = nn.Embedding(answers, MEANING_WIDTH + 1)
        nn.init.zeros_(self.own_meaning.weight)
        self.sharpness = nn.Parameter(torch.tensor(FIRST_SHARPNESS))
        self.first_gains = nn.Parameter(torch.tensor(FIRST_GAINS))

    def forward(self, reading: Reading) -> Tensor:
        """-> examples answers"""
        with torch.autocast(reading.summary.device.type, enabled=False):
            return self._scores(reading)

    def know_answers(self, vectors: Tensor, words: Tensor) -> None:
        """vectors: answers towers channels, words: answers"""
        self.answer_vectors = vectors.to(self.answer_vectors)
        self.answer_words = words.to(self.answer_words)

    def among(self, ids: list[int | None]) -> "OpenAnswers":
        """A copy for other answers: each is one of its own, or None. It still has to `know_answers`."""
        head = copy.deepcopy(self)
        own = self.own_meaning.weight.detach()
        rows = [torch.zeros_like(own[0]) if id is None else own[id] for id in ids]
        head.own_meaning = nn.Embedding.from_pretrained(torch.stack(rows))
        return head

    def read_map(self, reading: Reading) -> Tensor:
        """-> examples cells: where the answer is read, which for "what is on the table" is not the table"""
        assert reading.root is not None and reading.logits is not None
        image = reading.root.image
        own_weight, evidence_weights, query = self.read_weights(reading.question).split(
            [1, self.evidence, reading.cells.features.shape[-1]], -1
        )
        log_presence = reading.cells.log_presence[image]
        own = (reading.logits[-len(image) :] - log_presence) * own_weight.sigmoid()
        related = einsum(
            evidence_weights, reading.root.evidence, "examples k, examples k cells -> examples cells"
        )
        liked = einsum(
            query, reading.cells.features[image], "examples width, examples cells width -> examples cells"
        )
        return (own + related + liked / query.shape[-1] ** 0.5 + log_presence).softmax(-1)

    def _scores(self, reading: Reading) -> Tensor:
        cells = reading.cells
        assert reading.root is not None and cells.detections is not None
        image = reading.root.image
        vectors = self.answer_vectors.to(reading.summary.dtype)
        read = self.read_map(reading)
        seen = einsum(read, cells.features[image], "examples cells, examples cells width -> examples width")
        z, gains = self.mlp(torch.cat([self.norm(reading.summary), seen], -1)).split(
            [MEANING_WIDTH, len(FIRST_GAINS)], -1
        )
        meaning = self.from_text(vectors.flatten(1)) * TEXT_GAIN + self.own_meaning.weight
        prior = F.pad(z, (0, 1), value=1) @ meaning.T

        terms = [*self._matches(reading, read, vectors), self._named(reading.root.words)]
        weights = self.first_gains + GAIN_CORRECTION * gains
        return prior + einsum(
            weights, torch.stack(terms, 1), "examples k, examples k answers -> examples answers"
        )

    def _matches(self, reading: Reading, read: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """examples cells, answers towers channels -> found and whole, each examples answers"""
        detections = reading.cells.detections
        assert detections is not None and reading.root is not None
        image = reading.root.image
        by_detector, by_matcher = (
            detections.keys[:, tower].flatten(0, 1) @ vectors[:, tower].T - TYPICAL_LOGIT
            for tower in range(TOWERS)
        )
        joint = self.sharpness[0] * by_detector + self.sharpness[1] * by_matcher
        # With the maps spread over the cells of all images, one product serves every question.
        own_image = F.one_hot(image, len(detections.keys))[..., None]
        found = (own_image * read[:, None]).flatten(1) @ joint.clamp(-MAX_LOGIT, MAX_LOGIT).exp()
        is_whole = detections.is_whole * (reading.cells.log_presence > ABSENT / 2)
        whole = (is_whole[:, None] @ by_matcher.unflatten(0, is_whole.shape))[image, 0]
        return (found + 1e-12).log(), whole / LOGIT_SPREAD

    def _named(self, words: Tensor) -> Tensor:
        """examples words -> examples answers"""
        is_named = (words[..., None] == self.answer_words).any(1) & (self.answer_words != PADDING)
        return NAMED_GAIN * is_named.to(self.sharpness.dtype)
