"""Stanza's part-of-speech tagger, on sentences of one length."""

from collections.abc import Sequence

import numpy as np
import torch
from stanza.models.common.vocab import CompositeVocab
from stanza.pipeline.pos_processor import POSProcessor
from torch import Tensor

from parsers.batched.layers import as_models_read, run_highway_lstm, uses_only_own_embeddings
from parsers.batched.workers import Workers

Tags = list[tuple[str, ...]]
MOST_REMEMBERED_WORDS = 20_000


class Tagger:
    def __init__(self, processor: POSProcessor) -> None:
        self._model = processor.trainer.model.eval()
        self._vocab = processor.vocab
        self._embedded: dict[str, Tensor] = {}
        self._names = {
            column: np.array(self._vocab[column].unmap(range(len(self._vocab[column]))), dtype=object)
            for column in ("upos", "xpos")
        }

    @staticmethod
    def supports(processor: POSProcessor) -> bool:
        model = processor.trainer.model
        return (
            uses_only_own_embeddings(model.args)
            and model.share_hid
            and hasattr(model, "charmodel")
            and not isinstance(processor.vocab["xpos"], CompositeVocab)
        )

    def embed(self, words: Sequence[str], workers: Workers) -> Tensor:
        """[word, width]: each word's embedding beside the reading of its letters."""
        known = self._embedded = self._embedded if len(self._embedded) < MOST_REMEMBERED_WORDS else {}
        if new := [word for word in words if word not in known]:
            known.update(
                zip(
                    new, workers.map_by_length(self._embed, as_models_read(new), batch_size=4096), strict=True
                )
            )
        return torch.stack([known[word] for word in words])

    def _embed(self, words: Sequence[str]) -> Tensor:
        model, count = self._model, len(words)
        letters = torch.tensor([self._vocab["char"].map(word) for word in words])
        spelling = model.charmodel(letters, None, list(range(count)), [count], [len(words[0])] * count).data
        embeddings = model.word_emb(torch.tensor(self._vocab["word"].map(words)))
        return torch.cat([embeddings, model.trans_char(spelling)], dim=1)

    def tag(self, inputs: Tensor) -> tuple[Tags, Tags]:
        """UPOS and XPOS for [sentence, word, width]."""
        model = self._model
        states = run_highway_lstm(model.taggerlstm, inputs, model.taggerlstm_h_init, model.taggerlstm_c_init)
        hidden = model.upos_hid(states).relu_()
        return self._best("upos", model.upos_clf(hidden)), self._best("xpos", model.tag_clf["xpos"](hidden))

    def _best(self, column: str, scores: Tensor) -> Tags:
        return list(map(tuple, self._names[column][scores.numpy().argmax(2)].tolist()))
