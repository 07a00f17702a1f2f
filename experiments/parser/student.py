"""The student: Stanza's own tagger and parser, run together on sentences of one length.

Stanza's modules hold the parameters, so that saving them gives a stock pipeline. The parser reads the tags
that the tagger predicts under dropout, which teaches it how far to trust a tag.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from stanza.models import parser as stanza_parser
from stanza.models import tagger as stanza_tagger
from stanza.models.common.hlstm import HighwayLSTM
from stanza.models.common.vocab import ROOT_ID, UNK_ID, VOCAB_PREFIX_SIZE, CharVocab
from stanza.models.depparse.model import GraphParser
from stanza.models.pos.model import Tagger
from stanza.models.pos.tag_columns import tag_columns_from_args, tag_columns_to_config
from stanza.models.pos.vocab import FeatureVocab, MultiVocab, WordVocab
from torch import Tensor, nn
from torch.nn.functional import embedding, pad

from experiments.parser.biaffine import Scores, head_scores, relation_scores
from experiments.parser.export import install
from experiments.parser.labels import Labels
from experiments.parser.word_vectors import WordVectors
from parsers.batched.layers import as_models_read

_BOTH = "--lang en --shorthand en_visual --device cpu --no_pretrain "
TAGGER_SETTINGS = _BOTH + (
    "--word_emb_dim 64 --char_emb_dim 32 --char_hidden_dim 64 --transformed_dim 64 --hidden_dim 112 "
    "--num_layers 2 --share_hid --deep_biaff_hidden_dim 128 --batch_size 32"
)
PARSER_SETTINGS = _BOTH + (
    "--no_char --no_ufeats --word_emb_dim 80 --tag_emb_dim 48 --hidden_dim 160 --num_layers 3 "
    "--deep_biaff_hidden_dim 95 --no_linearization --no_distance --batch_size 1000"
)
DROPOUT = 0.15
WORD_DROPOUT = 0.05
MAX_LETTERS = 32
WORDS_PER_SPELLING_BATCH = 128


class Student(nn.Module):
    vectors: Tensor

    def __init__(self, labels: Labels, characters: Iterable[str], pretrained: WordVectors) -> None:
        super().__init__()
        self.labels = labels
        self.vocab = _vocabularies(labels, characters, pretrained.words)
        self.tagger = Tagger(stanza_tagger.parse_args(TAGGER_SETTINGS.split()), self.vocab, share_hid=True)
        self.parser = GraphParser(stanza_parser.parse_args(PARSER_SETTINGS.split()), self.vocab)
        # A word's embedding is a projection of its pretrained vector, plus a correction that starts at zero.
        # So words that the training text lacks have an embedding too.
        self.register_buffer(
            "vectors", pad(pretrained.vectors, (0, 0, VOCAB_PREFIX_SIZE, 0)), persistent=False
        )
        width = self.vectors.shape[1]
        self.tagger_projection = nn.Linear(width, self.tagger.word_emb.embedding_dim, bias=False)
        self.parser_projection = nn.Linear(width, self.parser.word_emb.embedding_dim, bias=False)
        for module in (self.tagger.word_emb, self.parser.word_emb, self.parser.lemma_emb):
            nn.init.zeros_(module.weight)
        for module in (self.parser.upos_emb, self.parser.xpos_emb):
            nn.init.normal_(module.weight, std=0.4)
        for scorer in (self.parser.unlabeled, self.parser.deprel):
            for parameter in scorer.scorer.parameters():
                nn.init.zeros_(parameter)

    def forward(self, sentences: Sequence[Sequence[str]], heads: Tensor | None = None) -> Scores:
        """Relations are scored for `heads` [sentence, word], or else for each word's best head."""
        distinct = sorted({form for sentence in sentences for form in sentence}, key=lambda f: (len(f), f))
        rows = {form: row for row, form in enumerate(distinct)}
        index = torch.tensor([[rows[form] for form in sentence] for sentence in sentences])
        distinct = as_models_read(distinct)
        word_ids = torch.tensor(self.vocab["word"].map(distinct))[index]
        if self.training:
            word_ids = word_ids.masked_fill(torch.rand(word_ids.shape) < WORD_DROPOUT, UNK_ID)
        upos, xpos = self._tag(word_ids, embedding(index, self._spell(distinct)))
        states = self._encode(word_ids, upos.argmax(2), xpos.argmax(2))
        arcs = head_scores(self.parser.unlabeled, states)
        relations = relation_scores(self.parser.deprel, states, arcs.argmax(2) if heads is None else heads)
        return Scores(upos, xpos, arcs, relations)

    @torch.no_grad()
    def export(self, folder: Path) -> None:
        """Write the tagger and the parser into a Stanza folder."""
        tagger = self.tagger.state_dict()
        tagger["word_emb.weight"] = self.tagger.word_emb.weight + self.tagger_projection(self.vectors)
        for name in ("upos_clf.bias", "tag_clf.xpos.bias"):  # Stanza also scores <PAD> and its kin
            tagger[name] = pad(tagger[name][VOCAB_PREFIX_SIZE:], (VOCAB_PREFIX_SIZE, 0), value=-1000)
        columns = tag_columns_to_config(tag_columns_from_args(self.tagger.args))
        vocab = self.vocab.state_dict()
        install(folder, "pos", tagger, {**self.tagger.args, "tag_columns": columns}, vocab=vocab)

        parser = self.parser.state_dict()
        parser["word_emb.weight"] = self.parser.word_emb.weight + self.parser_projection(self.vectors)
        config = {**self.parser.args, "transition_subtree_combination": "NONE"}
        install(folder, "depparse", parser, config, vocab=vocab, model_type="graph")

    def _spell(self, forms: Sequence[str]) -> Tensor:
        """[word, width], as Stanza's `CharacterModel` reads words. They come sorted by length."""
        model = self.tagger.charmodel
        readings = []
        for start in range(0, len(forms), WORDS_PER_SPELLING_BATCH):
            batch = forms[start : start + WORDS_PER_SPELLING_BATCH]
            ids = [self.vocab["char"].map(form[:MAX_LETTERS]) for form in batch]
            length = max(map(len, ids))
            # Full batches, since torch builds a new kernel for every shape.
            ids += [[]] * (WORDS_PER_SPELLING_BATCH - len(ids))
            letters = torch.tensor([word + [0] * (length - len(word)) for word in ids])
            states, _ = model.charlstm.lstm(model.char_emb(letters))
            weights = model.char_attn(states).sigmoid() * (letters > 0)[..., None]
            readings.append((states * weights).sum(1))
        return self.tagger.trans_char(torch.cat(readings))

    def _tag(self, word_ids: Tensor, spellings: Tensor) -> tuple[Tensor, Tensor]:
        tagger = self.tagger
        words = tagger.word_emb(word_ids) + self.tagger_projection(self.vectors[word_ids])
        states = self._run_lstm(tagger.taggerlstm, torch.cat([words, spellings], dim=2))
        hidden = tagger.upos_hid(states).relu()
        upos = tagger.upos_clf(hidden)[..., VOCAB_PREFIX_SIZE:]
        xpos = tagger.tag_clf["xpos"](hidden)[..., VOCAB_PREFIX_SIZE:]
        return upos, xpos

    def _encode(self, word_ids: Tensor, upos: Tensor, xpos: Tensor) -> Tensor:
        parser = self.parser
        word_ids = pad(word_ids, (1, 0), value=ROOT_ID)
        words = parser.word_emb(word_ids) + self.parser_projection(self.vectors[word_ids])
        coarse = parser.upos_emb(pad(upos + VOCAB_PREFIX_SIZE, (1, 0), value=ROOT_ID))
        fine = parser.xpos_emb(pad(xpos + VOCAB_PREFIX_SIZE, (1, 0), value=ROOT_ID))
        lemmas = torch.zeros_like(words)  # Stanza's parser has an input for them, and we predict none
        return self._run_lstm(parser.parserlstm, torch.cat([words, lemmas, coarse + fine], dim=2))

    def _run_lstm(self, network: HighwayLSTM, states: Tensor) -> Tensor:
        """Stanza's learnt initial states are left at zero."""
        for lstm, gate, highway in zip(network.lstm, network.gate, network.highway, strict=True):
            states = self._drop(states)
            states = lstm.lstm(states)[0] + gate(states).sigmoid() * highway(states).tanh()
        return self._drop(states)

    def _drop(self, states: Tensor) -> Tensor:
        """One mask for all the words of a sentence (Gal and Ghahramani 2016)."""
        return states * nn.functional.dropout(torch.ones_like(states[:, :1]), DROPOUT, self.training)


def _vocabularies(labels: Labels, characters: Iterable[str], words: Sequence[str]) -> MultiVocab:
    def column(units: Iterable[str]) -> list[list[list[str]]]:
        """As Stanza holds a treebank. Units of equal count keep their order."""
        return [[[unit] for unit in units]]

    return MultiVocab(
        {
            "char": CharVocab(column(characters), "en"),
            "word": WordVocab(column(words), "en", lower=True),
            "upos": WordVocab(column(labels.upos), "en"),
            "xpos": WordVocab(column(labels.xpos), "en", ignore=["_"]),
            "feats": FeatureVocab(column("_"), "en"),
            "lemma": WordVocab(column("_"), "en"),
            "deprel": WordVocab(column(labels.relations), "en"),
        }
    )
