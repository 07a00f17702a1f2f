"""Stanza's biaffine dependency parser, on sentences of one length."""

from collections.abc import Sequence

import numpy as np
import torch
from stanza.models.common.vocab import ROOT_ID, VOCAB_PREFIX_SIZE, CompositeVocab
from stanza.models.depparse.head_constraints import find_head_constraint_violations
from stanza.models.depparse.model import GraphParser
from stanza.models.pos.vocab import MultiVocab
from stanza.pipeline.depparse_processor import DepparseProcessor
from torch import Tensor
from torch.nn.functional import logsigmoid, pad, softplus

from parsers.batched.encoder import Encoder
from parsers.batched.layers import as_models_read, uses_only_own_embeddings
from parsers.batched.scorers import PairScorer, RelationScorer
from parsers.tree import is_tree

Arcs = tuple[tuple[int, ...], tuple[str, ...]]  # heads and relations, as in `Parse`


class DependencyParser:
    """Position 0 of every sentence here is Stanza's artificial root."""

    def __init__(self, processor: DepparseProcessor, tagger_vocab: MultiVocab) -> None:
        model = self._model = processor.trainer.model.eval()
        self._encoder = Encoder(model.parserlstm, model.parserlstm_h_init, model.parserlstm_c_init)
        self._arcs = PairScorer(model.unlabeled)
        self._sides = PairScorer(model.linearization) if model.args["linearization"] else None
        self._distances = PairScorer(model.distance) if model.args["distance"] else None
        self._relation_scorer = RelationScorer(model.deprel)
        self._vocab = processor.vocab
        # The two models may number their tags differently.
        self._tag_ids = {
            column: torch.tensor(self._vocab[column].map(tagger_vocab[column])) for column in ("upos", "xpos")
        }
        self._repairs = processor.config.get("resolve_head_constraints", True)
        relations = self._vocab["deprel"]
        self._relations = np.array(relations.unmap(range(VOCAB_PREFIX_SIZE, len(relations))), dtype=object)

    @staticmethod
    def supports(processor: DepparseProcessor) -> bool:
        model = processor.trainer.model
        needed = ("upos_emb", "xpos_emb", "unlabeled")
        return (
            type(model) is GraphParser
            and uses_only_own_embeddings(model.args)
            and all(hasattr(model, layer) for layer in needed)
            and not any(model.args.get(name) for name in ("char", "use_ufeats", "reversed"))
            and not isinstance(processor.vocab["xpos"], CompositeVocab)
        )

    def word_ids(self, words: Sequence[str]) -> Tensor:
        return torch.tensor(self._vocab["word"].map(as_models_read(words)))

    def parse(self, word_ids: Tensor, upos: Tensor, xpos: Tensor) -> list[Arcs]:
        """All three are [sentence, word], and the tags are the tagger's ids."""
        states = self._encode(word_ids, upos, xpos)
        scores = self._head_scores(states)
        best_heads = scores.numpy()[:, 1:].argmax(2)
        relation_scores = self._relation_scorer(states, torch.from_numpy(best_heads))
        best_relations = self._relations[relation_scores.numpy().argmax(2)].tolist()
        trees = []
        for sentence, (heads, relations) in enumerate(
            zip((best_heads - 1).tolist(), best_relations, strict=True)
        ):
            # Best heads that form a tree are the best spanning tree, so there is rarely anything to decode.
            needs_repair = self._repairs and find_head_constraint_violations([None, *heads], relations)
            if is_tree(heads) and not needs_repair:
                trees.append((tuple(heads), tuple(relations)))
            else:
                trees.append(self._decode(states[sentence, None], scores[sentence, None]))
        return trees

    def _encode(self, word_ids: Tensor, upos: Tensor, xpos: Tensor) -> Tensor:
        """[sentence, 1 + word, width]. Each distinct word with its tags is embedded once."""
        model = self._model
        lemma_ids = torch.full_like(word_ids, self._vocab["lemma"].unit2id("_"))
        columns = (word_ids, lemma_ids, self._tag_ids["upos"][upos], self._tag_ids["xpos"][xpos])
        sizes = [len(self._vocab[name]) for name in ("word", "lemma", "upos", "xpos")]
        keys = np.ravel_multi_index([pad(ids, (1, 0), value=ROOT_ID).numpy() for ids in columns], sizes)
        distinct, index = np.unique(keys, return_inverse=True)
        words, lemmas, coarse, fine = map(torch.tensor, np.unravel_index(distinct, sizes))
        parts = [
            model.word_emb(words),
            model.lemma_emb(lemmas),
            model.upos_emb(coarse) + model.xpos_emb(fine),
        ]
        return self._encoder(torch.cat(parts, dim=1), torch.from_numpy(index.reshape(keys.shape)))

    def _head_scores(self, states: Tensor) -> Tensor:
        """[sentence, dependent, head], as in `GraphParser.forward_scores`."""
        positions = torch.arange(states.shape[1])
        offsets = positions - positions[:, None]
        scores = self._arcs(states)
        if self._sides:
            scores += logsigmoid(self._sides(states) * offsets.sign())
        if self._distances:
            scores -= ((offsets.abs() - (1 + softplus(self._distances(states)))) ** 2 / 2 + 1).log()
        return scores.masked_fill_(offsets == 0, -torch.inf)

    def _decode(self, states: Tensor, scores: Tensor) -> Arcs:
        """Stanza's own spanning-tree decoder, and its repair of double subjects if the model asks for it."""
        relations = self._model.deprel(states, states).log_softmax(3).numpy()
        predictions = [scores.log_softmax(2).numpy(), relations.argmax(3) + VOCAB_PREFIX_SIZE, relations]
        (arcs,) = GraphParser.decode_graph_predictions(
            self._vocab["deprel"], 1, predictions, [states.shape[1]], resolve_head_constraints=self._repairs
        )
        return tuple(int(head) - 1 for head, _ in arcs), tuple(relation for _, relation in arcs)
