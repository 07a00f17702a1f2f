"""Start a tagger or a parser from one of the same sizes that knows other words."""

from pathlib import Path

import torch
from stanza.models.common.vocab import UNK_ID, VOCAB_PREFIX_SIZE, BaseMultiVocab

# Layers with a row for each entry of a vocabulary.
_VOCABULARY_OF = {
    "word_emb": "word",
    "lemma_emb": "lemma",
    "charmodel.char_emb": "char",
    "upos_emb": "upos",
    "upos_clf": "upos",
    "xpos_emb": "xpos",
    "tag_clf.xpos": "xpos",
    "deprel.scorer.W_bilin": "deprel",
}


def copy_weights(source: Path, model: torch.nn.Module, vocab: BaseMultiVocab) -> None:
    """A new word starts as the unknown word. Morphological features, which go unused, are skipped."""
    saved = torch.load(source, map_location="cpu", weights_only=True)
    for name, weights in model.state_dict().items():
        if "feats" in name:
            continue
        old = saved["model"][name]
        if column := _VOCABULARY_OF.get(name.rpartition(".")[0]):
            ids = saved["vocab"][column]["_unit2id"]
            rows = [ids.get(unit, UNK_ID) for unit in vocab[column].unmap(range(len(vocab[column])))]
            if column == "deprel":  # its scorer has the relations last, and no rows for the special entries
                old = old[..., [max(0, row - VOCAB_PREFIX_SIZE) for row in rows[VOCAB_PREFIX_SIZE:]]]
            else:
                old = old[rows]
        weights.copy_(old)
