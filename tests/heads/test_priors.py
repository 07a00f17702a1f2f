"""Each loss against its formula, worked out in numpy from the logits z, the branch's b and the prior."""

import numpy as np
import pytest
import torch

from acmn.heads import cross_entropy as soft_cross_entropy
from acmn.heads.priors import REMEDIES
from acmn.heads.priors.rmfe import fisher_information
from acmn.model.batch import Targets
from tests.heads.remedies import (
    PRIOR,
    SMOOTHED,
    TRUTH,
    binary,
    cross_entropy,
    entropy,
    gradient,
    make,
    of_truth,
    sigmoid,
    softmax,
)

Y = np.eye(3)[TRUTH]
ALPHA = sigmoid(-1)
OFFSET = np.log((PRIOR + ALPHA) / (1 - PRIOR + ALPHA))


def standardised(b):
    return (b - b.mean(1, keepdims=True)) / np.sqrt(b.var(1, keepdims=True) + 1e-5)


def reweighted(z, b):
    weights = 1 / np.maximum(SMOOTHED, 0.01)
    return cross_entropy(z, of_truth(weights) / (SMOOTHED * weights).sum(1))


def semantic(z, b):
    embedding = np.sqrt(SMOOTHED[[4, 0]].T / SMOOTHED[[4, 0]].T.sum(1, keepdims=True))
    predicted = softmax(z) @ embedding
    cosines = (predicted * embedding[TRUTH]).sum(1) / np.linalg.norm(predicted, axis=1)
    return cross_entropy(z) + 10 * np.mean(1 - cosines)


FORMULAS = {
    ("none", "auto"): lambda z, b: cross_entropy(z),
    ("none", "sigmoid"): lambda z, b: binary(z),
    ("grl", "auto"): lambda z, b: binary(z) + binary(b),
    ("advreg", "auto"): lambda z, b: cross_entropy(z) + cross_entropy(b) - 0.1 * (entropy(b) - entropy(z)),
    ("rubi", "auto"): lambda z, b: cross_entropy(z * sigmoid(b)) + cross_entropy(b),
    ("rubi-log", "auto"): lambda z, b: cross_entropy(z + np.log(sigmoid(b))) + cross_entropy(b),
    ("rubi-standardised", "auto"): lambda z, b: (
        cross_entropy(z * sigmoid(standardised(b))) + cross_entropy(b)
    ),
    ("product-of-experts", "auto"): lambda z, b: binary(z + OFFSET),
    ("product-of-experts", "softmax"): lambda z, b: cross_entropy(np.log(softmax(z)) + np.log(SMOOTHED)),
    ("focal", "auto"): lambda z, b: cross_entropy(z, (1 - of_truth(PRIOR)) ** 2),
    ("lpf", "auto"): lambda z, b: cross_entropy(z, (1 - of_truth(softmax(b))) ** 5) + cross_entropy(b),
    ("gge", "auto"): lambda z, b: (
        binary(b, 2 * Y * sigmoid(-2 * PRIOR)) + binary(z, 2 * Y * sigmoid(-2 * (PRIOR + sigmoid(b))))
    ),
    ("gge", "softmax"): lambda z, b: (
        cross_entropy(b, 1 - of_truth(PRIOR)) + cross_entropy(z, 1 - of_truth(softmax(b) + PRIOR).clip(max=1))
    ),
    ("reweight", "auto"): reweighted,
    ("semantic", "auto"): semantic,
}


def logits_of(model, batch):
    output = model(batch)
    blind = model.question_only_logits(output).detach().numpy() if hasattr(model, "branch") else None
    return output.scores.detach().numpy(), blind


def test_soft_targets_weigh_each_answer_by_its_credit():
    targets = Targets(torch.tensor([[2, 0, 0]]), torch.tensor([[1, 0.3, 0]]))
    loss = soft_cross_entropy(torch.tensor([[0.5, 0.25, 0.25]]).log(), targets)
    assert loss.item() == pytest.approx(np.log(4) + 0.3 * np.log(2))


@pytest.mark.parametrize(("remedy", "loss"), FORMULAS)
def test_a_loss_is_its_formula(remedy, loss):
    model, batch = make(remedy, **{"head.loss": loss})
    expected = FORMULAS[remedy, loss](*logits_of(model, batch))
    assert model.loss(batch, 0.9).item() == pytest.approx(expected, abs=1e-4)


def trust_of(model, batch):
    return np.log1p(np.exp(model.trust(model(batch).reading.summary).detach().numpy()))


@pytest.mark.parametrize(
    ("remedy", "weight"), [("learned-mixin", 0), ("learned-mixin-h", 0.36), ("css", 0.36)]
)
def test_the_learned_mixin_is_its_formula(remedy, weight):
    model, batch = make(
        remedy, **{"head.css_over": "learned-mixin-h"} | {"head.strength": 0} if remedy == "css" else {}
    )
    bias = trust_of(model, batch) * OFFSET
    expected = binary(logits_of(model, batch)[0] + bias) + weight * binary(bias, sigmoid(bias)) / 3
    loss = model.loss(batch, 0.9)
    assert loss.item() == pytest.approx(expected, abs=1e-4)
    assert torch.autograd.grad(loss, model.smoothing)[0] != 0


