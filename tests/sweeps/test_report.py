import csv
import io
import json
import shutil

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from acmn.sweeps.report import compare

SCORES = {"a_1|=x": [0.80, 0.82, 0.84], "=b": [0.90, 0.91, 0.92], "c": [0.5]}
SEEDS = st.lists(st.integers(0, 100), min_size=2, max_size=5, unique=True)


@pytest.fixture
def runs(tmp_path):
    for row, (parser, scores) in enumerate(SCORES.items()):
        for seed, score in enumerate(scores):
            (run := tmp_path / f"{row}-{seed}").mkdir()
            (run / "config.yaml").write_text(
                yaml.safe_dump({"text": {"parser": parser}, "train": {"seed": seed}})
            )
            (run / "result.json").write_text(json.dumps({"metrics": {"accuracy": score}, "train_seconds": 2}))
    return tmp_path


@given(SEEDS, SEEDS)
def test_the_interval_is_welchs(values, reference):
    figure, expected = (
        compare(values, reference),
        ttest_ind(values, reference, equal_var=False).confidence_interval(),
    )
    assert (figure.difference - figure.interval, figure.difference + figure.interval) == pytest.approx(
        expected
    )


def test_rows_are_grouped_over_seeds_in_every_format(runs, command):
    text = command("report", runs)
    assert "82.0 ± 2.0" in text and "+9.0 (+4.8 to +13.2)" in text and "-32.0" in text
    report = runs / "report"
    assert r"a\_1" in (report / "report.tex").read_text() and r"$\pm$" in (report / "report.tex").read_text()
    assert r"a_1\|=x" in (report / "report.md").read_text() and (report / "report.png").exists()
    rows = list(csv.DictReader(io.StringIO((report / "report.csv").read_text())))
    assert [(row["text.parser"], row["seeds"]) for row in rows] == [("a_1|=x", "3"), ("'=b", "3"), ("c", "1")]
    (table,) = report.rglob("report*.table.json")
    assert len(json.loads(table.read_text())["data"]) == 3


def test_the_reference_can_be_chosen(runs, command, refusal):
    first = command("report", runs, "--reference", "text.parser=c", "--wandb.mode=disabled").splitlines()[2]
    assert first.startswith("c ")
    assert "the rows differ in text.parser" in refusal("report", runs, "--reference", "text.parser=d")
    assert "did you mean accuracy" in refusal("report", runs, "--metrics", "acuracy")


def test_a_copy_of_a_run_is_no_second_seed(runs, command):
    shutil.copytree(runs / "2-0", runs / "copy")
    rows = list(csv.DictReader(io.StringIO(command("report", runs, "--format=csv", "--wandb.mode=disabled"))))
    assert [row["seeds"] for row in rows] == ["3", "3", "1"]


def test_runs_on_two_versions_of_the_data_are_never_averaged(runs, command):
    for name, data in (("0-0", "aa"), ("0-1", "aa"), ("0-2", "bb")):
        result = json.loads((runs / name / "result.json").read_text())
        (runs / name / "result.json").write_text(json.dumps(result | {"data": data}))
    rows = list(csv.DictReader(io.StringIO(command("report", runs, "--format=csv", "--wandb.mode=disabled"))))
    assert [(row["data"], row["seeds"]) for row in rows[:2]] == [("aa", "2"), ("bb", "1")]


def test_a_report_replaces_its_own_files_and_no_other(runs, command, refusal):
    for _ in range(2):
        command("report", runs, "--wandb.mode=disabled")
    (runs / "report" / "report.md").write_text("my notes")
    assert "--overwrite" in refusal("report", runs, "--wandb.mode=disabled")
    assert (runs / "report" / "report.md").read_text() == "my notes"
