"""Stanza's character-level tokenizer, on texts of about one length."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from stanza.models.tokenization.data import PER_CHAR_FEAT_FUNCS
from stanza.models.tokenization.utils import update_pred_regex
from stanza.models.tokenization.vocab import Vocab
from stanza.pipeline.tokenize_processor import TokenizeProcessor
from torch import Tensor, nn
from torch.nn.functional import embedding, logsigmoid

from parsers.batched.workers import Workers

# Torch compiles a kernel for each shape of batch, so batches are padded to a few shapes.
TEXTS_PER_BATCH = 32
TEXTS_STEP = 8
LENGTH_STEP = 8

_CHARACTER_FEATURES = ["space_before", "capitalized", "numeric"]
FEATURES = [*_CHARACTER_FEATURES, "end_of_para", "start_of_para"]


class Tokenizer:
    def __init__(self, processor: TokenizeProcessor) -> None:
        self._model = processor.trainer.model.eval()
        self._vocab = processor.vocab

    @staticmethod
    def supports(processor: TokenizeProcessor) -> bool:
        settings = processor.trainer.args
        extras = ("hierarchical", "conv_res", "use_mwt", "use_dictionary", "charlm_forward_file")
        return (
            list(settings["feat_funcs"]) == FEATURES
            and settings["rnn_layers"] == 1
            and not any(settings.get(name) for name in extras)
        )

    def split(self, texts: Sequence[str], workers: Workers) -> list[tuple[str, ...]]:
        """The words of each text."""
        return workers.map_by_length(self._split, texts, TEXTS_PER_BATCH, LENGTH_STEP)

    def _split(self, texts: Sequence[str]) -> list[tuple[str, ...]]:
        fillers = [texts[0]] * (-len(texts) % TEXTS_STEP)
        word, sentence = self._logits([*texts, *fillers]).unbind(2)
        # Stanza picks the likeliest of "no end", "end of a word" and "end of a sentence".
        ends = (logsigmoid(word) + logsigmoid(sentence.abs()) > logsigmoid(-word)).numpy()
        return [_cut(text, row[: len(text)]) for text, row in zip(texts, ends, strict=False)]

    def _logits(self, texts: Sequence[str]) -> Tensor:
        """[text, character, 2], for the end of a word and of a sentence."""
        model = self._model
        steps = (len(texts[0]) // LENGTH_STEP + 1) * LENGTH_STEP
        inputs = embed_characters(texts, steps, model.embeddings, self._vocab)
        # Stanza reads one step of padding. The backward LSTM starts there, so that it meets the rest last.
        lengths = torch.tensor([len(text) for text in texts])[:, None]
        mirrored = torch.arange(len(texts))[:, None], (lengths - torch.arange(steps)) % steps
        weights = torch.cat([model.tok_clf.weight, model.sent_clf.weight]).chunk(2, dim=1)
        forward = _run_lstm(inputs, model.rnn.all_weights[0]) @ weights[0].T
        backward = _run_lstm(inputs[mirrored], model.rnn.all_weights[1]) @ weights[1].T
        return forward + backward[mirrored] + torch.cat([model.tok_clf.bias, model.sent_clf.bias])


def embed_characters(texts: Sequence[str], steps: int, embeddings: nn.Embedding, vocab: Vocab) -> Tensor:
    """[text, step, width], with padding after each text."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le"), dtype="<u4")
    distinct, rows = np.unique(codes, return_inverse=True)
    characters = [chr(code) for code in distinct]
    features = [[*(PER_CHAR_FEAT_FUNCS[name](c) for name in _CHARACTER_FEATURES), 0, 0] for c in characters]
    vectors = embeddings(torch.tensor(vocab.map([*characters, "<PAD>"])))
    table = torch.cat([vectors, torch.tensor([*features, [0] * len(FEATURES)])], dim=1)
    lengths = np.array([len(text) for text in texts])
    index = np.full((len(texts), steps), len(characters))
    index[np.arange(steps) < lengths[:, None]] = rows
    inputs = embedding(torch.from_numpy(index), table)
    inputs[torch.arange(len(texts)), torch.from_numpy(lengths - 1), -2] = 1  # end_of_para
    inputs[:, 0, -1] = 1  # start_of_para
    return inputs


def _run_lstm(inputs: Tensor, weights: list[Tensor]) -> Tensor:
    """One direction of an `nn.LSTM`, from [text, step, input] to [text, step, state]."""
    zeros = torch.zeros(1, len(inputs), weights[1].shape[1])
    states, _, _ = torch.lstm(
        inputs,
        (zeros, zeros),
        weights,
        has_biases=True,
        num_layers=1,
        dropout=0.0,
        train=False,
        bidirectional=False,
        batch_first=True,
    )
    return states


def _cut(text: str, ends: np.ndarray) -> tuple[str, ...]:
    ends[-1] = True
    if "." in text or "@" in text:  # Stanza keeps links and addresses whole
        ends = update_pred_regex(list(text), ends)
    if not text.isascii():
        # The model has seen few accents, and would cut "café" in two.
        for index, pair in enumerate(map("".join, pairwise(text))):
            if not pair.isascii() and all(letter.lower() != letter.upper() for letter in pair):
                ends[index] = False
    stops = (ends.nonzero()[0] + 1).tolist()
    return tuple([word for start, stop in pairwise([0, *stops]) if (word := text[start:stop].lstrip())])
