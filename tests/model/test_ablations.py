from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from acmn.build import ABLATIONS, Sizes
from acmn.config import resolve
from acmn.model.tree.ablations import heights_of
from parsers import Parse, make_tree
from tests.model.test_network import SMALL, VOCABULARY, grids
from tests.support import build_model, dataset_of, random_tree

IMAGES = grids(1, 3, 3)


def make(variant, ablation):
    torch.manual_seed(0)
    settings = SMALL | {"model.variant": variant, "model.ablation": ablation, "image.input": "backbone"}
    return build_model(resolve("sort-of-clevr", settings), Sizes(VOCABULARY.size, 3, 5)).eval()


def batch_of(*trees):
    return dataset_of(trees, range(len(trees)), [0] * len(trees), IMAGES).batch(np.arange(len(trees)))


def under(relation):
    return batch_of(make_tree(Parse(("cube", "ball"), ("NOUN",) * 2, (-1, 0), ("root", relation))))


@pytest.mark.parametrize(("ablation", "variant"), [(a, v) for a in ABLATIONS for v in ABLATIONS[a].variants])
def test_an_ablation_changes_the_scores_even_with_the_same_weights(ablation, variant):
    whole, ablated = make(variant, "none"), make(variant, ablation)
    ablated.load_state_dict(whole.state_dict(), strict=False)
    for name, weight in ablated.named_parameters():
        weight.data += 0.1 * ("attentions" in name)
    batch = batch_of(*(random_tree(Random(seed), 9) for seed in range(4)))
    assert not torch.allclose(ablated(batch).scores, whole(batch).scores)


@pytest.mark.parametrize(
    ("ablation", "masking", "heard"),
    [
        ("none", ["nmod"], ["obj"]),
        ("no-mask", [], ["obj"]),
        ("swapped", ["obj"], ["nmod"]),
        ("merged",) + (["nmod", "obj"],) * 2,
    ],
)
def test_which_children_mask_and_which_are_heard(ablation, masking, heard):
    model, hearings = make("paper", ablation), []
    model.trunk.composition.register_forward_hook(lambda _, inputs, state: hearings.append(inputs[1]))
    for relation in ("nmod", "obj", "conj"):
        assert (model(under(relation)).reading.mask[-1] < 1).any() == (relation in masking)
        assert hearings[-1].any() == (relation in heard)


def test_without_the_residual_a_conjunct_says_nothing():
    for ablation, is_heard in (("none", True), ("no-residual", False)):
        model, states = make("paper", ablation), []
        model.trunk.composition.register_forward_hook(
            lambda _, inputs, state, kept=states: kept.append(state)
        )
        (through,) = torch.autograd.grad(model(under("conj")).scores.sum(), states[0], materialize_grads=True)
        assert through.any() == is_heard


@settings(max_examples=20)
@given(st.integers(0, 999))
def test_a_nodes_weights_go_by_its_height(seed):
    trees = [random_tree(Random(seed + size), size) for size in (3, 9)]
    dataset = dataset_of(trees, [0, 1], [0, 0], IMAGES)
    batch = dataset.batch(np.arange(2))

    def height(tree, node):
        return max(
            (1 + height(tree, child) for child, up in enumerate(tree.parents) if up == node), default=0
        )

    for index, tree in enumerate(trees):
        found = heights_of(batch.forest)[dataset.node_rows(batch, index, index)]
        assert found.tolist() == [height(tree, node) for node in range(len(tree.parents))]
    torch.testing.assert_close(
        make("paper", "per-height")(batch).reading.summary, make("paper", "none")(batch).reading.summary
    )
