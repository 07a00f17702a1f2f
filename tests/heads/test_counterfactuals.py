"""The defining property of each method that changes what the model sees."""

import json

import numpy as np
import pytest
import torch

from acmn import AcmnError
from acmn.config import resolve
from acmn.data.formats.sort_of_clevr import COLOURS
from acmn.data.inputs.description import caption_of
from acmn.data.splits import DataSplits
from acmn.heads import Output
from acmn.heads.priors import REMEDIES
from acmn.heads.priors.critical import Critical, by_gradient, by_tree, without_cells, without_words
from acmn.heads.priors.importance import importance_maps
from acmn.model.batch import Targets
from acmn.model.trunk import expand_examples
from tests.heads.remedies import TRUTH, gradient, make, sigmoid
from tests.support import make_scene

PIXELS = np.random.default_rng(0).integers(0, 255, (5, 32, 32, 3), np.uint8)
EVERY = torch.ones(1, 3, dtype=torch.bool)


def apart(model, batch):
    return expand_examples(batch, model.trunk.sense(batch))


@pytest.mark.parametrize("variant", ["default", "paper", "mac"])
def test_giving_each_example_its_own_senses_changes_no_score(variant):
    model, batch = make("none", **{"model.variant": variant})
    torch.testing.assert_close(model.reason(*apart(model, batch)).scores, model(batch).scores)


@pytest.mark.parametrize("remedy", [name for name in REMEDIES if name not in ("hint", "scr")])
@pytest.mark.parametrize("images", [None, PIXELS], ids=["regions", "pixels"])
@pytest.mark.parametrize(("maps", "loss"), [("free", "softmax"), ("causal", "sigmoid")])
def test_every_remedy_gives_the_trunk_a_finite_gradient(remedy, images, maps, loss):
    model, batch = make(remedy, images, maps, **{"head.loss": loss})
    for seed in range(5 if remedy.startswith(("css", "mutant")) else 1):
        torch.manual_seed(seed)
        step = gradient(model.train().loss(batch, 0.99), model.trunk)
        assert step.isfinite().all() and step.any()


def test_gradients_find_the_cell_and_the_word_that_carry_the_answer():
    model, batch = make("css")
    batch, encoded = apart(model, batch)
    carried = encoded.cells.features[:, 2].sum(1) + encoded.embedded[:, 3].sum(1)
    scores = torch.eye(3)[TRUTH] * carried[:, None]
    critical = by_gradient(Output(scores, None), batch, encoded)
    assert [part.nonzero()[:, 1].tolist() for part in critical] == [[2] * 5, [3] * 5]


def test_the_tree_gives_its_deepest_phrase_and_where_it_looked():
    model, batch = make("css-tree")
    batch, encoded = apart(model, batch)
    output = model.reason(batch, encoded)
    looked = output.reading._replace(attention=torch.eye(4)[[1] * len(batch.forest.word)])
    critical = by_tree(output._replace(reading=looked), batch, encoded)
    assert [part.nonzero()[:, 1].tolist() for part in critical] == [[1] * 5, [3] * 5]


@pytest.mark.parametrize(
    ("answers", "rivals", "suffices"), [(3, 0, True), (3, 1, False), (2274, 4, True), (2274, 5, False)]
)
def test_css_turns_the_label_off_only_when_the_critical_part_alone_ranks_it_high(answers, rivals, suffices):
    model, batch = make("css")
    without = torch.zeros(5, 3, requires_grad=True)
    only = torch.zeros(5, answers + rivals)
    only[range(5), TRUTH] = 1
    only[:, answers:] = 2
    reading = model(batch).reading
    model.reason = lambda batch, encoded: Output({"without": without, "only": only}[encoded], reading)
    model.counterfactual(batch, 0.9, "without", "only").backward()
    is_lowered = without.grad > 0
    assert (is_lowered[range(5), TRUTH] == suffices).all()
    assert is_lowered[torch.eye(3)[TRUTH] == 0].all(), "no other answer is promoted"


def test_what_is_hidden_cannot_reach_the_answer():
    model, batch = make("css")
    batch, encoded = apart(model, batch)
    cell, word = torch.eye(4)[[0] * 5].bool(), torch.eye(5)[[3] * 5].bool()
    scores = model.reason(batch, without_words(without_cells(encoded, cell), word)).scores
    by_cell, by_word = torch.autograd.grad(scores.sum(), (encoded.cells.features, encoded.embedded))
    assert not by_cell[cell].any() and not by_word[word].any() and by_cell[~cell].any()


def test_a_mutation_changes_the_answer_as_it_should():
    model, batch = make("mutant", PIXELS, **{"model.keep": 16})
    batch, encoded = apart(model.eval(), batch)
    critical = Critical(encoded.cells.origin == 0, torch.eye(5)[[3] * 5].bool())
    negated, answers = model.mutate("negate", batch, encoded, critical)
    assert answers.tolist() == [1, 1, 1, 0, 2]
    assert (negated.embedded != encoded.embedded).any(-1).any(-1).tolist() == [True] * 4 + [False]
    for kind in ("mask", "remove", "invert"):
        assert model.mutate(kind, batch, encoded, critical)[1].tolist() == [model.unknown] * 5
    expected = batch.images.clone()
    expected[:, :8, :8] = 255 - expected[:, :8, :8]
    inverted = model.mutate("invert", batch, encoded, critical)[0].cells.features
    torch.testing.assert_close(inverted, model.trunk.image_encoder(expected).features)


