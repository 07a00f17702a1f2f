"""A tiny model with any remedy, and a batch whose prior is known."""

from random import Random

import numpy as np
import torch

from acmn.build import Sizes
from acmn.config import resolve
from acmn.data.collate import Corpus
from acmn.data.dataset import Dataset
from acmn.data.example import Example, Split
from acmn.data.vocabulary import Vocabulary
from tests.support import WORDS, build_model, tree_with

ANSWERS = ["yes", "no", "2"]
SMALL = {f"model.{width}": 12 for width in ("embedding", "lstm", "cell", "fusion", "state", "classifier")}
# Three of four questions of one type say yes; the other type's one question says 2.
GIVEN = [("yes", "is"), ("yes", "is"), ("yes", "is"), ("no", "is"), ("2", "how")]
PRIOR = np.array([[0.75, 0.25, 0]] * 4 + [[0, 0, 1]])
SMOOTHED = 0.9 * PRIOR + 0.1 / 3
TRUTH = np.array([0, 0, 0, 1, 2])


def make(remedy, images=None, maps="free", **settings):
    """Causal maps add a loss of their own, which the formulas leave out."""
    if images is None:
        images = np.random.default_rng(0).normal(size=(5, 4, 9)).astype(np.float32)
        images[..., 0] = 1
    examples = [Example(str(i), i, "", answer, (type,), i) for i, (answer, type) in enumerate(GIVEN)]
    trees = [tree_with([-1, 0, 1, 4, 2], Random(seed)) for seed in range(5)]
    vocabulary = Vocabulary(WORDS)
    dataset = Dataset(
        Split("train", "", examples, [None] * 5),
        Corpus(trees, vocabulary.encode),
        np.arange(5),
        images,
        ANSWERS,
    )
    torch.manual_seed(0)
    input = "pixels" if images.dtype == np.uint8 else "scenes"
    chosen = {"image.input": input, "head.remedy": remedy, "model.maps": maps}
    config = resolve("sort-of-clevr", SMALL | chosen | settings)
    model = build_model(config, Sizes(vocabulary.size, len(ANSWERS), images.shape[-1]))
    model.study(dataset)
    return model, dataset.batch(np.arange(5))


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum(-1, keepdims=True)


def of_truth(values):
    return values[np.arange(5), TRUTH]


def cross_entropy(logits, weights=1):
    return np.mean(-weights * np.log(of_truth(softmax(logits))))


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def binary(logits, targets=None):
    """Binary cross-entropy, summed over the answers."""
    y = np.eye(3)[TRUTH] if targets is None else targets
    return -(y * np.log(sigmoid(logits)) + (1 - y) * np.log(1 - sigmoid(logits))).sum(1).mean()


def entropy(logits):
    return np.mean(-(softmax(logits) * np.log(softmax(logits))).sum(1))


def gradient(loss, module):
    parts = torch.autograd.grad(loss, list(module.parameters()), retain_graph=True, materialize_grads=True)
    return torch.cat([part.flatten() for part in parts])
