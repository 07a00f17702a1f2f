import pytest
import torch

from acmn.options import TrainOptions
from acmn.training.distributed import Distributed
from acmn.training.optimizers import build_optimizers, lr_schedule, orthogonalise
from acmn.training.step import TrainStep


@pytest.mark.parametrize("shape", [(16, 64), (64, 16)])
def test_orthogonalising_keeps_the_directions_and_evens_their_lengths(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * torch.linspace(0.1, 1, shape[1])
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    lengths = left.T @ orthogonalise(matrix) @ right.T
    torch.testing.assert_close(lengths, lengths.diag().diag(), atol=1e-3, rtol=0)
    assert lengths.diag().min() > 0.6 and lengths.diag().max() < 1.25


@pytest.mark.parametrize("steps", [1, 2, 1000])
def test_every_step_of_a_schedule_learns(steps):
    factors = [lr_schedule(step, steps, 0.03) for step in range(steps)]
    assert min(factors) > 0 and max(factors) == 1


def test_a_model_too_thin_for_muon_trains_all_the_same():
    (optimizer,) = build_optimizers(torch.nn.Linear(4, 4), TrainOptions())
    assert sum(len(group["params"]) for group in optimizer.param_groups) == 2


@pytest.mark.parametrize("optimizer", ["muon", "adamw"])
def test_the_vector_rate_moves_a_bias_and_no_matrix(optimizer):
    moves = []
    for rate in (1, 3):
        layer = torch.nn.Linear(8, 8)
        for weight in layer.parameters():
            weight.data.zero_()
            weight.grad = torch.ones_like(weight)
        TrainStep(layer, TrainOptions(optimizer=optimizer, vector_rate=rate), Distributed("cpu"))._update(0.1)
        moves.append((layer.weight.data, layer.bias.data / rate))
    torch.testing.assert_close(*moves)