def test_css_stands_on_the_product_of_experts():
    model, batch = make("css")
    assert model.loss(batch, 0.1).item() == pytest.approx(
        binary(logits_of(model, batch)[0] + OFFSET), abs=1e-4
    )


def test_the_mixins_weight_is_held_during_the_warm_up():
    model, batch = make("learned-mixin-h")
    expected = binary(logits_of(model, batch)[0] + np.log(2) * OFFSET)
    assert model.loss(batch, 0.4).item() == pytest.approx(expected, abs=1e-4)


def test_under_a_softmax_lmh_has_the_entropy_weight_of_its_authors_softmax():
    model, batch = make("learned-mixin-h", **{"head.loss": "softmax"})
    bias = trust_of(model, batch) * np.log(SMOOTHED)
    expected = cross_entropy(logits_of(model, batch)[0] + bias) + 0.03 * entropy(bias)
    assert model.loss(batch, 0.9).item() == pytest.approx(expected, abs=1e-4)


def test_zero_target_trains_as_usual_and_then_on_its_subset_alone():
    model, batch = make("zero-target")
    z = logits_of(model, batch)[0]
    assert model.loss(batch, 0.9).item() == pytest.approx(binary(z), abs=1e-4)
    (row,) = model.subset
    expected = binary(z[[row]], Y[[row]]) + 2 * binary(z[[row]], 0)
    assert model.loss(batch, 0.99).item() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("remedy", "loss", "progress", "plain", "weight"),
    [
        ("randimg", "auto", 0, cross_entropy, 1),
        ("ssl", "auto", 0.1, binary, 0),
        ("ssl", "auto", 0.9, binary, 3),
        ("ssl", "softmax", 0.9, cross_entropy, 1.2),
    ],
)
def test_the_answer_is_penalised_on_another_image(remedy, loss, progress, plain, weight):
    model, batch = make(remedy, **{"head.loss": loss})
    own, swapped = (
        logits_of(model, batch._replace(images=batch.images.roll(shift, 0)))[0] for shift in (0, 1)
    )
    expected = plain(own) + weight * np.mean(of_truth(softmax(swapped)))
    assert model.loss(batch, progress).item() == pytest.approx(expected, abs=1e-4)


def test_rmfe_charges_its_whole_penalty_for_a_modality_that_is_ignored(monkeypatch):
    monkeypatch.setattr("acmn.heads.priors.rmfe.MIN_INFORMATION", 1e-12)
    gradients = torch.tensor([[3.0, 4], [0, 2]])
    assert fisher_information(torch.tensor([5.0, 2]), gradients).item() == pytest.approx((25 + 4) / (5 + 2))
    penalties = []
    for variant in ("question-only", "default"):
        model, batch = make("rmfe", **{"model.variant": variant, "head.strength": 1e-12})
        penalties.append((model.loss(batch, 0) - model.remedy(model(batch), batch, 0)).item())
    assert penalties == pytest.approx([1, 0], abs=0.01)


@pytest.mark.parametrize("remedy", ["rubi", "rubi-log", "rubi-standardised", "lpf", "gge"])
def test_nothing_flows_from_the_branch_into_the_trunk(remedy):
    model, batch = make(remedy)
    output = model(batch)
    cut = output._replace(scores=output.scores.detach())
    assert not gradient(model.remedy(cut, batch, 0.9), model.trunk).any()
    assert gradient(model.remedy(cut, batch, 0.9), model.branch).any()


@pytest.mark.parametrize("remedy", ["gge", "advreg"])
def test_the_branch_learns_only_from_its_own_loss(remedy):
    model, batch = make(remedy, **{"head.loss": "softmax"})
    credits = (
        torch.tensor(1 - of_truth(PRIOR)).float()[:, None] if remedy == "gge" else batch.targets.soft_targets
    )
    own = soft_cross_entropy(
        model.question_only_logits(model(batch)), batch.targets._replace(soft_targets=credits)
    )
    torch.testing.assert_close(gradient(model.loss(batch, 0.9), model.branch), gradient(own, model.branch))


@pytest.mark.parametrize(("progress", "reversal"), [(0.1, 0), (0.35, 0.05), (0.9, 0.1)])
def test_the_adversary_pushes_the_text_encoder_the_other_way_and_never_the_images(progress, reversal):
    model, batch = make("grl", **{"head.loss": "softmax"})
    output = model(batch)
    loss = model.remedy(output._replace(scores=output.scores.detach()), batch, progress)
    helping = soft_cross_entropy(model.branch(output.reading.question), batch.targets)
    encoder = model.trunk.text_encoder
    torch.testing.assert_close(gradient(loss, encoder), -reversal * gradient(helping, encoder))
    assert not gradient(loss, model.trunk.image_encoder).any()


@pytest.mark.parametrize("remedy", [name for name in REMEDIES if name not in ("sar", "hint", "scr")])
def test_inference_never_uses_what_the_remedy_added(remedy):
    (model, batch), (plain, _) = make(remedy), make("none")
    for name, tensor in (*model.named_parameters(), *model.named_buffers()):
        if not name.startswith(("trunk.", "head.")) and tensor.is_floating_point():
            tensor.data.fill_(torch.nan)
    torch.testing.assert_close(model.eval()(batch).scores, plain.eval()(batch).scores)
