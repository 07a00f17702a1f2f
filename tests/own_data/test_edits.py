"""Ordinary edits to a table never let a run score what it trained on, or bring back an old score."""

import csv
import json
import shutil
from pathlib import Path
from random import Random

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from acmn import AcmnError
from tests.samples import write_csv
from tests.support import MEMORISING, options, result_of, train

HEADER = ("image", "question", "answer")


def read_rows(path):
    return [list(row) for row in csv.reader(path.read_text().splitlines())][1:]


def sort(rows, folder, random):
    random.shuffle(rows)


def rename(rows, folder, random):
    for row in random.sample(rows, 30):
        name = f"moved/{random.getrandbits(40)}{random.choice(['.png', '.bmp'])}"
        (folder / "moved").mkdir(exist_ok=True)
        Image.open(folder / row[0]).save(folder / name)
        row[0] = random.choice([name, str(folder / name)])


def shout_answers(rows, folder, random):
    for row in random.sample(rows, 30):
        row[2] = row[2].upper() + " "


def append(rows, folder, random):
    rows += random.sample(read_rows(folder / "more.csv")[120:], 3)


def copy_rows(rows, folder, random):
    for image, question, answer in random.sample(rows, 30):
        name = f"copy{random.getrandbits(40)}{Path(image).suffix}"
        shutil.copy(folder / image, folder / name)
        rows.append([name, question, answer])


def remove(rows, folder, random):
    rows.remove(random.choice(rows))


def reword(rows, folder, random):
    random.choice(rows)[1] += " Say."


def shout_questions(rows, folder, random):
    for row in rows:
        row[1] = row[1].upper()


def relabel(rows, folder, random):
    random.choice(rows)[2] += "ish"


def repaint(rows, folder, random):
    path = folder / random.choice(rows)[0]
    ImageOps.posterize(ImageOps.invert(Image.open(path)), 7).save(path)


HARMLESS = [sort, rename, shout_answers]
CHANGING = [append, copy_rows, remove, reword, shout_questions, relabel, repaint]


def save(rows, path):
    records = [dict(zip(HEADER, row, strict=True)) for row in rows]
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in (HEADER, *rows):
            book.active.append(row)
        book.save(path)
    elif path.suffix == ".csv":
        write_csv(path, HEADER, rows)
    else:
        path.write_text(
            json.dumps(records) if path.suffix == ".json" else "\n".join(map(json.dumps, records))
        )
    return path


def scored(command, run, *arguments):
    return json.loads(command("eval", run, *arguments, "--json", "--no-faithfulness"))


def test_the_run_knows_its_training_rows_and_says_when_it_scores_them(noise_run, command):
    result = scored(command, noise_run, "--split", "train")
    assert result["metrics"]["accuracy"] > 0.85 and result["count"] == result["overlap"]["trained_on"] == 90
    assert "Warning: overlap: 102 of the 120 rows" in command(
        "eval", noise_run, "--split=all", "--no-faithfulness"
    )


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    edits=st.lists(st.sampled_from(HARMLESS * 3 + CHANGING), min_size=1, max_size=4, unique=True),
    suffix=st.sampled_from([".csv", ".jsonl", ".json", ".xlsx"]),
    split=st.sampled_from([[], ["--split", "test"]]),
    random=st.randoms(use_true_random=True),
)
def test_random_edits(noise, noise_run, command, tmp_path_factory, edits, suffix, split, random):
    folder = shutil.copytree(noise.parent, tmp_path_factory.mktemp("edited") / "data")
    rows = read_rows(noise)
    for edit in edits:
        edit(rows, folder, random)
    table = save(rows, folder / f"edited{suffix}")

    result = scored(command, noise_run, "--data.path", table, *split)
    assert result["metrics"]["accuracy"] < 0.65 and "overlap" not in result
    if set(edits) <= set(HARMLESS):
        assert result["metrics"] == result_of(noise_run)["metrics"]
        train(noise_run, "table", MEMORISING | {"data.path": table})
    else:
        with pytest.raises(AcmnError, match="the data has changed"):
            train(noise_run, "table", MEMORISING | {"data.path": table})


@pytest.mark.parametrize(
    ("edit", "how"),
    [
        (relabel, "1 row with another label"),
        (reword, "1 row with another text"),
        (repaint, "1 row with another image"),
        (append, "3 rows added"),
        (remove, "1 row removed"),
    ],
)
@pytest.mark.parametrize("is_finished", [True, False])
def test_a_refusal_says_how_the_data_has_changed(run, table, edit, how, is_finished):
    rows = read_rows(table)
    edit(rows, table.parent, Random(0))
    if not is_finished:
        (run / "result.json").unlink()
    with pytest.raises(AcmnError, match=f"trained on it: {how}[^;]*; choose"):
        train(run, "table", MEMORISING | {"data.path": save(rows, table)})


