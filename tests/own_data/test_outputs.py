"""No command overwrites a file that acmn did not write, unless told to, and never one of its own inputs."""

import pytest

import acmn
from acmn import AcmnError

QUESTION = "Which is it?"


@pytest.fixture(params=["eval", "predict", "explain", "gallery"])
def writer(request, run, table):
    """A command without its --out, and the suffix that it writes."""
    return {
        "eval": (["eval", run, "--data.path", table, "--no-faithfulness"], ".csv"),
        "predict": (["predict", run, table], ".jsonl"),
        "explain": (["explain", run, table.parent / "images/0.png", QUESTION], ".svg"),
        "gallery": (["explain", run, "--data.path", table, "--limit", 2], ".html"),
    }[request.param]


def test_a_users_file_is_replaced_only_when_told_and_acmns_own_until_it_is_edited(
    writer, command, refusal, tmp_path
):
    arguments, suffix = writer
    out = tmp_path / f"mine{suffix}"
    out.write_text("my work")
    assert "--overwrite" in refusal(*arguments, "--out", out) and out.read_text() == "my work"
    command(*arguments, "--out", out, "--overwrite")
    command(*arguments, "--out", out)
    out.write_text(out.read_text() + "corrected by hand")
    assert "--overwrite" in refusal(*arguments, "--out", out)


@pytest.mark.parametrize(
    "line",
    [
        "eval {run} --data.path {table} --out {table}",
        "eval {run} --data.path {table} --out {link}",
        "eval {run} --out {run}/result.json",
        "predict {run} {table} --out {table}",
        "predict {run} {table} --out {run}/metrics.jsonl",
        "explain {run} {image} What? --out {image}",
        "explain {run} {image} What? --out {run}/sample.png",
        "explain {run} --data.path {table} --limit 1 --out {image}",
    ],
)
def test_an_input_is_never_replaced(line, run, table, refusal, tmp_path):
    (tmp_path / "link.csv").hardlink_to(table)
    places = {
        "run": run,
        "table": table,
        "link": tmp_path / "link.csv",
        "image": table.parent / "images/7.png",
    }
    assert "an input of this command" in refusal(*line.format(**places).split(), "--overwrite")


def test_python_saves_by_the_same_rule(run, table):
    answer = acmn.load(run).ask(table.parent / "images/0.png", QUESTION)
    with pytest.raises(AcmnError, match="did not write it"):
        answer.save(table.parent / "images/1.png")
    with pytest.raises(AcmnError, match="an input"):
        answer.save(table.parent / "images/0.png", overwrite=True)


def test_a_diagnosis_spares_a_file_in_its_folder(run, refusal, tmp_path):
    (tmp_path / "answers.png").write_text("mine")
    assert "--overwrite" in refusal("diagnose", run, "--out", tmp_path)
