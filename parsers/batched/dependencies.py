"""Stanza's biaffine dependency parser, on sentences of one length."""

from collections.abc import Sequence

import numpy as np
import torch
from stanza.models.common.vocab import ROOT_ID, VOCAB_PREFIX_SIZE, CompositeVocab
from stanza.models.depparse.head_constraints import find_head_constraint_violations
from stanza.models.depparse.model import GraphParser
from stanza.pipeline.depparse_processor import DepparseProcessor
from torch import Tensor
from torch.nn.functional import logsigmoid, pad, softplus

from parsers.batched.layers import as_models_read, run_highway_lstm, uses_only_own_embeddings
from parsers.batched.tagger import Tags
from parsers.tree import is_tree

Arcs = tuple[tuple[int, ...], tuple[str, ...]]  # heads and relations, as in `Parse`


class DependencyParser:
    """Position 0 of every sentence here is Stanza's artificial root."""

    def __init__(self, processor: DepparseProcessor) -> None:
        self._model = processor.trainer.model.eval()
        self._vocab = processor.vocab
        self._repairs = processor.config.get("resolve_head_constraints", True)
        relations = self._vocab["deprel"]
        self._relations = np.array(relations.unmap(range(VOCAB_PREFIX_SIZE, len(relations))), dtype=object)

    @staticmethod
    def supports(processor: DepparseProcessor) -> bool:
        model = processor.trainer.model
        needed = ("upos_emb", "xpos_emb", "unlabeled", "linearization", "distance")
        return (
            type(model) is GraphParser
            and uses_only_own_embeddings(model.args)
            and all(hasattr(model, layer) for layer in needed)
            and not any(model.args.get(name) for name in ("char", "use_ufeats", "reversed"))
            and not isinstance(processor.vocab["xpos"], CompositeVocab)
        )

    def word_ids(self, words: Sequence[str]) -> Tensor:
        return torch.tensor(self._vocab["word"].map(as_models_read(words)))

    def parse(self, word_ids: Tensor, upos: Tags, xpos: Tags) -> list[Arcs]:
        states = self._encode(word_ids, upos, xpos)
        scores = self._head_scores(states)
        best_heads = scores.numpy()[:, 1:].argmax(2)
        best_relations = self._relations[self._relation_ids(states, torch.from_numpy(best_heads))].tolist()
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

    def _encode(self, word_ids: Tensor, upos: Tags, xpos: Tags) -> Tensor:
        model = self._model
        lemma_ids = torch.full_like(word_ids, self._vocab["lemma"].unit2id("_"))
        words, lemmas, coarse, fine = (
            pad(ids, (1, 0), value=ROOT_ID)
            for ids in (word_ids, lemma_ids, self._tag_ids("upos", upos), self._tag_ids("xpos", xpos))
        )
        parts = [
            model.word_emb(words),
            model.lemma_emb(lemmas),
            model.upos_emb(coarse) + model.xpos_emb(fine),
        ]
        inputs = torch.cat(parts, dim=2)
        return run_highway_lstm(model.parserlstm, inputs, model.parserlstm_h_init, model.parserlstm_c_init)

    def _tag_ids(self, column: str, tags: Tags) -> Tensor:
        ids = {tag: self._vocab[column].unit2id(tag) for tag in set().union(*tags)}
        return torch.from_numpy(np.array([[ids[tag] for tag in sentence] for sentence in tags]))

    def _head_scores(self, states: Tensor) -> Tensor:
        """[sentence, dependent, head], as in `GraphParser.forward_scores`."""
        model = self._model
        arcs, sides, distances = (
            scorer(states, states)[..., 0]
            for scorer in (model.unlabeled, model.linearization, model.distance)
        )
        positions = torch.arange(states.shape[1])
        offsets = positions - positions[:, None]
        scores = arcs + logsigmoid(sides * offsets.sign())
        scores -= ((offsets.abs() - (1 + softplus(distances))) ** 2 / 2 + 1).log()
        return scores.masked_fill_(offsets == 0, -torch.inf)

    def _relation_ids(self, states: Tensor, heads: Tensor) -> np.ndarray:
        """The best relation for the chosen arcs alone, where Stanza scores every pair of words."""
        scorer = self._model.deprel
        bilinear = scorer.scorer.W_bilin
        dependents = scorer.W1(states[:, 1:]).relu_()
        governors = scorer.W2(states).relu_()[torch.arange(len(states))[:, None], heads]
        dependents, governors = (pad(side.flatten(0, 1), (0, 1), value=1) for side in (dependents, governors))
        per_governor = (dependents @ bilinear.weight.flatten(1)).unflatten(1, bilinear.weight.shape[1:])
        scores = torch.bmm(governors[:, None], per_governor)[:, 0] + bilinear.bias
        return scores.numpy().argmax(1).reshape(heads.shape)

    def _decode(self, states: Tensor, scores: Tensor) -> Arcs:
        """Stanza's own spanning-tree decoder, and its repair of double subjects if the model asks for it."""
        relations = self._model.deprel(states, states).log_softmax(3).numpy()
        predictions = [scores.log_softmax(2).numpy(), relations.argmax(3) + VOCAB_PREFIX_SIZE, relations]
        (arcs,) = GraphParser.decode_graph_predictions(
            self._vocab["deprel"], 1, predictions, [states.shape[1]], resolve_head_constraints=self._repairs
        )
        return tuple(int(head) - 1 for head, _ in arcs), tuple(relation for _, relation in arcs)
