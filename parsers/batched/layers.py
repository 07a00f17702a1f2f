"""What the tagger and the dependency parser have in common."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from stanza.models.common.hlstm import HighwayLSTM
from stanza.models.common.utils import simplify_punct
from torch import Tensor


def uses_only_own_embeddings(settings: Mapping[str, Any]) -> bool:
    outside = ("pretrain", "charlm", "bert_model")
    return settings["word_emb_dim"] > 0 and not any(settings.get(name) for name in (*outside, "rec_dropout"))


def as_models_read(words: Sequence[str]) -> list[str]:
    """Stanza shows its networks "?" for "?!?"."""
    return [word for (word,) in simplify_punct([[[word] for word in words]])[0]]


def run_highway_lstm(network: HighwayLSTM, inputs: Tensor, h_init: Tensor, c_init: Tensor) -> Tensor:
    """`HighwayLSTM.forward` for [sentence, word, width] with no padding, where torch has a fused kernel."""
    for layer, (lstm, gate, highway) in enumerate(
        zip(network.lstm, network.gate, network.highway, strict=True)
    ):
        state = [
            s[2 * layer : 2 * layer + 2].expand(-1, len(inputs), -1).contiguous() for s in (h_init, c_init)
        ]
        outputs, _ = lstm.lstm(inputs, state)
        inputs = torch.addcmul(outputs, gate(inputs).sigmoid_(), highway(inputs).tanh_())
    return inputs
