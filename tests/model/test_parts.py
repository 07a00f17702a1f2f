import copy
import math

import numpy as np
import pytest
import torch

import acmn
from acmn.data.splits import DataSplits
from acmn.heads.answer.counting import CountingClassifier, overfullness
from acmn.model.batch import ABSENT, Targets
from acmn.model.row_norm import RowNorm
from parsers import Parse, make_tree


def test_an_adjective_in_a_nouns_place_gets_a_node_only_with_nominals():
    parse = Parse(("closest", "to", "red"), ("ADJ", "ADP", "ADJ"), (-1, 2, 0), ("root", "case", "obl"))
    assert make_tree(parse).labels() == ["closest to red"]
    assert make_tree(parse, nominals=True).labels() == ["closest", "to red"]


def test_padding_stays_out_of_a_batch_norms_statistics():
    features = torch.tensor([[[1.0], [3.0], [100.0]]])
    normalised = RowNorm(1).of_cells(features, torch.tensor([[0, 0, ABSENT]]))
    assert normalised.flatten().tolist() == pytest.approx([-1, 1, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("sizes", "progress", "say"),
    [((0, 1, 2), 0.2, 0), ((0, 1, 2), 0.6, 0.01), ((2, 1, 0), 0.6, 0), ((2, 1, 0), 0.95, 1)],
)
def test_the_mlp_gets_a_say_in_numbers_once_the_count_foretells_them_or_late(sizes, progress, say):
    head = CountingClassifier(4, 4, 3, binding=0)
    head.know_answers(["0", "1", "2"])
    head.grant_say(torch.tensor(sizes).float(), Targets(torch.arange(3)[:, None], torch.ones(3, 1)), progress)
    assert head.say.item() == pytest.approx(say)


def test_a_set_that_takes_in_every_cell_is_pushed_back_and_a_smaller_one_is_left_alone():
    scores = torch.tensor([[9.0] * 6, [9.0] * 4 + [-9.0] * 2], requires_grad=True)
    log_presence = torch.full((2, 6), 0.4).log()
    penalties = overfullness(torch.nn.functional.logsigmoid(scores) + log_presence, log_presence)
    assert penalties.tolist() == pytest.approx([9 + math.log(0.25), 0], abs=0.01)
    penalties.sum().backward()
    # The count's own gradient would be a ten-thousandth here.
    assert scores.grad.sum(1).tolist() == pytest.approx([1, 0], abs=0.01)


def test_scores_that_are_no_set_give_a_finite_gradient():
    logits = torch.tensor([[200.0, 0.0]], requires_grad=True)
    (0 * overfullness(logits, torch.zeros(1, 2))).sum().backward()
    assert logits.grad.isfinite().all()


@pytest.mark.parametrize(("progress", "pays"), [(0.3, True), (0.5, False)])
def test_early_training_from_pixels_pays_for_a_full_set(pixel_run, monkeypatch, progress, pays):
    predictor = acmn.load(pixel_run)
    counts = DataSplits(predictor.config).train.where(lambda example: example.answer.isdecimal())
    batch = predictor.prepare(counts).batch(np.arange(2))
    losses = []
    for limit in (-9.0, -99.0):  # Any set is over both, and further over the second.
        monkeypatch.setattr("acmn.heads.answer.counting.MAX_FULLNESS", limit)
        losses.append(copy.deepcopy(predictor.model).loss(batch, progress).item())
    assert losses[1] - losses[0] == pytest.approx(math.log(10) * pays, abs=1e-3)
