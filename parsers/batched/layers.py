"""What the tagger and the dependency parser have in common."""

from collections.abc import Mapping, Sequence
from typing import Any

from stanza.models.common.utils import simplify_punct


def uses_only_own_embeddings(settings: Mapping[str, Any]) -> bool:
    outside = ("pretrain", "charlm", "bert_model")
    return settings["word_emb_dim"] > 0 and not any(settings.get(name) for name in (*outside, "rec_dropout"))


def as_models_read(words: Sequence[str]) -> list[str]:
    """Stanza shows its networks "?" for "?!?"."""
    return [word for (word,) in simplify_punct([[[word] for word in words]])[0]]
