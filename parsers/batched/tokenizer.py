"""Stanza's character-level tokenizer, on texts of one length."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from stanza.models.tokenization.data import PER_CHAR_FEAT_FUNCS
from stanza.models.tokenization.utils import update_pred_regex
from stanza.pipeline.tokenize_processor import TokenizeProcessor
from torch.nn.functional import logsigmoid

_CHARACTER_FEATURES = ["space_before", "capitalized", "numeric"]


class Tokenizer:
    def __init__(self, processor: TokenizeProcessor) -> None:
        self._model = processor.trainer.model.eval()
        self._vocab = processor.vocab

    @staticmethod
    def supports(processor: TokenizeProcessor) -> bool:
        settings = processor.trainer.args
        extras = ("hierarchical", "conv_res", "use_mwt", "use_dictionary", "charlm_forward_file")
        features = [*_CHARACTER_FEATURES, "end_of_para", "start_of_para"]
        return list(settings["feat_funcs"]) == features and not any(settings.get(name) for name in extras)

    def split(self, texts: Sequence[str]) -> list[tuple[str, ...]]:
        states, _ = self._model.rnn(self._inputs(texts))
        word, sentence = self._model.tok_clf(states), self._model.sent_clf(states)
        # Stanza picks the likeliest of "no end", "end of a word" and "end of a sentence".
        ends = (logsigmoid(word) + logsigmoid(sentence.abs()) > logsigmoid(-word))[:, :-1, 0].numpy()
        ends[:, -1] = True
        return [_cut(text, row) for text, row in zip(texts, ends, strict=True)]

    def _inputs(self, texts: Sequence[str]) -> torch.Tensor:
        """[text, character, width], with the one padding step that Stanza puts after each text."""
        codes = np.frombuffer("".join(texts).encode("utf-32-le"), dtype="<u4")
        distinct, rows = np.unique(codes, return_inverse=True)
        characters = [chr(code) for code in distinct]
        features = [
            [*(PER_CHAR_FEAT_FUNCS[name](c) for name in _CHARACTER_FEATURES), 0, 0] for c in characters
        ]
        embeddings = self._model.embeddings(torch.tensor(self._vocab.map([*characters, "<PAD>"])))
        table = torch.cat([embeddings, torch.tensor([*features, [0] * len(features[0])])], dim=1)
        index = np.pad(rows.reshape(len(texts), -1), ((0, 0), (0, 1)), constant_values=len(characters))
        inputs = table[torch.from_numpy(index)]
        inputs[:, -2, -2] = inputs[:, 0, -1] = 1  # end_of_para and start_of_para
        return inputs


def _cut(text: str, ends: np.ndarray) -> tuple[str, ...]:
    if "." in text or "@" in text:  # Stanza keeps links and addresses whole
        ends = update_pred_regex(list(text), ends)
    if not text.isascii():
        # The model has seen few accents, and would cut "café" in two.
        for index, pair in enumerate(map("".join, pairwise(text))):
            if not pair.isascii() and all(letter.lower() != letter.upper() for letter in pair):
                ends[index] = False
    stops = (ends.nonzero()[0] + 1).tolist()
    return tuple([word for start, stop in pairwise([0, *stops]) if (word := text[start:stop].lstrip())])
