from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from acmn.build import TRUNKS, Sizes
from acmn.config import resolve
from acmn.data.vocabulary import Vocabulary
from acmn.training import train as training
from acmn.training.distributed import Distributed
from acmn.training.step import TrainStep
from tests.recursive import recursive_scores
from tests.support import WORDS, build_model, dataset_of, random_tree, result_of, tree_with

SMALL = {"model.blocks": 1} | {
    f"model.{width}": 12 for width in ("embedding", "lstm", "cell", "fusion", "state", "classifier")
}
VOCABULARY = Vocabulary(WORDS)


def make(variant, input, images, seed=0, maps="causal"):
    torch.manual_seed(seed)
    config = resolve(
        "sort-of-clevr",
        SMALL | {"model.variant": variant, "image.input": input, "model.keep": 10, "model.maps": maps},
    )
    return build_model(config, Sizes(VOCABULARY.size, 3, images.shape[-1]))


def regions(count, most, seed=0):
    random = np.random.default_rng(seed)
    images = random.normal(size=(count, most, 9)).astype(np.float32)
    images[..., 0] = np.arange(most) < random.integers(1, most + 1, (count, 1))
    return images


def grids(count, rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(count, rows, columns, 5)).astype(np.float32)


@pytest.mark.parametrize("input", ["scenes", "backbone"])
@pytest.mark.parametrize(("variant", "maps"), [("default", "causal"), ("default", "free"), ("paper", "free")])
@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), sizes=st.lists(st.integers(1, 12), min_size=1, max_size=5))
def test_batched_equals_recursive_in_outputs_and_gradients(variant, maps, input, seed, sizes):
    random = Random(seed)
    trees = [random_tree(random, size) for size in sizes]
    images = regions(3, 6, seed) if input == "scenes" else grids(3, 3, 5, seed)
    tree_of, picture_of = random.choices(range(len(trees)), k=6), random.choices(range(3), k=6)
    batch = dataset_of(trees, tree_of, picture_of, images).batch(np.arange(6))
    model = make(variant, input, images, seed, maps).double().eval()
    if maps == "causal":
        model.head.know_answers(["0", "1", "many"])
    with torch.no_grad():
        for weight in model.parameters():  # Weights that start at zero would hide a wrong path.
            weight += 0.1 * torch.randn_like(weight)

    batched = model(batch).scores
    examples = [(trees[t], torch.from_numpy(images[p])) for t, p in zip(tree_of, picture_of, strict=True)]
    recursive = torch.stack([recursive_scores(model, VOCABULARY, tree, image) for tree, image in examples])

    torch.testing.assert_close(batched, recursive)
    direction = torch.randn_like(batched)
    gradients = [
        torch.autograd.grad(scores, list(model.parameters()), direction, materialize_grads=True)
        for scores in (batched, recursive)
    ]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("variant", TRUNKS)
@pytest.mark.parametrize("copies", [1, 300], ids=["one span", "several spans"])
def test_a_short_question_scores_the_same_beside_long_ones(variant, copies):
    random = Random(0)
    trees = [
        random_tree(random, 4),
        random_tree(random, 60),
        *(random_tree(random, 9) for _ in range(copies)),
    ]
    images = regions(2, 7)
    dataset = dataset_of(trees, range(len(trees)), [0] + [1] * (len(trees) - 1), images)
    model = make(variant, "scenes", images).eval()
    alone, beside = (model(dataset.batch(np.arange(size))).scores[0] for size in (1, len(trees)))
    torch.testing.assert_close(alone, beside, atol=1e-5, rtol=0)
    long_alone, together = (model(dataset.batch(np.arange(1, size))).scores[0] for size in (2, len(trees)))
    torch.testing.assert_close(long_alone, together, atol=1e-4, rtol=0)


