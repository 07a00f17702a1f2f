"""Step 1: sample English sentences from a language model, for the teacher to label.

python -m experiments.parser.sample_text UD WORK

Left alone, the model writes news and repeats itself. So many of its sentences are made to open with the
first words of a sentence from EWT's training set, and in some passages with those of a question.
"""

import argparse
import random
import re
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import linear, scaled_dot_product_attention
from tqdm import trange
from transformers import AutoModel, AutoTokenizer, PreTrainedModel

from experiments.parser.corpus import is_question, read_sentences, treebank_file

LANGUAGE_MODEL = "distilbert/distilgpt2"
PASSAGES_PER_SHARD = 512
# Passages are short, since attention over a long one costs more than the rest of the model.
MIN_TOKENS = 22
MAX_TOKENS = 60
QUESTION_SHARE = 0.2  # of the passages
OPENED_SHARE = 0.5  # of the sentences in the other passages
OPENING_WORDS = 3
TOP_K = 100
MAX_TOKEN_ID = 32_000  # GPT-2's tokens are in order of frequency, and scoring them all is half of the work

# Two small letters come before the stop, which rules out "Mr." and "U.S.".
_SENTENCE_END = re.compile(r"([a-z0-9)]{2}\.|[?!])[\"”]?$")


class Passage:
    """Cuts a stream of sampled tokens into sentences, and chooses how each one opens."""

    def __init__(
        self, openings: Sequence[list[int]], opened_share: float, pieces: Sequence[str], rng: random.Random
    ) -> None:
        self.sentences: list[list[int]] = []
        self.finished = False
        self._openings = openings
        self._opened_share = opened_share
        self._pieces = pieces
        self._rng = rng
        self._sentence: list[int] = []
        self._forced = deque(rng.choice(openings))

    def advance(self, sampled: int) -> int:
        """The passage's next token: the sampled one, unless an opening takes its place."""
        if not self.finished and not self._forced and self._ends_before(sampled):
            self.sentences.append(self._sentence)
            self.finished = sum(map(len, self.sentences)) >= MIN_TOKENS
            self._sentence = []
            if "\n" in self._pieces[sampled] or self._rng.random() < self._opened_share:
                self._forced.extend(self._rng.choice(self._openings))
        token = self._forced.popleft() if self._forced else sampled
        self._sentence.append(token)
        return token

    def _ends_before(self, token: int) -> bool:
        piece = self._pieces[token]
        tail = "".join(self._pieces[earlier] for earlier in self._sentence[-4:])
        return "\n" in piece or (piece.startswith(" ") and bool(_SENTENCE_END.search(tail)))


@torch.inference_mode()
def write_passages(model: PreTrainedModel, passages: Sequence[Passage]) -> None:
    """Extend all passages together, by top-k sampling."""
    # GPT-2's logits share a large offset, which would leave bfloat16 no digits for their differences.
    embeddings = model.wte.weight[:MAX_TOKEN_ID]
    output_embeddings = embeddings - embeddings.mean(0)
    heads = model.config.n_head
    shape = (2, len(passages), heads, MAX_TOKENS, model.config.n_embd // heads)
    caches = [torch.empty(shape, dtype=model.dtype) for _ in model.h]
    tokens = [model.config.bos_token_id] * len(passages)
    for position in range(MAX_TOKENS):
        states = _next_states(model, torch.tensor(tokens), position, caches)
        best = linear(states, output_embeddings).float().topk(TOP_K, sorted=False)
        sampled = best.indices.gather(1, torch.multinomial(best.values.softmax(1), 1))[:, 0].tolist()
        tokens = [passage.advance(token) for passage, token in zip(passages, sampled, strict=True)]
        rows = [row for row, passage in enumerate(passages) if not passage.finished]
        if not rows:
            return
        if len(rows) < 0.85 * len(passages):  # moving the caches is too slow to do for every row
            passages = [passages[row] for row in rows]
            tokens = [tokens[row] for row in rows]
            for cache in caches:
                cache[:, : len(rows), :, : position + 1] = cache[:, rows, :, : position + 1]


def _next_states(model: PreTrainedModel, tokens: Tensor, position: int, caches: Sequence[Tensor]) -> Tensor:
    """One step of GPT-2, [passage] to [passage, width]. Its own `forward` copies the caches at each step."""
    states = model.wte(tokens) + model.wpe.weight[position]
    for block, cache in zip(model.h, caches, strict=True):
        projected = block.attn.c_attn(block.ln_1(states)).view(len(tokens), 3, model.config.n_head, -1)
        cache[:, : len(tokens), :, position] = projected[:, 1:].transpose(0, 1)
        keys, values = cache[:, : len(tokens), :, : position + 1]
        attended = scaled_dot_product_attention(projected[:, 0, :, None], keys, values)
        states = states + block.attn.c_proj(attended.flatten(1))
        states = states + block.mlp(block.ln_2(states))
    return model.ln_f(states)


def sample_text(ud: Path, work: Path, shards: int) -> None:
    """Write WORK/text/N.txt, a sentence a line. Shards that exist are kept."""
    tokenizer = AutoTokenizer.from_pretrained(LANGUAGE_MODEL)
    model = AutoModel.from_pretrained(
        LANGUAGE_MODEL, dtype=torch.bfloat16, activation_function="gelu_pytorch_tanh"
    ).eval()
    pieces = [tokenizer.decode([token]) for token in range(MAX_TOKEN_ID)]
    statements: list[list[int]] = []
    questions: list[list[int]] = []
    for sentence in read_sentences(treebank_file(ud, "EWT", "train")):
        words = sentence.text.split()
        opening = tokenizer.encode(" " + " ".join(words[:OPENING_WORDS]))
        if len(words) > OPENING_WORDS + 1 and max(opening) < MAX_TOKEN_ID:
            (questions if is_question(sentence) else statements).append(opening)

    (work / "text").mkdir(parents=True, exist_ok=True)
    for shard in trange(shards, desc="Sampling"):
        path = work / "text" / f"{shard:03}.txt"
        if path.exists():
            continue
        torch.manual_seed(shard)
        rng = random.Random(shard)
        passages = [
            Passage(questions, 1, pieces, rng)
            if rng.random() < QUESTION_SHARE
            else Passage(statements, OPENED_SHARE, pieces, rng)
            for _ in range(PASSAGES_PER_SHARD)
        ]
        write_passages(model, passages)
        lines = [tokenizer.decode(tokens).strip() for passage in passages for tokens in passage.sentences]
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("ud", type=Path, help="the folder that holds UD_English-EWT and UD_English-Atis")
    options.add_argument("work", type=Path, help="a folder for the recipe's files")
    options.add_argument("--shards", type=int, default=90, help="each holds about 14,000 words")
    sample_text(**vars(options.parse_args()))
