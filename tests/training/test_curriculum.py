from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from acmn import AcmnError
from acmn.config import resolve
from acmn.data.collate import Corpus
from acmn.data.dataset import Dataset
from acmn.data.example import Example, Split
from acmn.data.vocabulary import Vocabulary
from acmn.head import Model
from acmn.model.encoders.text import QuestionEncoder, WordEmbedding
from acmn.training.checks import check_settings
from acmn.training.curriculum import short_first
from tests.support import WORDS, train, tree_with

LENGTHS = 1 + np.arange(200) % 10


def dataset():
    trees = [tree_with(list(range(-1, length - 1)), Random(0)) for length in LENGTHS]
    examples = [Example(str(index), index // 4, "", "yes") for index in range(200)]
    corpus = Corpus(trees, Vocabulary(WORDS).encode)
    return Dataset(Split("train", "", examples, [None] * 50), corpus, np.arange(200), np.zeros(50), ["yes"])


@given(st.integers(0, 99))
def test_batches_widen_from_the_shortest_texts_and_then_follow_the_plan(seed):
    train, random = dataset(), np.random.default_rng(seed)
    plan = train.plan(10, random)
    batches = short_first(plan, np.arange(20) / 10, train, random)
    lengths = train.corpus.lengths
    assert all(len(set(batch)) == 10 for batch in batches)
    assert lengths[batches[0]].max() == lengths.min()
    assert lengths[batches[4]].max() <= np.median(lengths) < lengths[np.concatenate(batches[7:10])].max()
    assert np.array_equal(batches[10:], plan[10:])


def test_a_run_begins_on_its_shortest_texts(tmp_path, monkeypatch):
    longest = []
    loss = Model.loss
    monkeypatch.setattr(
        Model,
        "loss",
        lambda self, batch, at: longest.append(batch.texts.lengths.max()) or loss(self, batch, at),
    )
    settings = {"data.train_images": 30, "data.test_images": 3, "train.batch_size": 16, "train.max_steps": 8}
    train(tmp_path, "blocks", settings | {"train.curriculum": 0.5})
    assert longest[0] < min(longest[4:]) / 2


def test_a_long_memory_carries_the_first_word_to_the_questions_end():
    def reach(is_lengthened):
        torch.manual_seed(0)
        encoder = QuestionEncoder(WordEmbedding(4, 8, 0), 16)
        if is_lengthened:
            encoder.lengthen_memory()
        words = torch.randn(1, 20, 8, requires_grad=True)
        encoder.lstm.rightward(words)[0][0, -1].sum().backward()
        return words.grad[0, 0].norm() / words.grad[0, -1].norm()

    assert reach(False) < 0.01 and reach(True) > 0.1


def test_episodes_have_no_curriculum(tmp_path):
    with pytest.raises(AcmnError, match=r"train\.curriculum cannot act"):
        check_settings(resolve("few-shot", {"data.path": str(tmp_path), "train.curriculum": 0.5}))
