"""People's own words: unknown ones, confidence, CLOSURE and CLEVR-Humans."""

import json
import shutil

import numpy as np
import pytest
import torch

import acmn
from acmn.calibration import Calibration
from acmn.data.splits import DataSplits
from tests.support import edit_records, make_scene, result_of, train, write_shifts

SCENE = make_scene(("red", "cube", 2), ("blue", "sphere", -1), ("green", "cylinder", 0))


@pytest.fixture(scope="module")
def predictor(scene_run):
    return acmn.load(scene_run)


@pytest.fixture(scope="module")
def shifts(clevr, tmp_path_factory):
    return write_shifts(clevr, tmp_path_factory.mktemp("shifts"))


def test_a_slip_and_a_synonym_are_read_as_known_words(predictor):
    answer = predictor.ask(SCENE, "What shpae is the crimson object?")
    assert (answer.answer, answer.read_as) == ("cube", {"shpae": "shape", "crimson": "red"})


def test_confidence_falls_on_a_question_unlike_any_that_it_knows(predictor):
    known = predictor.ask(SCENE, "What shape is the red object?")
    strange = predictor.ask(SCENE, "Who will win the election on Tuesday?")
    assert known.confidence > 0.9 and strange.confidence < 0.4
    assert sum(strange.probabilities.values()) == pytest.approx(1)


def test_calibration_brings_an_overconfident_model_down_to_its_accuracy(predictor):
    dataset = predictor.prepare(DataSplits(predictor.config).train)
    right = torch.from_numpy(dataset.target_ids[:, 0])
    is_wrong = torch.from_numpy(np.random.default_rng(0).random(len(right)) < 0.3)
    scores = 20 * torch.eye(len(predictor.answers))[(right + is_wrong) % len(predictor.answers)]
    calibration = Calibration.fit(dataset, dataset, scores)
    calibrated = calibration.probabilities(scores, calibration.novelty(dataset))
    assert calibrated.amax(-1).mean() == pytest.approx(0.7, abs=0.03)
    assert torch.equal(calibrated.argmax(-1), scores.argmax(-1))


def test_closure_is_scored_by_test_on_the_runs_own_scenes(command, scene_run, shifts):
    result = json.loads(command("eval", scene_run, "--data.path", shifts / "closure", "--json"))
    assert result["metrics"].keys() == {"accuracy", "accuracy/or_mat", "accuracy/and_mat_spa"}
    assert result["count"] == result_of(scene_run)["count"]
    assert result["metrics"]["accuracy"] == pytest.approx(result_of(scene_run)["metrics"]["accuracy"])


def test_closure_about_other_scenes_of_the_same_names_is_refused(refusal, scene_run, clevr, shifts, tmp_path):
    def repaint(scenes):
        for item in (item for scene in scenes for item in scene["objects"]):
            item["color"] = "gray"

    other = shutil.copytree(clevr, tmp_path / "other")
    edit_records(other, "scenes", "val", repaint)
    arguments = "eval", scene_run, "--data.path", shifts / "closure", "--data.images", other
    assert "asks about other scenes" in refusal(*arguments)


def test_humans_fine_tunes_and_counts_the_questions_with_no_scene(scene_run, small_clevr, tmp_path):
    path = write_shifts(small_clevr, tmp_path) / "humans"
    settings = {"data.path": path, "train.init": scene_run, "data.generated": 20, "train.lr": 1e-4}
    run = train(tmp_path / "run", "clevr-humans", settings)
    assert result_of(run)["left_out"]["questions with no scene"] == 1
    assert "not" in acmn.load(run).preprocessor.vocabulary
    assert acmn.load(run).ask(SCENE, "What shape is the red object?").answer == "cube"
