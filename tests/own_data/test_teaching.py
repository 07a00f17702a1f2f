"""`teach` learns its lessons, or fails and says so. It never leaves half a run."""

import pytest
import torch

import acmn
from tests.samples import save_square, write_classes, write_csv, write_table
from tests.support import MEMORISING, TINY, result_of, train

HEADER = ("image", "question", "answer")
QUESTION = "What color is the box?"


@pytest.fixture(scope="module")
def colours(tmp_path_factory):
    folder = tmp_path_factory.mktemp("colours")
    return train(
        folder / "run", "table", MEMORISING | {"data.path": write_table(folder / "data"), "train.epochs": 15}
    )


def lessons_of(folder, answers):
    rows = [(save_square(folder / f"{n}.png", "black", 3 * n), QUESTION, a) for n, a in enumerate(answers)]
    return write_csv(folder / "lessons.csv", HEADER, rows)


def visible(folder):
    return sorted(path.name for path in folder.iterdir() if path.is_dir())


def test_a_small_run_on_pixels_learns_its_lessons_and_refuses_edited_ones(
    colours, command, refusal, tmp_path
):
    teaching = (
        "teach",
        colours,
        lessons_of(tmp_path, ["Black", "black", "black"]),
        "--out",
        tmp_path / "taught",
    )
    assert "New answers: black\nIt gets 3 of its 3" in command(*teaching)
    old, new = acmn.load(colours), acmn.load(tmp_path / "taught")
    assert new.ask(save_square(tmp_path / "new.png", "black", 11), QUESTION).answer == "black"
    assert result_of(tmp_path / "taught")["metrics"]["accuracy"] >= result_of(colours)["metrics"]["accuracy"]
    torch.testing.assert_close(
        new.model.trunk.image_encoder.state_dict(), old.model.trunk.image_encoder.state_dict()
    )

    assert "baseline/question_only" in command("diagnose", tmp_path / "taught")
    command(*teaching)
    lessons_of(tmp_path, ["dark"] * 3)
    assert "3 rows with another label" in refusal(*teaching)


def test_lessons_that_are_not_learnt_leave_nothing(colours, refusal, tmp_path):
    lessons = lessons_of(tmp_path, ["black"] * 3)
    error = refusal("teach", colours, lessons, "--out", tmp_path / "taught", "--train.max_steps=1")
    assert "only 0 of its 3 lessons right" in error and not visible(tmp_path)


def test_a_run_with_a_remedy_is_refused(refusal, tmp_path):
    run = train(tmp_path / "run", "sort-of-clevr", TINY | {"head.remedy": "rubi", "train.max_steps": 1})
    assert "head.remedy rubi" in refusal(
        "teach", run, lessons_of(tmp_path, ["x"]), "--out", tmp_path / "taught"
    )
    assert visible(tmp_path) == ["run"]


def test_a_few_shot_run_is_taught_whole_or_not_at_all(command, refusal, tmp_path):
    settings = {
        "data.path": write_classes(tmp_path / "classes", 12, 3),
        "train.max_steps": 1,
        "episodes.count": 2,
    }
    run = train(tmp_path / "run", "few-shot", settings)
    for path in (run, *run.rglob("*")):
        path.chmod(0o555)
    assert "2 or more" in refusal(
        "teach", run, write_classes(tmp_path / "one", 1), "--out", tmp_path / "taught"
    )
    assert visible(tmp_path) == ["classes", "one", "run"]
    command("teach", run, write_classes(tmp_path / "two", 2), "--out", tmp_path / "taught")
    assert acmn.load(tmp_path / "taught").answers == ["class 0", "class 1"]
    assert (tmp_path / "taught" / "support").stat().st_mode & 0o200
