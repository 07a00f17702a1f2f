"""From word ids to a vector for each node, or for the whole question."""

from typing import NamedTuple

import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.model.batch import PADDING, Forest, NodeRole, Texts, WordRole
from parsers import RELATIONS

PHRASE_GAIN = 0.25
WORD_DROPOUT = 0.2
MINOR_WORD_DROPOUT = 0.1
LONG_QUESTION = 30  # words


class WordEmbedding(nn.Embedding):
    """A learnt vector for each word of the vocabulary, and zero for any other."""

    def __init__(self, vocabulary: int, width: int, dropout: float) -> None:
        super().__init__(vocabulary, width, padding_idx=PADDING)
        self.width = width
        self.dropout = nn.Dropout(dropout)

    def forward(self, texts: Texts) -> Tensor:  # type: ignore[override]
        """-> texts words width"""
        return self.dropout(super().forward(texts.tokens))


class FrozenVectors(nn.Sequential):
    """Stands in for the embedding when a pretrained model has already read the text."""

    def __init__(self, channels: int, width: int, dropout: float) -> None:
        super().__init__(nn.Dropout(dropout), nn.Linear(channels, width), nn.LayerNorm(width))
        self.width = width

    def forward(self, texts: Texts) -> Tensor:
        """-> texts words width"""
        assert texts.vectors is not None
        return super().forward(texts.vectors.float() * texts.vectors.shape[-1] ** 0.5)


class GroundedEmbedding(WordEmbedding):
    """A word starts as its meaning to the detector, so an unseen word means something too."""

    def __init__(self, vocabulary: int, channels: int, width: int, dropout: float) -> None:
        super().__init__(vocabulary, width, dropout)
        self.meaning = nn.Sequential(nn.Linear(channels, width), nn.LayerNorm(width))
        nn.init.normal_(self.weight[1:], std=0.1)

    def forward(self, texts: Texts) -> Tensor:  # type: ignore[override]
        """-> texts words width"""
        assert texts.vectors is not None
        learnt = super().forward(texts)
        if self.training:  # So that the meaning has to be enough by itself.
            learnt = learnt * (torch.rand_like(learnt[..., :1]) > WORD_DROPOUT)
        vectors = texts.vectors.to(self.weight.dtype)
        return learnt + self.dropout(self.meaning(vectors * vectors.shape[-1] ** 0.5))


Embedding = WordEmbedding | FrozenVectors


class BiLSTM(nn.Module):
    """Two one-way LSTMs, run over a few spans of steps, each without the texts that have ended.

    Packed sequences would give the same result, but they miss the fused CPU kernel and make a GPU wait.
    """

    def __init__(self, embedding_width: int, hidden_width: int) -> None:
        super().__init__()
        self.width = 2 * hidden_width
        self.rightward = nn.LSTM(embedding_width, hidden_width, batch_first=True)
        self.leftward = nn.LSTM(embedding_width, hidden_width, batch_first=True)

    def forward(self, embedded: Tensor, texts: Texts) -> Tensor:
        """texts words width -> texts words width; what stands past a text's end means nothing."""
        count, longest = texts.tokens.shape
        steps = torch.arange(longest, device=embedded.device)
        starts = longest * torch.arange(count, device=embedded.device)[:, None]
        mirror = (starts + (texts.lengths[:, None] - 1 - steps) % longest).flatten()

        def reverse(sequences: Tensor) -> Tensor:
            return sequences.flatten(0, 1).index_select(0, mirror).view_as(sequences)

        # Most CPUs have no bfloat16 kernel for an LSTM, and cuDNN's would run in unscaled float16.
        with torch.autocast(embedded.device.type, enabled=False):
            embedded = embedded.to(self.rightward.weight_ih_l0.dtype)  # type: ignore[arg-type]
            rightward = _run_in_spans(self.rightward, embedded, texts)
            leftward = reverse(_run_in_spans(self.leftward, reverse(embedded), texts))
        return torch.cat([rightward, leftward], -1)


def _run_in_spans(lstm: nn.LSTM, sequences: Tensor, texts: Texts) -> Tensor:
    outputs = []
    state = None
    start = 0
    for running, stop in texts.spans:
        if state is not None:
            state = tuple(part[:, :running] for part in state)
        output, state = lstm(sequences[:running, start:stop], state)
        outputs.append(F.pad(output, (0, 0, 0, 0, 0, len(sequences) - running)))
        start = stop
    return torch.cat(outputs, 1)


class TextEncoder(nn.Module):
    """The layers that every model reads a text with."""

    def __init__(self, embedding: Embedding, hidden_width: int) -> None:
        super().__init__()
        self.embedding = embedding
        self.lstm = BiLSTM(embedding.width, hidden_width)
        self.width = self.lstm.width
        self.norm = nn.LayerNorm(self.width)


class NodeWords(NamedTuple):
    """What a tree's nodes make of their words."""

    w: Tensor  # nodes width
    descriptions: Tensor | None = None  # nodes width, from an encoder that keeps some words out of w


class WordEncoder(TextEncoder):
    """The paper's w: the Bi-LSTM's output at each node's word."""

    def forward(self, embedded: Tensor, texts: Texts, forest: Forest) -> NodeWords:
        """embedded: texts words width"""
        return NodeWords(self.norm(at_nodes(self.lstm(embedded, texts), forest)))


