import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from acmn.model.batch import Cells
from acmn.model.encoders.merging import Merging, peaks_first

LOOKS = 3 * torch.randn(2, 16, generator=torch.Generator().manual_seed(0))


def merged(looks, places, presence):
    torch.manual_seed(0)
    origin = torch.arange(len(looks))[None]
    positions = torch.tensor([[[x, 0.0] for x in places]])
    return Merging(16)(Cells(LOOKS[looks][None], positions, torch.tensor([presence]).log(), origin, (16, 24)))


@given(st.lists(st.floats(0.4, 1), min_size=2, max_size=6))
def test_an_object_counts_once_however_many_cells_show_it(presence):
    cells = merged([0] * len(presence), [0.2] * len(presence), presence)
    assert cells.log_presence.exp().sum().item() == pytest.approx(1, abs=0.06)


def test_alike_objects_that_are_apart_count_twice_and_a_faint_cell_not_at_all():
    cells = merged([0, 0, 1], [-0.5, 0.5, 0], [0.9, 0.9, 0.05])
    assert cells.log_presence.exp()[0].tolist() == pytest.approx([1, 1, 0], abs=0.04)


def test_an_objects_cells_share_its_centre():
    cells = merged([0, 0], [0, 1 / 12], [0.75, 0.25])
    assert cells.positions[0, :, 0].tolist() == pytest.approx([1 / 48] * 2, abs=1e-3)


def test_a_small_objects_peak_outranks_a_large_objects_flank():
    logits = torch.tensor([[3.0, 5, 3, -4, -4, 2, -4]])
    assert peaks_first(logits, (1, 7)).topk(2).indices.tolist() == [[1, 5]]
