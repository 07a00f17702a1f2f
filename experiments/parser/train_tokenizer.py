"""Step 2: train the tokenizer, into a Stanza folder.

python -m experiments.parser.train_tokenizer UD VQA_QUESTIONS WORK FOLDER
"""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path

import torch
from stanza.models import tokenizer as stanza_tokenizer
from stanza.models.tokenization.model import Tokenizer
from stanza.models.tokenization.vocab import Vocab
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from experiments.parser.batches import batches_of_one_length
from experiments.parser.corpus import read_sentences, treebank_file
from experiments.parser.export import install
from experiments.parser.grammar import generate
from experiments.parser.loop import fit
from experiments.parser.noise import add_noise
from experiments.parser.texts import read_sampled_text, read_vqa_questions
from experiments.parser.tokenizer_data import (
    INSIDE,
    SENTENCE_END,
    Labelled,
    join_some,
    label_plain_texts,
    label_sentences,
    vary_characters,
)
from parsers.batched.tokenizer import FEATURES, embed_characters

SETTINGS = "--lang en --shorthand en_visual --emb_dim 27 --hidden_dim 48 --no-hierarchical --device cpu"
PLAIN_TEXTS_PER_EPOCH = 5000
GRAMMAR_PER_EPOCH = 1000
CHARACTERS_PER_STEP = 3000
UNKNOWN_SHARE = 0.004  # of the letters, so that a character never seen is taken for one
SENTENCE_LOSS_WEIGHT = 0.1  # we never split sentences, but other users of the folder may
LEARNING_RATE = 0.01


def train_tokenizer(ud: Path, questions: Path, work: Path, folder: Path, epochs: int) -> None:
    ewt = read_sentences(treebank_file(ud, "EWT", "train"))
    dev = label_sentences(read_sentences(treebank_file(ud, "EWT", "dev")))
    plain = label_plain_texts([*read_vqa_questions(questions), *read_sampled_text(work)], ewt)

    def draw_batches(epoch: int) -> list[list[Labelled]]:
        rng = random.Random(epoch)
        sentences = [*ewt, *generate(GRAMMAR_PER_EPOCH, seed=epoch)]
        examples = label_sentences(add_noise(sentence, rng) for sentence in sentences)
        examples += rng.sample(plain, min(len(plain), PLAIN_TEXTS_PER_EPOCH))
        return _batches(join_some([vary_characters(example, rng) for example in examples], rng), rng)

    vocab = Vocab([example.text for batch in draw_batches(0) for example in batch], "en")
    config = stanza_tokenizer.parse_args(SETTINGS.split())
    config |= {"feat_funcs": FEATURES, "feat_dim": len(FEATURES), "vocab_size": len(vocab), "use_mwt": False}
    torch.manual_seed(0)
    model = Tokenizer(config, len(vocab), config["emb_dim"], config["hidden_dim"], dropout=0, feat_dropout=0)

    def read(texts: Sequence[str]) -> Tensor:
        inputs = embed_characters(texts, len(texts[0]) + 1, model.embeddings, vocab)
        return model.rnn(inputs)[0][:, :-1]

    def compute_loss(batch: Sequence[Labelled]) -> Tensor:
        states = read(_hide_letters([example.text for example in batch]))
        labels = _labels(batch)
        words = _loss(model.tok_clf(states), labels != int(INSIDE))
        sentences = _loss(model.sent_clf(states), labels == int(SENTENCE_END))
        return words + SENTENCE_LOSS_WEIGHT * sentences

    def evaluate() -> str:
        wrong = 0
        for batch in _batches(dev, random.Random(0)):
            ends = model.tok_clf(read([example.text for example in batch]))[..., 0] > 0
            wrong += int((ends != (_labels(batch) != int(INSIDE))).sum())
        return f"{wrong} wrong characters in {len(dev)} sentences"

    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, weight_decay=0.03, fused=True)
    fit(model, [optimizer], epochs, draw_batches, compute_loss, evaluate, work / "tokenizer.checkpoint")
    install(folder, "tokenize", model.state_dict(), config, vocab=vocab.state_dict(), lexicon=None)


def _batches(examples: Sequence[Labelled], rng: random.Random) -> list[list[Labelled]]:
    return batches_of_one_length(examples, lambda example: len(example.text), CHARACTERS_PER_STEP, rng)


def _labels(batch: Sequence[Labelled]) -> Tensor:
    """[text, character]"""
    digits = bytearray("".join(example.labels for example in batch), "ascii")
    return torch.frombuffer(digits, dtype=torch.uint8).view(len(batch), -1) - ord("0")


def _hide_letters(texts: Sequence[str]) -> list[str]:
    characters = list("".join(texts))
    for index in torch.randint(len(characters), (round(UNKNOWN_SHARE * len(characters)),)).tolist():
        if characters[index].isalpha():
            characters[index] = "\ufffd"
    length = len(texts[0])
    return ["".join(characters[start : start + length]) for start in range(0, len(characters), length)]


def _loss(logits: Tensor, targets: Tensor) -> Tensor:
    total = binary_cross_entropy_with_logits(logits[..., 0], targets.float(), reduction="sum")
    return total / CHARACTERS_PER_STEP


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("ud", type=Path, help="the folder that holds UD_English-EWT and UD_English-Atis")
    options.add_argument("questions", type=Path, help="VQA v2's training questions")
    options.add_argument("work", type=Path, help="the folder given to the first step")
    options.add_argument("folder", type=Path, help="the Stanza folder that receives the model")
    options.add_argument("--epochs", type=int, default=20)
    train_tokenizer(**vars(options.parse_args()))
