import json
from pathlib import Path

import pytest

import acmn
from acmn.config import read_stored, resolve
from acmn.data.example import Example, Split
from acmn.data.splits import DataSplits
from acmn.utils.files import read_json
from experiments import batching, benchmark, lessons, options, priors, scale, sentiment, speakers, versus
from tests.samples import write_vqa
from tests.support import result_of


def test_the_options_page_matches_the_config():
    assert options.PAGE.read_text(encoding="utf-8") == options.page()


def test_the_batching_benchmark_times_both_networks(small_clevr):
    assert min(batching.compare(str(small_clevr), "default")) > 0


def test_the_benchmark_reports_a_runs_own_result(small_clevr, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "disabled")
    monkeypatch.setattr(
        "sys.argv", ["benchmark", str(small_clevr), "--out", str(tmp_path), "--models", "question-only"]
    )
    benchmark.main()
    accuracy = 100 * result_of(tmp_path / "question-only-0")["metrics"]["accuracy"]
    row = (tmp_path / "results.md").read_text().splitlines()[-1]
    assert row.startswith(f"| question-only | 1 | {accuracy:.1f} |") and "not reached" in row
    assert (tmp_path / "curves.png").exists()


def test_the_speakers_are_judged_by_another_listener_and_by_the_scene(small_clevr, tmp_path):
    settings = {"data.path": str(small_clevr), "train.epochs": 2, "wandb.mode": "disabled"}
    assert len(speakers.compare(tmp_path, settings, [0]).splitlines()) == 2 + 5
    judge, guide = (read_stored(tmp_path / name) for name in ("judge", "guide"))
    assert judge.train.seed != guide.train.seed and judge.text.layout != guide.text.layout
    assert read_json(tmp_path / "mmi-0" / "judged.json")["scene"] < 0.5  # Two steps teach it no words.


def test_an_answer_that_was_held_out_is_never_given_before_its_lessons(clevr, tmp_path):
    # The parent has to learn its task: with random cells, whether the lessons hold is a matter of luck.
    settings = {"data.path": str(clevr), "train.epochs": 2, "train.batch_size": 48, "wandb.mode": "disabled"}
    settings["data.paraphrases"] = 0
    before = lessons.compare(tmp_path, settings, ["cube"], [0]).splitlines()[2]
    assert before.split("|")[2].strip() == "0.0"
    assert "cube" in acmn.load(tmp_path / "taught-0").answers


def test_the_remedies_are_tuned_alike_and_their_table_is_made_again_from_the_same_runs(tmp_path):
    base = str(Path(priors.__file__).with_name("sweeps") / "bases/shifted-looks.yaml")
    settings = {"data.train_images": 30, "data.test_images": 10, "train.epochs": 1}
    comparison = priors.Comparison(base, settings, tmp_path, [0, 1])
    table = comparison.table(["lpf"])
    assert {"lpf-seed0", "lpf-1.67-seed0", "lpf-15-seed0"} <= {run.name for run in tmp_path.iterdir()}
    assert read_stored(tmp_path / "none-sigmoid-seed1").head.loss == "sigmoid"
    written = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/best.safetensors")}
    assert comparison.table(["lpf"]) == table
    assert written == {path: path.stat().st_mtime_ns for path in written}


def test_the_readouts_for_posts_are_compared_fold_by_fold(mvsa, models, open_input, tmp_path):
    readers = dict.fromkeys(("text.encoder", "streams.text", "streams.tone"), models["roberta"])
    settings = (
        {"data.path": mvsa, "data.folds": 2, "streams.clip_image": models["siglip"]} | readers | open_input
    )
    settings = {name: str(value) for name, value in settings.items()} | {"wandb.mode": "disabled"}
    additive = sentiment.table(settings, tmp_path).splitlines()[2]
    ours, theirs = (100 * result_of(tmp_path / name)["metrics"]["accuracy"] for name in sentiment.READOUTS)
    assert f"| {ours:.1f} ±" in additive and f"| {ours - theirs:+.1f} (" in additive


def test_a_gain_is_paired_by_seed_and_an_inverted_prior_is_flagged():
    def row(*scores):
        return priors.Row("a", 1, [{"accuracy": out, "in_domain/accuracy": own} for out, own in scores])

    plain = row((0.2, 0.9), (0.5, 0.9), (0.8, 0.9))
    steady = priors.line_of(row((0.29, 0.9), (0.6, 0.9), (0.91, 0.9)), plain, [])
    assert (steady[0], steady[3]) == ("`a`", "+10.0 (7.5 to 12.5)")
    assert "inverts" in priors.line_of(row((0.9, 0.1), (0.8, 0.1), (0.9, 0.2)), plain, [])[0]


def test_under_even_priors_a_rare_answer_weighs_as_much_as_a_common_one():
    examples = [Example("", 0, "", answer, ("type",)) for answer in ("a", "a", "a", "b")]
    assert priors.under_even_priors(Split("", "", examples, [None]), [1, 1, 1, 0]) == pytest.approx(0.5)


def test_data_is_repeated_to_any_size_with_images_of_its_own(small_clevr, tmp_path):
    for write, source in ((scale.write_clevr, small_clevr), (scale.write_vqa, tmp_path / "vqa")):
        write_vqa(tmp_path / "vqa", {"train2014": range(5)})
        preset = write(source, 200, out := tmp_path / write.__name__)
        whole = DataSplits(resolve(preset, {"data.path": str(out)})).whole
        assert len(whole.examples) == 200 and len({file.resolve(strict=True) for file in whole.pictures}) > 24
        assert len({example.text for example in whole.examples}) >= 16


def test_a_commit_is_timed_on_its_own_code(tmp_path):
    if not (versus.PROJECT / ".git").exists():
        pytest.skip("needs the project's history")
    source = versus.check_out("HEAD", tmp_path / "source")
    result = {"metrics": {"accuracy": 0.25}, "train_seconds": 7}
    (source / "acmn" / "__init__.py").write_text("")
    (source / "acmn" / "__main__.py").write_text(
        "import os, sys, pathlib\nassert not os.listdir(os.environ['ACMN_CACHE'])\n"
        f"pathlib.Path(sys.argv[-1], 'result.json').write_text({json.dumps(result)!r})"
    )
    measured = versus.measure(source, tmp_path, [])
    assert (measured["accuracy"], measured["Training"]) == (25, 7)
