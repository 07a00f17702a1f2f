import json

import numpy as np
import pytest
import torch
from torch.nn import functional as F

import acmn
from acmn.data.formats.clevr.expressions import Scene
from acmn.data.splits import DataSplits
from acmn.heads.referring.listener import LogisticListener
from acmn.heads.referring.speaker import lengths_of
from acmn.model.batch import Targets
from acmn.registry import SPEAKERS
from tests.support import make_scene, result_of, train

SCENE = make_scene(("red", "cube", -2), ("blue", "sphere", 0), ("green", "cube", 2))


@pytest.fixture
def speaking(run_of):
    predictor = acmn.load(run_of("speak"))
    batch = predictor.prepare(DataSplits(predictor.config).test).batch(np.arange(12))
    return predictor.model, batch, batch.texts.tokens[batch.texts.of_example]


def test_ask_returns_the_region_that_the_root_attends_to(run_of):
    answer = acmn.load(run_of("refer")).ask(SCENE, "the blue thing")
    assert answer.region == {
        "index": 1,
        "size": "large",
        "color": "blue",
        "material": "rubber",
        "shape": "sphere",
    }
    assert answer.attention[answer.layout.root].max() == pytest.approx(answer.confidence)
    boxed = acmn.load(run_of("refcoco")).ask(run_of("refcoco") / "sample.json", "the left box")
    assert boxed.region["box"] == [2, 8, 10, 12]


def test_the_logistic_loss_judges_each_region_alone():
    targets = Targets(torch.tensor([[1]]), torch.ones(1, 1))
    loss = LogisticListener(0).choice_loss(torch.tensor([[0, np.log(3), -1e4]]), targets)
    assert loss.item() == pytest.approx(np.log(2) + np.log(4 / 3))


def test_the_listener_hears_one_hot_soft_words_as_it_reads_the_text(speaking):
    model, batch, tokens = speaking
    words = F.one_hot(tokens, model.speaker.embedding.num_embeddings).float()
    heard = model.listener_log_probs(batch, batch.image_of_example, tokens, words)
    torch.testing.assert_close(heard, model(batch).scores.log_softmax(-1), atol=1e-3, rtol=1e-4)


def test_sampling_follows_the_teacher_forced_model_and_keeps_a_prefix(speaking):
    model, batch, tokens = speaking
    subject = model.speaker.context(batch.images, batch.image_of_example, batch.answers)
    said = model.speaker.generate(subject, greedy=True)
    inside = torch.arange(said.shape[1]) < lengths_of(said)[:, None]
    assert (model.speaker(subject, said)[:, :-1].argmax(-1) == said)[inside].all()
    assert torch.equal(model.speaker.generate(subject, tokens[:, :3])[:, :3], tokens[:, :3])


@pytest.mark.parametrize("name", SPEAKERS)
def test_each_way_trains_the_speaker_and_only_proxies_depend_on_the_listener(speaking, name):
    model, batch, _ = speaking
    model.__class__, losses = SPEAKERS[name], []
    for _ in range(2):
        torch.manual_seed(1)
        losses.append(sum(model.loss(batch, 0.99) for _ in range(4)))
        model.trunk.attention.control.weight.data *= -1
    assert (losses[0] != losses[1]) == (name in ("compound", "scheduled", "smixec"))
    losses[1].backward()
    assert model.speaker.lstm.weight_ih_l0.grad.any() and all(
        w.grad is None for w in model.trunk.parameters()
    )


def test_mmi_adds_the_odds_of_the_other_region(speaking):
    model, batch, tokens = speaking
    images = batch.images.clone()
    images[:, 2:] = 0
    batch = batch._replace(
        images=images, targets=batch.targets._replace(ids=torch.zeros_like(batch.targets.ids))
    )
    own, other = (
        model.speaker.log_likelihood(
            model.speaker.context(images, batch.image_of_example, batch.answers + n), tokens
        ).sum(1)
        for n in (0, 1)
    )
    model.__class__ = SPEAKERS["mmi"]
    torch.testing.assert_close(model.loss(batch, 0.9), (-own - (own - own.logaddexp(other))).mean())


def test_describe_names_the_object_and_the_listener_is_left_as_it_was(run_of, command, refusal, tmp_path):
    (tmp_path / "scene.json").write_text(json.dumps(SCENE))
    for region in range(3):
        assert (
            Scene(SCENE).picks_out(command("describe", run_of("speak"), tmp_path / "scene.json", region))
            == region
        )
    assert "no region 3" in refusal("describe", run_of("speak"), tmp_path / "scene.json", 3)
    assert "no speaker" in refusal("describe", run_of("refer"), tmp_path / "scene.json", 0)
    before, after = (
        acmn.load(run_of(name)).ask(SCENE, "the cube left of the ball") for name in ("refer", "speak")
    )
    assert before.probabilities == after.probabilities
    metrics = result_of(run_of("speak"))["metrics"]
    assert metrics["accuracy/reranked"] >= metrics["accuracy"]


def test_any_box_of_a_photograph_can_be_described(settings_of, command, tmp_path):
    preset, settings = settings_of("refcoco")
    listener = train(tmp_path / "listener", preset, settings | {"text.layout": "sequence"})
    run = train(
        tmp_path / "speaker",
        "speak",
        {
            "data.path": settings["data.path"],
            "train.init": listener,
            "train.epochs": 30,
            "train.batch_size": 8,
        },
    )
    for side, box in (("left", "2,9,10,11"), ("right", "21,9,10,11")):
        for picture in ("sample.png", "sample.json"):  # alone, and among the annotated boxes
            assert command("describe", run, run / picture, box, "--no-rerank").strip() == f"the {side} box"


def test_a_few_shot_run_is_taught_new_classes(run_of, settings_of, command, tmp_path):
    classes = settings_of("few-shot")[1]["data.path"]
    for name, label in (("cat", 0), ("dog", 1), ("eel", 2)):
        (tmp_path / "lessons" / name).mkdir(parents=True)
        for number in range(1 + label):
            (tmp_path / "lessons" / name / f"{number}.png").symlink_to(
                classes / f"class {label}" / f"{number}.png"
            )
    command("teach", run_of("few-shot"), tmp_path / "lessons", "--out", tmp_path / "taught")
    predictor = acmn.load(tmp_path / "taught")
    assert [predictor.ask(classes / f"class {label}" / "6.png").answer for label in range(3)] == [
        "cat",
        "dog",
        "eel",
    ]