def test_a_new_run_on_copied_images_stays_at_chance(table, tmp_path):
    rows = read_rows(table)[:70]
    for _ in range(3):
        copy_rows(rows, table.parent, Random(len(rows)))
    result = result_of(train(tmp_path / "new", "table", MEMORISING | {"data.path": save(rows, table)}))
    assert result["metrics"]["accuracy"] < 0.65 and "overlap" not in result


def test_a_child_is_not_tested_on_what_its_parent_trained_on(noise, noise_run, command, tmp_path):
    tuning = {"data.path": noise.with_name("more.csv"), "train.init": noise_run, "train.epochs": 1}
    child = train(tmp_path / "child", "table", MEMORISING | tuning)
    assert result_of(child)["metrics"]["accuracy"] < 0.65 and "overlap" not in result_of(child)

    fresh = save(read_rows(noise.with_name("more.csv"))[120:], noise.with_name("fresh.csv"))
    other = train(tmp_path / "other", "table", MEMORISING | tuning | {"data.path": fresh})
    assert (
        scored(command, other, "--data.path", noise, "--split", "all")["overlap"][
            "parent_trained_or_chose_on"
        ]
        == 102
    )


def test_a_users_own_split_runs_and_its_overlap_is_counted(table, command, tmp_path):
    rows = [[*row, "train"] for row in read_rows(table)[:30]] + [
        [*row, "test"] for row in read_rows(table)[25:40]
    ]
    write_csv(table, (*HEADER, "split"), rows)
    settings = options(MEMORISING | {"data.path": table, "train.epochs": 1, "wandb.mode": "disabled"})
    assert "5 of the 15 rows of test share an image" in command(
        "train", "table", "--out", tmp_path / "new", *settings
    )
    assert result_of(tmp_path / "new")["overlap"]["first"][0].endswith("table.csv, row 32")


def test_images_that_were_all_saved_again_are_not_taken_for_new_ones(table, refusal, tmp_path):
    run = train(tmp_path / "new", "table", MEMORISING | {"data.path": table, "train.epochs": 1})
    for path in table.parent.glob("images/*"):
        Image.open(path).save(path, "JPEG")
    assert "120 rows with another image" in refusal("eval", run)


def test_a_sweep_refuses_to_add_a_seed_to_other_data(table, command, refusal, tmp_path):
    settings = options(MEMORISING | {"data.path": table, "train.epochs": 1, "wandb.mode": "disabled"})

    def sweep(seeds):
        document = {
            "method": "grid",
            "command": ["train", "table", *settings],
            "parameters": {"train.seed": {"values": seeds}},
        }
        (tmp_path / "sweep.yaml").write_text(json.dumps(document))
        return "sweep", tmp_path / "sweep.yaml", "--out", tmp_path / "sweep"

    command(*sweep([0]))
    save(read_rows(table)[1:], table)
    assert "1 row removed" in refusal(*sweep([0, 1]))


def test_a_diagnosis_of_other_data_trains_its_own_blind_model(run, table, command):
    def blind_score(*arguments):
        return json.loads(command("diagnose", run, *arguments, "--json"))["metrics"]["baseline/question_only"]

    assert blind_score() < 0.9
    save([[image, question, "red"] for image, question, _ in read_rows(table)], table)
    assert blind_score("--data.path", table) == 1


def test_whatever_is_left_out_is_counted(table, command, tmp_path):
    rows = [[*row, "train" if number < 30 else "test"] for number, row in enumerate(read_rows(table)[:40])]
    for number, answer in {0: "", 1: "", 2: "rare", 3: "rare", 30: ""}.items():
        rows[number][2] = answer
    for number in (4, 31):
        (table.parent / rows[number][0]).write_bytes(b"cut")
    write_csv(table, (*HEADER, "split"), rows)
    settings = MEMORISING | {
        "data.path": table,
        "train.epochs": 1,
        "data.answers": 4,
        "wandb.mode": "disabled",
    }
    with pytest.raises(
        AcmnError, match=r"2 of 40 images.*row 6: .*4\.png.*row 33: .*31\.png.*skip_unreadable"
    ):
        train(tmp_path / "new", "table", settings)

    printed = command(
        "train", "table", "--out", tmp_path / "new", *options(settings), "--data.skip_unreadable=true"
    )
    result = result_of(tmp_path / "new")
    assert result["count"] == 8 and all(
        f"Left out {n} {what}" in printed for what, n in result["left_out"].items()
    )
    counts = {" ".join(what.split()[:5]): count for what, count in result["left_out"].items()}
    assert counts.pop("training rows with one of") >= 1
    assert counts == {
        "rows of train with no": 2,
        "rows of test with no": 1,
        "rows of train whose image": 1,
        "rows of test whose image": 1,
        "rare answers, past the 4": 1,
    }
