import json

import numpy as np
import pytest

import acmn
from acmn import AcmnError
from acmn.data.example import Example, Split
from acmn.metrics import confusion, f1_scores
from tests.support import result_of, train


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


def test_every_node_has_a_sentiment_and_the_word_that_carries_it_shows_it(run_of):
    predictor = acmn.load(run_of("sentiment"))
    for word, label in (("awful", "negative"), ("wonderful", "positive")):
        answer = predictor.ask(run_of("sentiment") / "sample.png", f"The ab day was #{word}")
        nodes = dict(answer.tree.nodes(data=True))
        assert answer.answer == label and all(
            sum(n["probabilities"].values()) == pytest.approx(1) for n in nodes.values()
        )
        assert [node["sentiment"] for node in nodes.values() if node["word"] == word] == [label]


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