def penalty(remedy, felt, importance, felt_by_rival=(0, 0, 0), logits=(30.0, 0, 0)):
    """With answer 0 right, and answers 0 and 1 as sensitive to the cells as given."""
    cells = torch.zeros(1, 3, 1, requires_grad=True)
    z = (cells[0, :, 0] * torch.tensor([felt, felt_by_rival, (0, 0, 0)])).sum(1)[None] + torch.tensor(logits)
    targets = Targets(torch.tensor([[0]]), torch.ones(1, 1))
    return make(f"{remedy}-random")[0].penalty(z, targets, cells, torch.tensor([importance]), EVERY).item()


def test_hint_charges_for_each_pair_that_the_gradient_ranks_unlike_the_map_however_sure_the_model_is():
    assert penalty("hint", (3.0, 2, 1), (1, 0.5, 0)) == 0
    assert penalty("hint", (1.0, 2, 4), (1, 0.5, 0)) == pytest.approx((1 + 3 + 2) / 3)


def test_scr_charges_for_a_stronger_bystander_and_for_a_rival_that_leans_on_the_key_cell():
    assert penalty("scr", (3.0, 2, 1), (1.0, 0, 0)) == 0
    assert penalty("scr", (1.0, 3, 0), (1.0, 0, 0)) == pytest.approx(3 * 2)
    critique = penalty("scr", (9.0, 0, 0), (1.0, 0, 0), (9.5, 0, 0), logits=(0, 1.0, 0))
    assert critique == pytest.approx(1000 * (sigmoid(1) - sigmoid(0)) * 0.5)


@pytest.mark.parametrize("shape", [(6,), (9, 9)])
def test_importance_from_programs_marks_the_object_that_is_named(shape):
    config = resolve("sort-of-clevr", {"data.train_images": 3, "image.input": "labels"})
    split = DataSplits(config).train.where(lambda example: example.group == "left")
    for example, own in zip(split.examples, importance_maps(config, None, split, shape), strict=True):
        named = list(COLOURS).index(example.text.split()[2])
        x, y = split.pictures[example.picture].boxes[named].reshape(2, 2).mean(0)
        assert own.nonzero()[0].tolist() == [named if len(shape) == 1 else int(9 * y) * 9 + int(9 * x)]


def test_importance_from_a_file_goes_by_id(tmp_path):
    path = tmp_path / "maps.jsonl"
    config = resolve("sort-of-clevr", {"data.train_images": 1})
    path.write_text(json.dumps({"id": 2, "importance": [0, 4, 2]}))
    maps = importance_maps(config, str(path), DataSplits(config).train, (4,))
    assert maps[2].tolist() == [0, 1, 0.5, 0] and maps.sum() == 1.5
    with pytest.raises(AcmnError, match="row 1: it needs up to 2 numbers"):
        importance_maps(config, str(path), DataSplits(config).train, (2,))


def test_sar_learns_to_overrule_the_selector(monkeypatch):
    model, batch = make("sar")
    model.head.mlp[-1].bias.data = torch.tensor([0, 0, 50.0])
    optimizer = torch.optim.Adam(
        [w for n, w in model.named_parameters() if not n.startswith(("trunk", "head"))], 0.02
    )
    for _ in range(40):
        optimizer.zero_grad()
        model.loss(batch, 0.9).backward()
        optimizer.step()
    assert model(batch).scores.argmax(-1).tolist() == TRUTH.tolist()
    monkeypatch.setattr("acmn.heads.priors.sar.CANDIDATES", 1)
    assert model(batch).scores.argmax(-1).tolist() == [2] * 5


def test_sars_judge_starts_as_the_selector_and_then_goes_its_own_way():
    model, batch = make("sar")
    for progress, is_copied in ((0.1, True), (0.9, False)):
        next(model.trunk.parameters()).data += 1
        model.loss(batch, progress)
        assert torch.equal(next(model.trunk.parameters()), next(model.judge.parameters())) == is_copied


def test_regat_relates_regions_by_the_question_in_any_order_and_ignores_padding():
    model, batch = make("none", **{"model.regat": True})
    seen, scores = [], model(batch).scores
    shuffled = torch.cat([batch.images[:, [2, 0, 3, 1]], torch.zeros(5, 2, 9)], 1)
    torch.testing.assert_close(model(batch._replace(images=shuffled)).scores, scores, atol=1e-5, rtol=0)
    inner = model.trunk.trunk.reason
    model.trunk.trunk.reason = lambda batch, encoded: seen.append(encoded) or inner(batch, encoded)
    model.trunk.reason(batch, encoded := model.trunk.sense(batch))
    by_cell, by_word = torch.autograd.grad(
        seen[0].cells.features[0, 0].sum(), (encoded.cells.features, encoded.embedded)
    )
    assert by_cell[0].any(-1).all() and by_word.any() and not by_cell[1:].any()


def test_a_description_says_what_stands_where():
    scene = make_scene(("red", "cube", -3), ("blue", "sphere", 3))
    assert caption_of(scene).text == "large red rubber cube x1 y6. large blue rubber sphere x8 y5."
