import json
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import acmn
from acmn import AcmnError
from acmn.config import resolve
from acmn.data.splits import DataSplits
from acmn.data.vqa_score import normalise, vqa_score
from tests.samples import COLOURS, write_regions, write_vqa
from tests.support import result_of, train

PIXELS = {"image.input": "pixels", "train.epochs": 1}


@pytest.fixture(scope="module")
def vqa(tmp_path_factory):
    subsets = {"train2014": [7, 100, 3, *range(10, 27)], "val2014": range(30, 36), "test2015": [41, 40]}
    return write_vqa(tmp_path_factory.mktemp("vqa"), subsets)


@pytest.mark.parametrize(("people", "expected"), [(0, 0), (1, 0.3), (2, 0.6), (3, 0.9), (4, 1), (10, 1)])
def test_the_score_by_how_many_of_ten_agree(people, expected):
    assert vqa_score("cat", ["cat"] * people + ["dog"] * (10 - people)) == pytest.approx(expected)


@given(st.lists(st.sampled_from("xyz"), min_size=2, max_size=10))
def test_the_score_is_the_mean_over_leaving_one_out(references):
    scores = [min(1, rest.count("x") / 3) for rest in combinations(references, len(references) - 1)]
    assert vqa_score("x", references) == pytest.approx(np.mean(scores))


def test_both_sides_are_normalised_but_only_when_the_references_differ():
    assert vqa_score("none", ["none", *"123456789"]) == pytest.approx(0.3)
    assert vqa_score("Two", ["2"] * 9 + ["3"]) == 1 and vqa_score("Two", ["2"] * 10) == 0


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("The T-shirt.", "t shirt"),
        ("1,000", "1000"),
        ("3.5", "3.5"),
        ("dont know!", "don't know"),
        ("a, b", "b"),
    ],
)
def test_normalising(given, expected):
    assert normalise(given) == expected


def test_every_question_meets_its_own_image_and_answers(vqa):
    splits = DataSplits(resolve("vqa2", {"data.path": vqa.parent.joinpath(vqa.name).as_posix()}))
    assert splits.test.name == "val" and splits.validation.name == "held-out"
    for example in splits.whole.examples:
        id = int(splits.whole.pictures[example.picture].stem[-12:])
        assert (int(example.id), example.answer) == (1000 * id, COLOURS[id % 3])


def test_targets_are_soft_and_the_submission_is_the_servers(vqa, command, tmp_path):
    run = train(tmp_path / "run", "vqa2", {"data.path": vqa} | PIXELS)
    assert {"accuracy/other", "accuracy/what color"} < set(result_of(run)["metrics"])
    predictor = acmn.load(run)
    dataset = predictor.preprocessor.dataset(DataSplits(predictor.config).test, ["pink", "red"])
    assert dataset.target_ids[0, :2].tolist() == [1, 0]
    assert dataset.soft_targets[0, :3].tolist() == pytest.approx([1, 0.6, 0])

    command("eval", run, "--split", "test")
    submission = json.loads((run / "answers-test.json").read_text())
    assert [set(row) for row in submission] == [{"question_id", "answer"}] * 2
    assert [row["question_id"] for row in submission] == [41000, 40000]
    command("eval", run, "--out", tmp_path / "val.json", "--no-faithfulness")
    scored = json.loads(command("score", tmp_path / "val.json", "--data.path", vqa, "--json"))
    assert scored["metrics"] == result_of(run)["metrics"]


def test_a_whole_number_may_have_a_point_and_a_null_is_no_answer(vqa, command, refusal, tmp_path):
    scoring = "score", tmp_path / "answers.json", "--data.path", vqa
    (tmp_path / "answers.json").write_text('[{"question_id": 3000.0, "answer": "red"}]')
    assert json.loads(command(*scoring, "--json"))["metrics"]["accuracy"] == 1
    (tmp_path / "answers.json").write_text('[{"question_id": 3000, "answer": null}]')
    assert "prediction 0: it is malformed (a value is null)" in refusal(*scoring)


def test_vqa_cp_is_read_as_released_and_chooses_its_checkpoint_in_domain(tmp_path):
    root = write_vqa(
        tmp_path / "cp", {"train": [3 * n for n in range(18)] + [100], "test": [1, 4]}, bare=True
    )
    splits = DataSplits(resolve("vqa-cp", {"data.path": str(root)}))
    ids = [{e.id for e in split.examples} for split in (splits.train, splits.validation, splits.in_domain)]
    assert sum(map(len, ids)) == len(set.union(*ids)) == 19
    metrics = result_of(train(tmp_path / "run", "vqa-cp", {"data.path": root} | PIXELS))["metrics"]
    assert (metrics["baseline/prior"], metrics["baseline/inverted_prior"]) == (0, 1)
    assert "in_domain/accuracy" in metrics


def test_bottom_up_features_are_found_by_image_id(vqa, command, tmp_path):
    tsv = write_regions(tmp_path / "regions.tsv", [*range(100, 41, -1), *range(39, 0, -1)])
    settings = {"data.path": vqa, "image.regions": tsv, "train.epochs": 12, "train.batch_size": 6}
    run = train(tmp_path / "run", "vqa2", settings)
    assert result_of(run)["metrics"]["accuracy"] == 1
    answer = acmn.load(run).ask("COCO_val2014_000000000062.jpg", "What color is the box?")
    assert answer.answer == COLOURS[62 % 3] and answer.picture.boxes[1].tolist() == [0.5, 0, 1, 1]
    with pytest.raises(AcmnError, match="no row for the image 500"):
        acmn.load(run).ask("500.jpg", "What color is the box?")

    write_regions(tmp_path / "test2015.tsv", (40, 41))
    command("eval", run, "--split", "test", "--image.regions", tmp_path / "test2015.tsv")
    submission = json.loads((run / "answers-test.json").read_text())
    assert [own["answer"] for own in submission] == [COLOURS[41 % 3], COLOURS[40 % 3]]


def test_questions_with_no_prediction_are_counted(vqa, command, tmp_path):
    (tmp_path / "some.json").write_text('[{"question_id": 30000, "answer": "Red "}]')
    result = json.loads(command("score", tmp_path / "some.json", "--data.path", vqa, "--json"))
    assert (result["count"], result["metrics"]["accuracy"], list(result["left_out"].values())) == (1, 1, [5])
    assert "Left out 5 of the 6 questions" in command("score", tmp_path / "some.json", "--data.path", vqa)
