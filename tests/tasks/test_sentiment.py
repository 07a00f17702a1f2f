import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import acmn
from acmn import AcmnError
from acmn.data.example import Example, Split
from acmn.heads.sentiment.ridge import Ridge
from acmn.metrics import confusion, f1_scores
from tests.samples import write_csv
from tests.support import result_of, train

LESSONS = ("wonderful", "positive"), ("plain", "neutral")


def test_f1_from_a_small_case():
    split = Split("", "", [Example("", 0, "", label) for label in "aaab"], [])
    assert f1_scores(confusion(split, "aabb")) == pytest.approx(
        {"f1/weighted": 0.6 + 1 / 6, "f1/macro": 0.4 + 1 / 3}
    )


def test_a_cross_validation_reports_the_mean_and_spread_of_its_folds(run_of):
    result, folds = result_of(run_of("se-mlnn")), [result_of(run_of("se-mlnn") / f"fold-{n}") for n in (0, 1)]
    for key in ("accuracy", "f1/weighted", "f1/macro", "baseline/majority", "stream/text/accuracy"):
        values = [fold["metrics"][key] for fold in folds]
        assert (result["metrics"][key], result["spread"][key]) == pytest.approx(
            (np.mean(values), np.std(values, ddof=1))
        )
    assert result["count"] == sum(sum(row.values()) for row in result["confusion"].values()) == 45
    assert result["metrics"]["stream/text/accuracy"] > 0.6 > result["metrics"]["stream/objects/accuracy"]


def test_given_folds_are_followed_and_logged_as_one_wandb_run(settings_of, tmp_path):
    ids = list(range(1, 46))
    (tmp_path / "folds.json").write_text(
        json.dumps([{"train": ids[:30], "val": ids[30:40], "test": ids[n:]} for n in (40, 43)])
    )
    preset, settings = settings_of("se-mlnn")
    settings = settings | {"data.folds": tmp_path / "folds.json", "wandb.mode": "offline", "train.epochs": 1}
    run = train(tmp_path / "run", preset, settings)
    assert [result_of(run / f"fold-{n}")["count"] for n in (0, 1)] == [5, 2]
    (logged,) = run.rglob("offline-run-*")
    assert {path.name.split("_")[0] for path in logged.rglob("*.table.json")} == {"confusion", "streams"}
    with pytest.raises(AcmnError, match=r"train\.epochs 1, not 2"):
        train(run, preset, settings | {"train.epochs": 2})


@pytest.mark.parametrize("readout", ["sentiment", "voting"])
def test_every_node_has_a_sentiment_and_the_word_that_carries_it_shows_it(run_of, readout):
    predictor = acmn.load(run_of(readout))
    for word, label in (("awful", "negative"), ("wonderful", "positive")):
        answer = predictor.ask(run_of(readout) / "sample.png", f"The ab day was #{word}")
        nodes = dict(answer.tree.nodes(data=True))
        assert answer.answer == label and all(
            sum(n["probabilities"].values()) == pytest.approx(1) for n in nodes.values()
        )
        assert [node["sentiment"] for node in nodes.values() if node["word"] == word] == [label]


@pytest.fixture(scope="module")
def open_settings(mvsa, models, open_input):
    readers = dict.fromkeys(("text.encoder", "streams.text", "streams.tone"), models["roberta"])
    return (
        {"data.path": mvsa, "data.folds": None, "streams.clip_image": models["siglip"]} | readers | open_input
    )


@pytest.fixture(scope="module")
def open_run(open_settings, tmp_path_factory):
    return train(tmp_path_factory.mktemp("open-sentiment"), "sentiment", open_settings)


@given(st.integers(0, 99), st.integers(3, 12), st.integers(1, 20))
def test_left_out_errors_are_those_of_fitting_again_without_each_example(seed, count, channels):
    torch.manual_seed(seed)
    features, targets = torch.randn(count, channels).double(), torch.randn(count, 2).double()
    errors = Ridge(features, targets).left_out_errors(1.0)
    penalty = (features - features.mean(0)).square().sum() / channels
    others, their_targets = features[1:] - features[1:].mean(0), targets[1:] - targets[1:].mean(0)
    weights = torch.linalg.solve(others.T @ others + penalty * torch.eye(channels), others.T @ their_targets)
    predicted = (features[0] - features[1:].mean(0)) @ weights + targets[1:].mean(0)
    torch.testing.assert_close(errors[0], targets[0] - predicted)


def test_the_picture_accounts_for_the_whole_verdict(open_run):
    predictor, post = acmn.load(open_run), (open_run / "sample.png", "The ab day was #awful")
    answer = predictor.ask(*post)
    first, second, _ = answer.probabilities.values()
    assert predictor.config.image.input == "open" and list(answer.parts) == ["tree", "clip_image", "prior"]
    assert sum(answer.parts.values()) == pytest.approx(np.log(first / second), abs=1e-4)
    assert answer.lead(answer.layout.root) == pytest.approx(answer.parts["tree"], abs=1e-4)
    assert f"{answer.parts['tree']:+.2f}" in answer._repr_svg_() and answer.to_json()["parts"] == answer.parts

    def log_odds(probabilities):
        return np.log(probabilities["negative"] / probabilities["positive"])

    # Silencing a subtree takes its share away, and moves what the root itself saw a little.
    day = answer.layout.anchors.index(answer.layout.parse.words.index("day"))
    change = log_odds(answer.probabilities) - log_odds(predictor.ask(*post, silence=[day]).probabilities)
    assert change == pytest.approx(log_odds(answer.node_probabilities[day]), abs=0.1) and abs(change) > 0.2


def test_fine_tuning_keeps_what_the_new_posts_do_not_teach(open_run, tmp_path):
    rows = [("", f"The {name} day was #{word}", label) for name in "abcdef" for word, label in LESSONS]
    table = write_csv(tmp_path / "posts.csv", ("image", "text", "label"), rows)
    settings = {"data.path": table, "data.folds": None, "train.init": open_run}
    tuned = acmn.load(train(tmp_path / "run", "sentiment", settings))
    assert tuned.ask(None, "The ab day was #awful").answer == "negative"


@pytest.mark.parametrize("text", ["", "@user http://t.co/a 12", "😀😀", "Good. Bad!\n\n#what @who"])
def test_a_post_may_have_no_words_and_no_image(run_of, command, text):
    assert json.loads(command("ask", run_of("sentiment"), "-", text, "--json"))["answer"] in (
        "positive",
        "neutral",
        "negative",
    )


def test_other_heads_refuse_a_missing_image(pixel_run, refusal):
    assert "needs an image" in refusal("ask", pixel_run, "-", "What?")


def test_ask_reads_an_image_once_for_its_patches_and_its_stream(mvsa, models, tmp_path):
    streams = {"streams.clip_image": models["vit"], "streams.text": None, "streams.tone": None}
    settings = {"data.path": mvsa, "data.folds": None, "text.encoder": None, "image.backbone": models["vit"]}
    settings |= {"image.height": 32, "image.width": 32, "train.max_steps": 1}
    predictor, passes = acmn.load(train(tmp_path, "sentiment", settings | streams)), []
    with predictor.preprocessor.image_input.model.register_forward_hook(lambda *_: passes.append(1)):
        first, second = (predictor.ask(mvsa / "data" / f"{id}.jpg", "A day") for id in (1, 40))
    assert len(passes) == 2 and first.probabilities != second.probabilities
