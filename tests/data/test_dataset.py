from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acmn import AcmnError
from tests.support import dataset_of, random_tree

TREE = random_tree(Random(0), 3)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=40), st.integers(1, 12), st.integers(0, 99))
def test_an_epoch_holds_each_example_once_with_an_images_questions_together(pictures, batch_size, seed):
    dataset = dataset_of([TREE], [0] * len(pictures), pictures, np.zeros((6, 2, 4), np.float32))
    plan = dataset.plan(batch_size, np.random.default_rng(seed))
    order = np.concatenate(plan)
    assert sorted(order) == list(range(len(pictures))) and max(map(len, plan)) <= batch_size
    assert np.count_nonzero(np.diff(np.array(pictures)[order])) == len(set(pictures)) - 1


def test_an_infinite_feature_is_named_before_it_reaches_the_model():
    images = np.zeros((3, 2, 4), np.float16)
    images[2, 1, 3] = np.inf
    with pytest.raises(AcmnError, match=r"made-up, row 1: .* infinite"):
        dataset_of([TREE], [0, 0, 0], [0, 2, 1], images).batch(np.arange(3))


@given(st.integers(1, 8), st.integers(0, 99))
def test_an_images_questions_can_be_spread_in_groups(size, seed):
    pictures = np.repeat(np.arange(50), 4 * size)
    dataset = dataset_of([TREE], [0] * len(pictures), pictures, np.zeros((50, 2, 4), np.float32))
    dataset.kept_together = size
    order = np.concatenate(dataset.plan(7, np.random.default_rng(seed)))
    groups = pictures[order].reshape(-1, size)
    assert sorted(order) == list(range(len(pictures))) and (groups == groups[:, :1]).all()
    assert np.count_nonzero(np.diff(groups[:, 0])) > 150
