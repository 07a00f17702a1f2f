"""An option that cannot act is refused, since an ablation of nothing looks like a finding."""

import pytest

from acmn import AcmnError
from tests.support import TINY, options, result_of, train

SHORT = TINY | {"train.max_steps": 1}


@pytest.mark.parametrize(
    ("idle", "others"),
    [
        ({"streams.text": "lab/none"}, {}),
        ({"model.keep": 5}, {"model.variant": "paper"}),
        ({"model.keep_by": "presence"}, {"model.keep": None}),
        ({"model.presence": True}, {}),
        ({"model.depth": 2}, {}),
        ({"model.state": 8}, {"model.variant": "film"}),
        ({"model.blocks": 2}, {"image.input": "labels"}),
        ({"model.attention": "adversarial"}, {"model.variant": "mac"}),
        ({"model.attention": "adversarial"}, {"model.ablation": "no-count"}),
        ({"model.ablation": "no-presence"}, {"image.input": "labels"}),
        ({"text.layout": "chain"}, {"model.variant": "mac"}),
        ({"train.binding": 1}, {"model.variant": "mac"}),
        ({"head.strength": 5}, {}),
        ({"head.importance": "none.jsonl"}, {"head.remedy": "hint-random"}),
        ({"head.listener": "logistic"}, {}),
        ({"head.textblob": True}, {}),
        ({"episodes.shots": 5}, {}),
        ({"image.backbone": "./none"}, {}),
        ({"image.regions": "none.tsv"}, {}),
        ({"image.precision": "float32"}, {}),
        ({"image.height": 32}, {"image.input": "labels"}),
        ({"data.images": "."}, {}),
        ({"data.leak": 0.5}, {}),
        ({"data.without_answers": "triangle"}, {}),
    ],
)
def test_it_is_refused_by_name_before_anything_is_stored(idle, others, refusal, tmp_path):
    error = refusal("train", "--out", tmp_path, *options(SHORT | idle | others))
    assert next(iter(idle)) in error and "cannot act" in error and not list(tmp_path.glob("[!.]*"))


def test_a_file_is_held_to_the_same_rule(refusal, tmp_path):
    (tmp_path / "mine.yaml").write_text("model: {variant: paper, keep: 5}")
    assert "model.keep" in refusal(
        "train", tmp_path / "mine.yaml", "--out", tmp_path / "run", *options(SHORT)
    )


def test_a_cap_an_interval_and_a_presets_own_value_are_not_refused(tmp_path):
    caps = {"train.max_steps": 10**6, "train.validate_every": 10**6, "data.answers": 500, "train.epochs": 1}
    assert result_of(
        train(tmp_path, "sort-of-clevr", TINY | caps | {"model.variant": "paper", "model.keep": 20})
    )


def test_a_runs_own_config_trains_again_though_it_lists_every_option(noise_run, tmp_path):
    config = str(noise_run / "config.yaml")
    assert result_of(train(tmp_path / "again", config, {"train.max_steps": 1}))["count"] == 18
    with pytest.raises(AcmnError, match=r"image\.stage .* cannot act"):
        train(tmp_path / "other", config, {"image.stage": 2})


def test_a_readout_with_no_tree_takes_no_ablation(mvsa, models, tmp_path):
    streams = {
        "streams.clip_image": None,
        "streams.tone": None,
        "streams.text": models["roberta"],
        "text.encoder": None,
    }
    settings = streams | {
        "data.path": mvsa,
        "data.folds": 2,
        "image.input": "pixels",
        "head.readout": "se-mlnn",
    }
    with pytest.raises(AcmnError, match=r"model\.ablation .* cannot act"):
        train(tmp_path, "sentiment", settings | {"model.ablation": "no-mask"})
    assert result_of(train(tmp_path, "sentiment", settings | {"train.max_steps": 1}))["folds"] == 2
