import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import data

from acmn.config import resolve
from acmn.data.inputs import int8
from acmn.data.inputs.open_vocabulary.input import OpenInput
from acmn.model.encoders.detections import columns_of
from acmn.model.encoders.geometry import overlap


def open_input_with(settings):
    settings = {name: str(value) for name, value in settings.items()}
    return OpenInput(resolve("table", settings | {"image.precision": "float32"}), torch.device("cpu"))


@given(st.integers(0, 99), st.integers(1, 40), st.booleans())
def test_the_kernel_equals_its_twin_in_floats_and_both_are_near_the_layer(seed, tokens, has_bias):
    torch.manual_seed(seed)
    layer = torch.nn.Linear(96, 24, has_bias)
    # Tokens of very different sizes, as a transformer's are.
    inputs = torch.randn(1, tokens, 96) * 10 ** torch.empty(tokens, 1).uniform_(-1, 2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(int8, "has_onednn", lambda: False)
        twin = int8.Int8Linear(layer)(inputs)
    torch.testing.assert_close(int8.Int8Linear(layer)(inputs), twin, rtol=1e-4, atol=1e-3)
    assert ((twin - layer(inputs)).norm(dim=-1) < 0.03 * layer(inputs).norm(dim=-1)).all()


def test_a_coarser_grid_has_fewer_patches_and_a_cache_of_its_own(open_input):
    photograph = Image.fromarray(data.coffee())
    choices = {}, {"image.grid": 2}, {"image.grid": 99}, {"image.int8": True}
    own, coarse, capped, quantised = (open_input_with(open_input | choice) for choice in choices)
    assert len(coarse.detector.detect(photograph)[0]) == len(coarse.matcher.patches(photograph)) == 4
    assert (capped.cells_of(photograph) == own.cells_of(photograph)).all()
    exact, rounded = own.matcher.patches(photograph), quantised.matcher.patches(photograph)
    assert 0 < (rounded - exact).norm() < 0.1 * exact.norm()
    assert len({own.identity, coarse.identity, quantised.identity}) == 3


def test_the_real_models_still_find_the_cup_when_made_cheap(coffee):
    cheap = open_input_with({"image.grid": 12, "image.int8": True})
    columns, keys = columns_of(torch.from_numpy(cheap.cells_of(coffee)).float())
    cup = torch.from_numpy(cheap.detector.read(["cup"], None)).float()[0]
    found = columns["box"][(keys[:, 0, : len(cup)] @ cup).argmax()]
    assert overlap(found[None], torch.tensor([[170 / 600, 15 / 400, 410 / 600, 310 / 400]])) > 0.5
