"""The teacher: a tagger and a biaffine parser on one pretrained encoder. It only labels text."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from stanza.models.common.chuliu_edmonds import chuliu_edmonds_one_root
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, AutoTokenizer, PreTrainedTokenizerBase

from experiments.parser.batches import batches_of_like_length
from experiments.parser.biaffine import Scores, head_scores, new_scorer, relation_scores
from experiments.parser.corpus import Word
from experiments.parser.labels import Labels, Targets
from parsers.tree import is_tree

ENCODER = "FacebookAI/roberta-base"
ENCODER_LAYERS = 8  # of 12: syntax lies in the middle layers, and a third of the time is saved
ARC_WIDTH = 384
RELATION_WIDTH = 96
MAX_PIECES_PER_WORD = 6
PIECES_PER_BATCH = 1024


@cache
def _tokenizer() -> PreTrainedTokenizerBase:
    return AutoTokenizer.from_pretrained(ENCODER)


@cache
def word_pieces(form: str) -> list[int]:
    """The encoder's ids for one word. A clitic follows no space, as in the text that the encoder read."""
    form = form.replace("\u2019", "'")
    is_clitic = form.lower() in ("'s", "'re", "'ve", "'ll", "'d", "'m")
    is_closing = form in (".", ",", "?", "!", ";", ":", ")")
    spaced = form if is_clitic or is_closing else f" {form}"
    return _tokenizer().encode(spaced, add_special_tokens=False)[:MAX_PIECES_PER_WORD]


def encoder_words() -> list[str]:
    """The words that the encoder reads as one piece, the most frequent first."""
    pieces = [_tokenizer().decode([piece]) for piece in range(len(_tokenizer()))]
    return [piece[1:] for piece in pieces if piece.startswith(" ") and piece[1:].isalpha()]


def count_pieces(forms: Sequence[str]) -> int:
    """With the two marks that enclose a sentence."""
    return 2 + sum(len(word_pieces(form)) for form in forms)


class Teacher(nn.Module):
    def __init__(self, labels: Labels) -> None:
        super().__init__()
        self.labels = labels
        self.encoder = AutoModel.from_pretrained(
            ENCODER,
            num_hidden_layers=ENCODER_LAYERS,
            add_pooling_layer=False,
            attention_probs_dropout_prob=0.0,
        )
        self.encoder.embeddings.requires_grad_(False)
        width = self.encoder.config.hidden_size
        self.dropout = nn.Dropout(0.15)
        self.upos = nn.Linear(width, len(labels.upos))
        self.xpos = nn.Linear(width, len(labels.xpos))
        self.arcs = new_scorer(width, ARC_WIDTH, 1)
        self.relations = new_scorer(width, RELATION_WIDTH, len(labels.relations))

    def forward(self, sentences: Sequence[Sequence[str]], heads: Tensor) -> Scores:
        """Relations are scored for `heads` [sentence, word]."""
        states = self.dropout(self.encode(sentences))
        return Scores(
            upos=self.upos(states[:, 1:]),
            xpos=self.xpos(states[:, 1:]),
            heads=self._head_scores(states, sentences),
            relations=relation_scores(self.relations, states, heads),
        )

    @torch.no_grad()
    def annotate(self, sentences: Sequence[Sequence[str]]) -> list[list[Word]]:
        """Tags and the best spanning tree for each sentence, in order."""
        annotated: dict[int, list[Word]] = {}
        lengths = [count_pieces(sentence) for sentence in sentences]
        with torch.autocast("cpu", torch.bfloat16):
            for rows in batches_of_like_length(range(len(sentences)), lengths.__getitem__, PIECES_PER_BATCH):
                batch = [sentences[row] for row in rows]
                annotated.update(zip(rows, self.labels.annotate(batch, self._decode(batch)), strict=True))
        return [annotated[row] for row in range(len(sentences))]

    def encode(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """[sentence, 1 + word, width]. A word is the mean of its pieces, and the root is the opening mark."""
        config = self.encoder.config
        ids = []
        owners = []
        for sentence in sentences:
            pieces = [[config.bos_token_id], *map(word_pieces, sentence)]
            ids.append(torch.tensor([*(piece for word in pieces for piece in word), config.eos_token_id]))
            owners.append(torch.tensor([*(n for n, word in enumerate(pieces) for _ in word), -1]))
        padded = pad_sequence(ids, batch_first=True, padding_value=config.pad_token_id)
        states = self.encoder(padded, attention_mask=padded != config.pad_token_id).last_hidden_state
        positions = torch.arange(1 + max(map(len, sentences)))
        owns = pad_sequence(owners, batch_first=True, padding_value=-1)[:, None] == positions[:, None]
        return (owns / owns.sum(2, keepdim=True).clamp(min=1)) @ states

    def _head_scores(self, states: Tensor, sentences: Sequence[Sequence[str]]) -> Tensor:
        lengths = torch.tensor([len(sentence) for sentence in sentences])
        is_padding = torch.arange(states.shape[1]) > lengths[:, None]
        return head_scores(self.arcs, states).masked_fill(is_padding[:, None], -torch.inf)

    def _decode(self, sentences: Sequence[Sequence[str]]) -> Targets:
        states = self.encode(sentences)
        trees = [
            _best_tree(scores[: len(sentence), : len(sentence) + 1])
            for scores, sentence in zip(self._head_scores(states, sentences), sentences, strict=True)
        ]
        heads = pad_sequence(trees, batch_first=True)
        return Targets(
            upos=self.upos(states[:, 1:]).argmax(2),
            xpos=self.xpos(states[:, 1:]).argmax(2),
            heads=heads,
            relations=relation_scores(self.relations, states, heads).argmax(2),
        )


def _best_tree(scores: Tensor) -> Tensor:
    """Heads [word] from scores [word, 1 + word]."""
    heads = scores.argmax(1)
    if is_tree((heads - 1).tolist()):
        return heads
    square = np.pad(scores.log_softmax(1).numpy(), ((1, 0), (0, 0)))
    return torch.as_tensor(chuliu_edmonds_one_root(square)[1:])