@pytest.mark.parametrize("variant", TRUNKS)
def test_padding_regions_change_nothing(variant):
    images = regions(1, 5)
    padded = np.concatenate([images, np.zeros((1, 31, 9), np.float32)], 1)
    tree, model = random_tree(Random(1), 8), make(variant, "scenes", images).eval()
    plain, wide = (
        model(dataset_of([tree], [0], [0], i).batch(np.arange(1))).scores for i in (images, padded)
    )
    torch.testing.assert_close(plain, wide)


@pytest.mark.parametrize("variant", ["default", "paper"])
@pytest.mark.parametrize(
    "heads", [[-1], [-1] + [0] * 7, range(-1, 19)], ids=["one node", "7 children", "20 high"]
)
@pytest.mark.parametrize(
    "images", [grids(1, 7, 7), grids(1, 28, 28), regions(1, 36)], ids=["7x7", "28x28", "36"]
)
def test_any_tree_on_any_cells_trains_in_a_batch_of_one(variant, heads, images):
    batch = dataset_of([tree_with(list(heads), Random(0))], [0], [0], images).batch(np.arange(1))
    model = make(variant, "scenes" if images.ndim == 3 else "backbone", images)
    step = TrainStep(model, resolve().train, Distributed("cpu"))
    losses = [step(batch, 1e-3) for _ in range(4)]
    assert losses[-1] < losses[0]
    torch.testing.assert_close(model.eval()(batch).reading.attention.sum(1), torch.ones(len(heads)))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("variant", ["default", "paper"])
@pytest.mark.parametrize("input", ["scenes", "backbone"])
def test_a_cuda_step_equals_the_cpu_and_never_makes_the_host_wait(variant, input):
    images = regions(2, 6) if input == "scenes" else grids(2, 4, 6)
    trees = [random_tree(Random(seed), 9) for seed in range(3)]
    batch = dataset_of(trees, range(3), [0, 1, 1], images).batch(np.arange(3))
    model = make(variant, input, images)
    on_cpu = model.head.loss(model(batch), batch, 0)
    step = TrainStep(model, resolve().train, Distributed("cuda"))
    torch.testing.assert_close(step(batch, 1e-3).cpu(), on_cpu, atol=1e-2, rtol=0)
    torch.cuda.set_sync_debug_mode("error")
    try:
        step(batch, 1e-3)
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize(
    ("variant", "floor", "ceiling"),
    [
        ("paper", 0.7, 1),
        ("relation-network", 0.9, 1),
        ("film", 0.9, 1),
        ("mac", 0.75, 1),
        ("cnn-lstm", 0.45, 1),
        ("question-only", 0.2, 0.45),
    ],
)
def test_every_model_clears_its_floor_on_a_tiny_relational_task(variant, floor, ceiling, clevr, tmp_path):
    settings = {"data.path": clevr, "model.variant": variant, "train.epochs": 18, "train.batch_size": 96}
    # The preset's schedule suits the tree, and at this rate it keeps the baselines on their plateau.
    settings |= {"train.curriculum": 0, "train.vector_rate": 1, "train.warm_up": 0.03, "train.overlap": False}
    widths = {
        f"model.{width}": 32 for width in ("embedding", "lstm", "cell", "fusion", "state", "classifier")
    }
    # As the preset's own, since no variant has all of these parts.
    config = resolve("clevr-scenes", settings | {"train.lr": 0.01, "wandb.mode": "disabled"})
    training.train(config.changed(widths | {"model.depth": 2}), tmp_path)
    assert floor <= result_of(tmp_path)["metrics"]["accuracy"] <= ceiling


def test_kept_by_novelty_an_object_stays_whatever_presence_has_learnt():
    images = np.zeros((1, 6, 6, 5), np.float32)
    images[0, 4, 1] = 3
    encoder = make("default", "backbone", images).trunk.image_encoder.eval()
    torch.nn.init.constant_(encoder.novelty_weight, -5)
    assert 25 in encoder(torch.from_numpy(images)).origin
    encoder.by_novelty = False
    assert 25 not in encoder(torch.from_numpy(images)).origin
