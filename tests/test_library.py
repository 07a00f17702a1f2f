import pytest
import torch

import acmn

QUESTIONS = ["What is left of the cube?", "Is it red?"]


@pytest.fixture(scope="module")
def parsed():
    trees = acmn.parse(QUESTIONS)
    return trees, acmn.Vocabulary.of(trees)


@pytest.mark.parametrize("variant", ["default", "paper"])
def test_examples_may_have_any_number_of_cells_and_gradients_reach_the_features(parsed, variant):
    trees, vocabulary = parsed
    network = acmn.tree_network(vocabulary.size, channels=5, variant=variant, state=7).eval()
    features = [torch.randn(cells, 5, requires_grad=True) for cells in (3, 9)]
    together = network(acmn.collate(trees, features, vocabulary)).summary
    torch.testing.assert_close(
        together[:1], network(acmn.collate(trees[:1], features[:1], vocabulary)).summary
    )
    together.sum().backward()
    assert together.shape == (2, 7) and all(own.grad.any() for own in features)


def test_a_grid_has_the_positions_of_its_cells(parsed):
    trees, vocabulary = parsed
    network = acmn.tree_network(vocabulary.size, channels=5)
    positions = network(acmn.collate(trees, torch.randn(2, 2, 4, 5), vocabulary)).cells.positions
    assert positions[0, [0, 3, 4]].tolist() == [[-0.75, -0.5], [0.75, -0.5], [-0.75, 0.5]]
