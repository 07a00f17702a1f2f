"""Run folders that released versions wrote. Each had a copy of the bundled parser, which is put back here."""

import json
import shutil
from pathlib import Path

import pytest

import acmn
from parsers.stanza_parser import BUNDLED_FOLDER
from tests.support import result_of, train

FIXTURES = Path(__file__).with_name("fixtures")


def restored(name, folder):
    run = shutil.copytree(FIXTURES / name, folder / "run")
    shutil.copytree(BUNDLED_FOLDER, run / "parser")
    return run, json.loads((run / "recorded-answer.json").read_text())


def test_a_run_of_format_version_1_answers_and_resumes_as_it_did(tmp_path):
    run, recorded = restored("run-v1", tmp_path)
    answer = acmn.load(run).ask(run / "sample.png", recorded["question"])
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
