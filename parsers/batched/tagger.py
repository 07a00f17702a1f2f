"""Stanza's part-of-speech tagger, on sentences of one length."""

from collections.abc import Sequence

import numpy as np
import torch
from stanza.models.common.vocab import CompositeVocab
from stanza.pipeline.pos_processor import POSProcessor
from torch import Tensor

from parsers.batched.encoder import Encoder
from parsers.batched.layers import as_models_read, uses_only_own_embeddings
from parsers.batched.linear import Linear
from parsers.batched.workers import Workers

MAX_REMEMBERED_WORDS = 20_000


class Tagger:
    def __init__(self, processor: POSProcessor) -> None:
        model = self._model = processor.trainer.model.eval()
        self._encoder = Encoder(model.taggerlstm, model.taggerlstm_h_init, model.taggerlstm_c_init)
        self._hidden = Linear(model.upos_hid.weight, model.upos_hid.bias, "relu")
        self._vocab = processor.vocab
        self._embedded: dict[str, Tensor] = {}
        self._upos = np.array(self._vocab["upos"].unmap(range(len(self._vocab["upos"]))), dtype=object)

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
        known = self._embedded = self._embedded if len(self._embedded) < MAX_REMEMBERED_WORDS else {}
        if new := [word for word in words if word not in known]:
            known.update(
                zip(new, workers.map_by_length(self._embed, as_models_read(new), batch_size=512), strict=True)
            )
        return torch.stack([known[word] for word in words])

    def _embed(self, words: Sequence[str]) -> Tensor:
        model = self._model
        count = len(words)
        letters = torch.tensor([self._vocab["char"].map(word) for word in words])
        spelling = model.charmodel(letters, None, list(range(count)), [count], [len(words[0])] * count).data
        embeddings = model.word_emb(torch.tensor(self._vocab["word"].map(words)))
        return torch.cat([embeddings, model.trans_char(spelling)], dim=1)

    def tag(self, table: Tensor, index: Tensor) -> tuple[Tensor, Tensor]:
        """The ids of UPOS and XPOS tags. They and `index`, into rows from `embed`, are [sentence, word]."""
        hidden = self._hidden(self._encoder(table, index).flatten(0, 1)).unflatten(0, index.shape)
        return _best(self._model.upos_clf(hidden)), _best(self._model.tag_clf["xpos"](hidden))

    def upos_names(self, ids: Tensor) -> list[tuple[str, ...]]:
        return list(map(tuple, self._upos[ids.numpy()].tolist()))


def _best(scores: Tensor) -> Tensor:
    return torch.from_numpy(scores.numpy().argmax(2))  # several times as fast as torch's
