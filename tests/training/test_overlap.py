"""The overlapped step, against the same rule written as a plain loop."""

import copy
import io
from random import Random

import numpy as np
import pytest
import torch

from acmn.build import Sizes
from acmn.config import resolve
from acmn.training.distributed import Distributed
from acmn.training.overlap import OverlappedStep
from acmn.training.step import TrainStep
from tests.support import WORDS, build_model, dataset_of, random_tree, train

CONFIG = resolve("sort-of-clevr", {"image.input": "backbone", "model.keep": 6, "model.classifier": 16})
LR = 0.01


@pytest.fixture
def model():
    torch.manual_seed(0)
    return build_model(CONFIG, Sizes(len(WORDS) + 2, 3, 5))


@pytest.fixture(scope="module")
def batches():
    trees = [random_tree(Random(seed), 6) for seed in range(20)]
    images = np.random.default_rng(0).normal(size=(10, 3, 3, 5)).astype(np.float32)
    dataset = dataset_of(trees, range(20), [index // 2 for index in range(20)], images)
    return list(map(dataset.batch, dataset.plan(4)))


def take(step, batches, first=0):
    for number, batch in enumerate(batches, first):
        torch.manual_seed(number)
        step(batch, LR)


def overlapped(model):
    return OverlappedStep(model, CONFIG.train, Distributed("cpu"))


def test_each_gradient_is_taken_at_the_foreseen_weights_and_none_is_lost(model, batches):
    twin, probe = copy.deepcopy(model), copy.deepcopy(model)
    update = TrainStep(twin, CONFIG.train, Distributed("cpu"))._update
    history = [torch.nn.utils.parameters_to_vector(twin.parameters()).detach()] * 3
    for number, batch in enumerate(batches):
        # It may not know of the last update.
        torch.nn.utils.vector_to_parameters(history[-3].lerp(history[-2], 2), probe.parameters())
        torch.manual_seed(number)
        probe.zero_grad()
        probe.loss(batch, 0).backward()
        for weight, probed in zip(twin.parameters(), probe.parameters(), strict=True):
            weight.grad = probed.grad
        update(LR)
        history.append(torch.nn.utils.parameters_to_vector(twin.parameters()).detach())

    step = overlapped(model)
    take(step, batches)
    step.catch_up()
    torch.testing.assert_close(list(model.parameters()), list(twin.parameters()), atol=2e-3, rtol=0)


@pytest.mark.parametrize("stop", [1, 3])
def test_saving_changes_nothing_and_resuming_makes_the_update_that_was_owed(stop, model, batches):
    unbroken, saved, resumed = (overlapped(copy.deepcopy(model)) for _ in range(3))
    take(unbroken, batches)
    take(saved, batches[:stop])
    torch.save([saved.model.state_dict(), saved.state_dict()], file := io.BytesIO())
    weights, state = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    resumed.model.load_state_dict(weights)
    resumed.load_state_dict(state)
    for step in (saved, resumed):
        take(step, batches[stop:], stop)
        torch.testing.assert_close(step.model.state_dict(), unbroken.model.state_dict(), atol=0, rtol=0)


def test_a_run_of_one_step_learns_as_it_does_without_overlap(clevr, tmp_path):
    for overlap in (True, False):
        settings = {"data.path": clevr, "train.max_steps": 1, "train.overlap": overlap}
        train(tmp_path / str(overlap), "clevr-scenes", settings)
    assert (tmp_path / "True/best.safetensors").read_bytes() == (
        tmp_path / "False/best.safetensors"
    ).read_bytes()


def test_the_threads_are_given_back_after_an_error(model):
    torch.set_num_threads(4)
    try:
        with pytest.raises(KeyboardInterrupt), overlapped(model).running():
            assert torch.get_num_threads() == 2
            raise KeyboardInterrupt
        assert torch.get_num_threads() == 4
    finally:
        torch.set_num_threads(1)
