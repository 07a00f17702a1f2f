"""Run folders that released versions wrote. Each had a copy of parser-v1, which is put back here."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import acmn
from acmn.config import resolve
from tests.samples import write_table
from tests.support import result_of, train

FIXTURES = Path(__file__).with_name("fixtures")


def restored(name, folder):
    run = shutil.copytree(FIXTURES / name, folder / "run")
    shutil.copytree(FIXTURES / "parser-v1", run / "parser")
    return run, json.loads((run / "recorded-answer.json").read_text())


@pytest.mark.parametrize("name", ["run-v1", "models-v1/causal", "models-v1/css", "models-v1/film"])
def test_a_run_of_format_version_1_answers_and_resumes_as_it_did(name, tmp_path):
    run, recorded = restored(name, tmp_path)
    sample = json.loads((run / "sample-question.json").read_text())["image"]
    answer = acmn.load(run).ask(run / sample, recorded["question"])
    assert answer.probabilities == pytest.approx(recorded["probabilities"], abs=1e-5)
    stored = result_of(run)
    (run / "result.json").unlink()
    assert result_of(train(run, str(run / "config.yaml"), {}))["metrics"] == stored["metrics"]


@pytest.mark.parametrize("name", ["table", "sentiment", "speak", "few-shot"])
def test_every_head_of_format_version_1_answers_as_it_did(name, tmp_path, monkeypatch):
    monkeypatch.chdir(FIXTURES / "heads-v1")  # where the table's backbone is
    run, recorded = restored(f"heads-v1/{name}", tmp_path)
    sample, predictor = json.loads((run / "sample-question.json").read_text()), acmn.load(run)
    found = predictor.ask(run / sample["image"], sample["question"]).probabilities
    for answer, probability in recorded["probabilities"].items():
        assert found[answer] == pytest.approx(probability, abs=1e-3)
    if name == "speak":
        assert predictor.describe(run / sample["image"], 0, rerank=False) == recorded["description"]


def test_a_run_with_no_record_finds_its_split_again_or_refuses(command, refusal, tmp_path, monkeypatch):
    run, _ = restored("heads-v1/table", tmp_path)
    shutil.copytree(FIXTURES / "heads-v1" / "resnet", tmp_path / "resnet")
    monkeypatch.chdir(tmp_path)
    table = Path(acmn.load(run).config.data.path)
    write_table(table.parent)
    command("eval", run, "--no-faithfulness", "--out", "tested.jsonl")
    tested = {Path(json.loads(line)["image"]).stem for line in Path("tested.jsonl").read_text().splitlines()}
    # Version 0.3.0 held out the first tenth of this order, and tested the next 15%.
    assert tested == set(map(str, np.random.default_rng(0).permutation(30)[3:7]))

    header, *rows = table.read_text().splitlines()
    table.write_text("\n".join([header, *sorted(rows)]))
    assert "does not record which rows it trained on" in refusal("eval", run)
    assert "60 questions" in command("eval", run, "--split", "all", "--no-faithfulness")


def test_a_stored_run_opens_with_an_option_that_could_not_act(tmp_path):
    run, recorded = restored("run-v1", tmp_path)
    manifest = json.loads((run / "run.json").read_text())
    manifest["settings"] |= {"streams.text": "lab/gone", "head.strength": 5}
    (run / "run.json").write_text(
        json.dumps(manifest | {"frozen": "text: text 0123", "widths": {"text": 16}})
    )
    answer = acmn.load(run).ask(run / "sample.png", recorded["question"])
    assert answer.probabilities == pytest.approx(recorded["probabilities"], abs=1e-5)


def test_a_default_folder_has_the_name_that_version_0_3_gave_it():
    assert resolve("clevr-paper", {"data.path": "x"}).folder_name("clevr-paper") == "clevr-paper-435ae0b5"
