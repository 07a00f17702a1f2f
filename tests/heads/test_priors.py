"""Each loss against its formula, worked out in numpy from the logits z, the branch's b and the prior."""

import numpy as np
import pytest
import torch

from acmn.heads import cross_entropy as soft_cross_entropy
from acmn.heads.priors import REMEDIES
from acmn.heads.priors.rmfe import fisher_information
from acmn.model.batch import Targets
from tests.heads.remedies import PRIOR, TRUTH, cross_entropy, entropy, gradient, make, of_truth, softmax


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def standardised(b):
    return (b - b.mean(1, keepdims=True)) / np.sqrt(b.var(1, keepdims=True) + 1e-5)


def reweighted(z, b):
    weights = 1 / np.maximum(PRIOR, 0.01)
    return cross_entropy(z, of_truth(weights) / (PRIOR * weights).sum(1))


def semantic(z, b):
    embedding = np.sqrt(PRIOR[[4, 0]].T / PRIOR[[4, 0]].T.sum(1, keepdims=True))
    predicted = softmax(z) @ embedding
    cosines = (predicted * embedding[TRUTH]).sum(1) / np.linalg.norm(predicted, axis=1)
    return cross_entropy(z) + 10 * np.mean(1 - cosines)


FORMULAS = {
    "grl": lambda z, b: cross_entropy(z) + cross_entropy(b),
    "advreg": lambda z, b: cross_entropy(z) + cross_entropy(b) - 0.1 * (entropy(b) - entropy(z)),
    "rubi": lambda z, b: cross_entropy(z * sigmoid(b)) + cross_entropy(b),
    "rubi-log": lambda z, b: cross_entropy(z + np.log(sigmoid(b))) + cross_entropy(b),
    "rubi-standardised": lambda z, b: cross_entropy(z * sigmoid(standardised(b))) + cross_entropy(b),
    "product-of-experts": lambda z, b: cross_entropy(np.log(softmax(z)) + np.log(PRIOR)),
    "focal": lambda z, b: cross_entropy(z, 1 - of_truth(PRIOR)),
    "lpf": lambda z, b: cross_entropy(z, 1 - of_truth(softmax(b))) + cross_entropy(b),
    "gge": lambda z, b: (
        cross_entropy(b, 1 - of_truth(PRIOR)) + cross_entropy(z, 1 - of_truth(softmax(b + np.log(PRIOR))))
    ),
    "reweight": reweighted,
    "semantic": semantic,
    "zero-target": lambda z, b: cross_entropy(z) - np.log(1 - softmax(z)[0]).sum() / 5,
}


def logits_of(model, batch):
    output = model(batch)
    blind = model.question_only_logits(output).detach().numpy() if hasattr(model, "branch") else None
    return output.scores.detach().numpy(), blind


def test_soft_targets_weigh_each_answer_by_its_credit():
    targets = Targets(torch.tensor([[2, 0, 0]]), torch.tensor([[1, 0.3, 0]]))
    loss = soft_cross_entropy(torch.tensor([[0.5, 0.25, 0.25]]).log(), targets)
    assert loss.item() == pytest.approx(np.log(4) + 0.3 * np.log(2))


@pytest.mark.parametrize("remedy", FORMULAS)
def test_a_loss_is_its_formula(remedy):
    model, batch = make(remedy)
    assert model.loss(batch, 0.9).item() == pytest.approx(
        FORMULAS[remedy](*logits_of(model, batch)), abs=1e-4
    )


@pytest.mark.parametrize(("remedy", "weight"), [("learned-mixin", 0), ("learned-mixin-h", 0.36)])
def test_the_learned_mixin_is_its_formula(remedy, weight):
    model, batch = make(remedy)
    trust = np.log1p(np.exp(model.trust(model(batch).reading.summary).detach().numpy()))
    expected = cross_entropy(logits_of(model, batch)[0] + trust * np.log(PRIOR)) + weight * entropy(
        trust * np.log(PRIOR)
    )
    assert model.loss(batch, 0.9).item() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("remedy", "progress", "penalty"),
    [("randimg", 0, lambda p: p), ("ssl", 0.1, lambda p: 0), ("ssl", 0.9, lambda p: -np.log(1 - p))],
)
def test_the_answer_is_penalised_on_another_image(remedy, progress, penalty):
    model, batch = make(remedy)
    own, swapped = (
        logits_of(model, batch._replace(images=batch.images.roll(shift, 0)))[0] for shift in (0, 1)
    )
    expected = cross_entropy(own) + np.mean(penalty(of_truth(softmax(swapped))))
    assert model.loss(batch, progress).item() == pytest.approx(expected, abs=1e-4)


def test_rmfe_charges_its_whole_penalty_for_a_modality_that_is_ignored():
    gradients = torch.tensor([[3.0, 4], [0, 2]])
    assert fisher_information(torch.tensor([5.0, 2]), gradients).item() == pytest.approx((25 / 5 + 4 / 2) / 2)
    penalties = []
    for variant in ("question-only", "default"):
        model, batch = make("rmfe", **{"model.variant": variant, "head.strength": 1e-12})
        penalties.append((model.loss(batch, 0) - model.head.loss(model(batch), batch, 0)).item())
    assert penalties == pytest.approx([1, 0], abs=0.01)


@pytest.mark.parametrize("remedy", ["rubi", "rubi-log", "rubi-standardised", "lpf", "gge"])
def test_nothing_flows_from_the_branch_into_the_trunk(remedy):
    model, batch = make(remedy)
    output = model(batch)
    cut = output._replace(scores=output.scores.detach())
    assert not gradient(model.remedy(cut, batch, 0.9), model.trunk).any()
    assert gradient(model.remedy(cut, batch, 0.9), model.branch).any()


@pytest.mark.parametrize("remedy", ["lpf", "gge", "advreg"])
def test_the_branch_learns_only_from_its_own_loss(remedy):
    model, batch = make(remedy)
    credits = torch.tensor(1 - of_truth(PRIOR))[:, None] if remedy == "gge" else batch.targets.soft_targets
    own = soft_cross_entropy(
        model.question_only_logits(model(batch)), batch.targets._replace(soft_targets=credits)
    )
    torch.testing.assert_close(gradient(model.loss(batch, 0.9), model.branch), gradient(own, model.branch))


@pytest.mark.parametrize(("progress", "reversal"), [(0.1, 0), (0.35, 0.05), (0.9, 0.1)])
def test_the_adversary_pushes_the_text_encoder_the_other_way_and_never_the_images(progress, reversal):
    model, batch = make("grl")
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