class PhraseEncoder(TextEncoder):
    """Adds the words that were pruned into a node, and its relation, so that it knows its whole phrase."""

    def __init__(self, embedding: Embedding, hidden_width: int) -> None:
        super().__init__(embedding, hidden_width)
        self.phrase = nn.Linear(embedding.width, self.width, bias=False)
        self.relation = nn.Embedding(len(RELATIONS), self.width)
        nn.init.normal_(self.relation.weight, std=0.1)

    def forward(self, embedded: Tensor, texts: Texts, forest: Forest) -> NodeWords:
        """embedded: texts words width"""
        return NodeWords(self.combine(embedded, sum_phrases(embedded, texts, forest), texts, forest))

    def combine(self, embedded: Tensor, phrases: Tensor, texts: Texts, forest: Forest) -> Tensor:
        """texts words width, nodes width -> nodes width"""
        context = at_nodes(self.lstm(embedded, texts), forest)
        return self.norm(context + PHRASE_GAIN * self.phrase(phrases) + self.relation(forest.relation))


class SkeletonEncoder(PhraseEncoder):
    """Reads "the _ _ left of the _": w knows how a question is built, and not what it describes."""

    def __init__(self, embedding: Embedding, hidden_width: int) -> None:
        super().__init__(embedding, hidden_width)
        self.blank = nn.Parameter(torch.randn(embedding.width))

    def forward(self, embedded: Tensor, texts: Texts, forest: Forest) -> NodeWords:
        """embedded: texts words width"""
        assert texts.roles is not None
        is_hidden = (texts.roles == WordRole.DESCRIBES) | (texts.roles == WordRole.DENIES)
        is_shown = ~is_hidden
        if self.training:  # An unknown word will be blank in the same way.
            is_dropped = torch.rand_like(embedded[..., 0]) < MINOR_WORD_DROPOUT
            is_shown = is_shown & ~(is_dropped & (texts.roles == WordRole.MINOR))
        skeleton = embedded * is_shown[..., None] + self.blank.to(embedded.dtype) * is_hidden[..., None]

        by_role = _sum_by_group(embedded, texts.roles, len(WordRole), texts, forest)
        structural, describing, minor, denying = by_role.unbind(1)
        # In "is the cube matte or shiny", these words also say what is asked of the subject.
        asked = (describing + denying) * forest.has_role(NodeRole.PREDICATES)
        w = self.combine(skeleton, structural + minor + 2 * asked, texts, forest)
        return NodeWords(w, torch.cat([describing, denying], -1))


class Question(NamedTuple):
    """A question as a model with no tree reads it."""

    vector: Tensor  # examples width
    words: Tensor  # examples words width
    is_padding: Tensor  # examples words


class QuestionEncoder(TextEncoder):
    """The tree model's Bi-LSTM, read at its two ends."""

    @torch.no_grad()
    def lengthen_memory(self) -> None:
        """Start the gates at time scales of up to a long question (after Tallec and Ollivier 2018).

        Otherwise the two ends know only the first and last few words.
        """
        for lstm in (self.lstm.rightward, self.lstm.leftward):
            input_gate, forget_gate, _, _ = lstm.get_parameter("bias_hh_l0").chunk(4)
            forget_gate.uniform_(1, LONG_QUESTION).log_()
            input_gate.copy_(-forget_gate / 2)

    def forward(self, embedded: Tensor, texts: Texts) -> Question:
        """embedded: texts words width"""
        words = self.lstm(embedded, texts)
        rightward, leftward = words.chunk(2, -1)
        last = rightward.take_along_dim(texts.lengths[:, None, None] - 1, 1)[:, 0]
        vector = self.norm(torch.cat([last, leftward[:, 0]], -1))
        is_padding = torch.arange(words.shape[1], device=words.device) >= texts.lengths[:, None]
        return Question._make(part.index_select(0, texts.of_example) for part in (vector, words, is_padding))


def sum_phrases(embedded: Tensor, texts: Texts, forest: Forest) -> Tensor:
    """texts words width -> nodes width: the sum over each node's word and those pruned into it"""
    return _sum_by_group(embedded, torch.zeros_like(texts.owners), 1, texts, forest)[:, 0]


def _sum_by_group(embedded: Tensor, group: Tensor, groups: int, texts: Texts, forest: Forest) -> Tensor:
    """texts words width, texts words -> nodes groups width: `sum_phrases`, with each group's words apart"""
    count, longest = texts.owners.shape
    owners = texts.owners + longest * torch.arange(count, device=embedded.device)[:, None]
    # The sums have a row for each node's word, and row 0 for the padding.
    is_node = owners.new_zeros(count * longest).index_fill_(0, forest.word, 1)
    row = is_node.cumsum(0) * is_node
    words = rearrange(embedded, "texts words width -> (texts words) width")
    sums = words.new_zeros((len(forest.word) + 1) * groups, words.shape[1])
    sums = sums.index_add_(0, (row[owners] * groups + group).flatten(), words)
    return sums.unflatten(0, (len(forest.word) + 1, groups)).index_select(0, row[forest.word])


def at_nodes(per_word: Tensor, forest: Forest) -> Tensor:
    """texts words width -> nodes width: the row of each node's own word"""
    return rearrange(per_word, "texts words width -> (texts words) width").index_select(0, forest.word)
