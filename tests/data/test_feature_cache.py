import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acmn import AcmnError
from acmn.data.io import feature_cache


def item(key):
    return np.full((1 + key % 3, 2), key + 1, np.float16)


def fetch(keys, folder, computed=None):
    def compute(positions):
        if computed is not None:
            computed.extend(keys[position] for position in positions)
        return [item(keys[position]) for position in positions]

    return feature_cache.cached_features(keys, compute, "identity", folder, "items")


def holds(rows, keys):
    return all(np.array_equal(rows[position], item(key)) for position, key in enumerate(keys))


@given(st.lists(st.lists(st.integers(0, 90), min_size=1), min_size=1, max_size=4))
def test_each_item_is_computed_once_whichever_split_asks(tmp_path_factory, requests):
    folder, computed = tmp_path_factory.mktemp("store"), []
    assert all(holds(fetch(keys, folder, computed), keys) for keys in requests)
    assert sorted(computed) == sorted({key for keys in requests for key in keys})


def test_shorter_items_are_padded_with_zeros():
    assert fetch([0, 1], None)[np.array([1, 0])][..., 0].tolist() == [[2, 2], [1, 0]]


def test_extraction_resumes_where_it_was_interrupted(tmp_path, monkeypatch):
    monkeypatch.setattr(feature_cache, "SECONDS_BETWEEN_SAVES", 0)
    keys, computed = list(range(70)), []

    def interrupted(positions):
        if 40 in positions:
            raise KeyboardInterrupt
        return map(item, positions)

    with pytest.raises(KeyboardInterrupt):
        feature_cache.cached_features(keys, interrupted, "identity", tmp_path, "items")
    assert holds(fetch(keys, tmp_path, computed), keys) and computed == list(range(32, 70))


@pytest.mark.parametrize("suffix", ["rows", "index"])
@pytest.mark.parametrize(
    "damage",
    [
        os.remove,
        lambda path: os.truncate(path, path.stat().st_size // 2 + 1),
        lambda path: path.write_bytes(np.random.default_rng(0).bytes(path.stat().st_size)),
        lambda path: path.write_bytes(path.read_bytes().replace(b": 2", b": 1").replace(b"<", b"=")),
    ],
    ids=["missing", "cut off", "overwritten", "a few bytes"],
)
def test_a_damaged_store_is_rebuilt(tmp_path, suffix, damage):
    keys = list(range(70))
    fetch(keys, tmp_path)
    damage(next(tmp_path.glob(f"*.{suffix}")))
    assert holds(fetch(keys, tmp_path), keys) and holds(fetch(keys, tmp_path), keys)


def test_writers_share_a_store(tmp_path):
    requests, computed = [list(range(start, start + 80)) for start in (0, 20, 40)], []
    with ThreadPoolExecutor() as pool:
        assert all(pool.map(lambda keys: holds(fetch(keys, tmp_path, computed), keys), requests))
    assert len(computed) == 120


def test_a_store_too_large_for_the_disk_is_refused_with_its_size(tmp_path):
    enormous = np.broadcast_to(np.zeros(1, np.uint8), (1, 10**15))
    with pytest.raises(AcmnError, match=r"needs 70000000\.0 GB"):
        feature_cache.cached_features(
            range(70), lambda some: [enormous] * len(some), "identity", tmp_path, "items"
        )
