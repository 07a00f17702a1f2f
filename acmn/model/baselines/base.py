from typing import NamedTuple

import torch
from torch import Tensor, nn

from acmn.model.batch import Batch, Cells, Reading, Senses, Texts
from acmn.model.encoders.words import TextEncoder
from acmn.model.trunk import Trunk


class Question(NamedTuple):
    vector: Tensor  # examples width
    words: Tensor  # examples words width
    is_padding: Tensor  # examples words


class QuestionEncoder(TextEncoder):
    """The tree model's Bi-LSTM, read at its two ends."""

    def forward(self, embedded: Tensor, texts: Texts) -> Question:
        words = self.lstm(embedded, texts)
        rightward, leftward = words.chunk(2, -1)
        last = rightward.take_along_dim(texts.lengths[:, None, None] - 1, 1)[:, 0]
        vector = self.norm(torch.cat([last, leftward[:, 0]], -1))
        is_padding = torch.arange(words.shape[1], device=words.device) >= texts.lengths[:, None]
        return Question._make(part.index_select(0, texts.of_example) for part in (vector, words, is_padding))


class Baseline(Trunk):
    def __init__(self, image_encoder: nn.Module, question_encoder: QuestionEncoder) -> None:
        super().__init__()
        self.image_encoder = image_encoder
        self.question_encoder = question_encoder

    @property
    def text_encoder(self) -> TextEncoder:
        return self.question_encoder

    def reason(self, batch: Batch, senses: Senses) -> Reading:
        question = self.question_encoder(senses.embedded, batch.texts)
        summary = self.summarise(question, senses.cells, batch.image_of_example)
        return Reading(summary, senses.cells, question.vector)

    def summarise(self, question: Question, cells: Cells, image: Tensor) -> Tensor:
        """-> examples width. `image` is each example's index into `cells`."""
        raise NotImplementedError
