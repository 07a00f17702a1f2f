import numpy as np
import pytest

from acmn.config import resolve
from acmn.data.prior_shift import prior_answers
from acmn.data.splits import DataSplits


@pytest.fixture(scope="module")
def splits():
    settings = {"data.format": "shifted-looks", "data.train_images": 1500, "image.input": "labels"}
    return DataSplits(resolve("sort-of-clevr", settings))


def accuracy(split, answers):
    return np.mean([example.credit(answer) for example, answer in zip(split.examples, answers, strict=True)])


def test_the_prior_serves_in_domain_and_neither_it_nor_its_inverse_on_the_test(splits):
    assert accuracy(splits.in_domain, prior_answers(splits.train, splits.in_domain, inverted=False)) > 0.6
    for inverted in (False, True):
        assert accuracy(splits.test, prior_answers(splits.train, splits.test, inverted)) < 0.15


def test_the_box_that_a_question_names_holds_its_answer_as_often_on_both_sides(splits):
    for split in (splits.train, splits.test):
        groundings = splits.groundings(split)
        holds = []
        for example in split.examples:
            words = example.text.rstrip("?").split()
            ((word, box),) = groundings[example.row].referents(words).items()
            label = split.pictures[example.picture].labels[box].split()
            assert label[-1] == words[word]
            holds.append(example.answer in label)
        assert np.mean(holds) == pytest.approx(0.8 + 0.2 / 10, abs=0.02)
