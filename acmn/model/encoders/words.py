import torch
from einops import rearrange, repeat
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.model.batch import PADDING, Forest, Texts
from parsers import RELATIONS

# A sum of embeddings would otherwise drown the LSTM's output.
PHRASE_GAIN = 0.25


class BiLSTM(nn.Module):
    """Two one-way LSTMs, run over a few spans of steps, each without the texts that have ended.

    Packed sequences would give the same result, but they miss the fused CPU kernel and make a GPU wait.
    """

    def __init__(self, embedding: int, hidden: int) -> None:
        super().__init__()
        self.width = 2 * hidden
        self.rightward = nn.LSTM(embedding, hidden, batch_first=True)
        self.leftward = nn.LSTM(embedding, hidden, batch_first=True)

    def forward(self, embedded: Tensor, texts: Texts) -> Tensor:
        """texts words width -> texts words width; what stands past a text's end means nothing."""
        count, longest = texts.tokens.shape
        steps = torch.arange(longest, device=embedded.device)
        starts = longest * torch.arange(count, device=embedded.device)[:, None]
        mirror = (starts + (texts.lengths[:, None] - 1 - steps) % longest).flatten()

        def reverse(sequences: Tensor) -> Tensor:
            return sequences.flatten(0, 1).index_select(0, mirror).view_as(sequences)

        def run(lstm: nn.LSTM, sequences: Tensor) -> Tensor:
            outputs, state, start = [], None, 0
            for running, stop in texts.spans:
                state = state and tuple(part[:, :running] for part in state)
                output, state = lstm(sequences[:running, start:stop], state)
                outputs.append(F.pad(output, (0, 0, 0, 0, 0, count - running)))
                start = stop
            return torch.cat(outputs, 1)

        with torch.autocast("cpu", enabled=False):  # Most CPUs have no bfloat16 kernel for an LSTM.
            return torch.cat(
                [run(self.rightward, embedded), reverse(run(self.leftward, reverse(embedded)))], -1
            )


class WordTable(nn.Embedding):
    def __init__(self, vocabulary: int, width: int, dropout: float) -> None:
        super().__init__(vocabulary, width, padding_idx=PADDING)
        self.width = width
        self.dropout = nn.Dropout(dropout)

    def forward(self, texts: Texts) -> Tensor:  # type: ignore[override]
        return self.dropout(super().forward(texts.tokens))


class FrozenVectors(nn.Sequential):
    """Stands in for the table when a pretrained model has already read the text."""

    def __init__(self, channels: int, width: int, dropout: float) -> None:
        super().__init__(nn.Dropout(dropout), nn.Linear(channels, width), nn.LayerNorm(width))
        self.width = width

    def forward(self, texts: Texts) -> Tensor:
        assert texts.vectors is not None
        return super().forward(texts.vectors.float() * texts.vectors.shape[-1] ** 0.5)


class TextEncoder(nn.Module):
    """The layers that every model reads a text with."""

    def __init__(self, embedding: WordTable | FrozenVectors, hidden: int) -> None:
        super().__init__()
        self.embedding = embedding
        self.lstm = BiLSTM(embedding.width, hidden)
        self.width = self.lstm.width
        self.norm = nn.LayerNorm(self.width)


class WordEncoder(TextEncoder):
    """The paper's w: the Bi-LSTM's output at each node's word."""

    def forward(self, embedded: Tensor, texts: Texts, forest: Forest) -> Tensor:
        """-> nodes width"""
        return self.norm(at_nodes(self.lstm(embedded, texts), forest))


class PhraseEncoder(TextEncoder):
    """Adds the words that were pruned into a node, and its relation, so that it knows its whole phrase."""

    def __init__(self, embedding: WordTable | FrozenVectors, hidden: int) -> None:
        super().__init__(embedding, hidden)
        self.phrase = nn.Linear(embedding.width, self.width, bias=False)
        self.relation = nn.Embedding(len(RELATIONS), self.width)
        nn.init.normal_(self.relation.weight, std=0.1)

    def forward(self, embedded: Tensor, texts: Texts, forest: Forest) -> Tensor:
        owners = repeat(texts.owners, "texts words -> texts words width", width=embedded.shape[-1])
        phrases = torch.zeros_like(embedded).scatter_add_(1, owners, embedded)
        context = at_nodes(self.lstm(embedded, texts), forest)
        words = (
            context + PHRASE_GAIN * self.phrase(at_nodes(phrases, forest)) + self.relation(forest.relation)
        )
        return self.norm(words)


def at_nodes(per_word: Tensor, forest: Forest) -> Tensor:
    return rearrange(per_word, "texts words width -> (texts words) width").index_select(0, forest.word)
