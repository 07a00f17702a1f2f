"""A frozen Hugging Face text model: a vector for a whole text, and one for each of its words."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from acmn.data.inputs import pretrained
from acmn.data.io.feature_cache import RaggedArray, cached_features
from acmn.errors import AcmnError

Words = Sequence[str]
MAX_TOKENS = 512


class TextModel:
    """By hub id or folder. Of CLIP or SigLIP, it takes the text tower, and of a T5 the encoder."""

    def __init__(self, name: str, device: torch.device) -> None:
        whole, weights = pretrained.load(name, device)
        self.is_paired = hasattr(whole, "text_model")
        self.model = whole.encoder if whole.config.is_encoder_decoder else getattr(whole, "text_model", whole)
        if self.model.main_input_name != "input_ids":
            raise AcmnError(f"{name} is a {whole.config.model_type}, which does not read text")
        self.projection = getattr(whole, "text_projection", torch.nn.Identity())
        self.tokenizer = pretrained.load_tokenizer(name, not self.is_paired)
        positions = getattr(self.model.config, "max_position_embeddings", MAX_TOKENS)
        self.max_tokens = min(self.tokenizer.model_max_length, positions if self.is_paired else positions - 2)
        self.device = device
        self.identity = f"text {weights}"

    def encode(self, texts: Sequence[Words], cache: Path | None) -> RaggedArray:
        """texts (1 + words) channels: the whole text's row and then each word's, all of length 1"""
        # In order of length, so that a chunk holds little padding.
        order = np.argsort([sum(map(len, words)) for words in texts], kind="stable")
        ordered = [texts[index] for index in order]

        def compute(some: Sequence[int]) -> list[np.ndarray]:
            return self._read([ordered[index] for index in some])

        return cached_features(ordered, compute, self.identity, cache, "texts").take(np.argsort(order))

    @torch.no_grad()
    def _read(self, texts: Sequence[Words]) -> list[np.ndarray]:
        if self.is_paired:  # CLIP and SigLIP were trained on whole texts, padded to their limit.
            tokens = self._tokenise([" ".join(words) for words in texts], padding="max_length")
            wholes = self.projection(self.model(**tokens).pooler_output)
            items = [whole.expand(1 + len(words), -1) for whole, words in zip(wholes, texts, strict=True)]
        else:
            tokens = self._tokenise([list(words) for words in texts], padding=True, is_split_into_words=True)
            states = self.model(**tokens).last_hidden_state
            items = [_by_word(states[i], tokens.word_ids(i), len(words)) for i, words in enumerate(texts)]
        return [F.normalize(item, dim=-1).half().cpu().numpy() for item in items]

    def _tokenise(self, texts: list[Any], **how: Any) -> Any:
        tokens = self.tokenizer(
            texts, truncation=True, max_length=self.max_tokens, return_tensors="pt", **how
        )
        return tokens.to(self.device)


def _by_word(states: Tensor, owners: Sequence[int | None], words: int) -> Tensor:
    """The sum over all tokens that belong to a word, and then each word's own sum."""
    slots = torch.tensor([0 if word is None else word + 1 for word in owners], device=states.device)
    sums = states.new_zeros(1 + words, states.shape[1]).index_add_(0, slots, states)
    sums[0] = sums[1:].sum(0)
    return sums
