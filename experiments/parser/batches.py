"""Batches with little padding or none."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")


def batches_of_one_length(
    items: Iterable[Item], length: Callable[[Item], int], size: int, rng: random.Random
) -> list[list[Item]]:
    """Shuffled batches whose lengths sum to at most `size`. Torch's fused LSTM takes no padding."""
    by_length = defaultdict(list)
    for item in items:
        by_length[length(item)].append(item)
    batches = []
    for common_length, group in by_length.items():
        rng.shuffle(group)
        count = max(1, size // common_length)
        batches += [group[start : start + count] for start in range(0, len(group), count)]
    rng.shuffle(batches)
    return batches


def batches_of_like_length(
    items: Iterable[Item], length: Callable[[Item], int], size: int
) -> list[list[Item]]:
    """Batches from short to long, each of at most `size` once it is padded."""
    batches: list[list[Item]] = []
    for item in sorted(items, key=length):
        if not batches or (len(batches[-1]) + 1) * length(item) > size:
            batches.append([])
        batches[-1].append(item)
    return batches
