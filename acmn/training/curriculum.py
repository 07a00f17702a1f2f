"""Short questions first. A model that starts on long ones can stay blind for epochs."""

from collections.abc import Sequence

import numpy as np

from acmn.data.dataset import Dataset

# The share of the questions, the shortest, that the first step draws from.
FIRST_SHARE = 0.08


def short_first(
    plan: Sequence[np.ndarray], reached: np.ndarray, train: Dataset, random: np.random.Generator
) -> list[np.ndarray]:
    """`reached` says for each batch how much of the curriculum is behind it. From 1 on, a batch stays."""
    shuffled = np.concatenate(plan)  # An image's questions are together in it, and so they stay.
    lengths = train.corpus.lengths[train.tree_of_example[shuffled]]
    shorter = (lengths + random.random(len(lengths))).argsort().argsort() / len(lengths)
    batches = list(plan)
    for index in np.flatnonzero(reached < 1).tolist():
        pool = shuffled[shorter <= FIRST_SHARE + (1 - FIRST_SHARE) * reached[index]]
        start = random.integers(len(pool))
        batches[index] = pool.take(start + np.arange(min(len(plan[index]), len(pool))), mode="wrap")
    return batches
