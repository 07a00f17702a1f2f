import csv
import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest
import torch
from PIL import Image

import acmn
from acmn.config import PRESETS, resolve
from tests.support import TINY, edit_records, make_scene, options, result_of

SCENE = make_scene(("red", "cube", 2), ("blue", "sphere", -1), ("green", "cylinder", 0))
QUESTION = "What shape is the red object?"


@pytest.fixture
def scene(tmp_path):
    (tmp_path / "scene.json").write_text(json.dumps(SCENE))
    return tmp_path / "scene.json"


def test_help_imports_no_torch():
    probe = "import sys, acmn.cli; acmn.cli.build_parser(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", probe]).returncode == 0


def test_opening_and_asking_a_run_import_no_library_that_it_may_not_need(pixel_run):
    probe = (
        "import sys, acmn, importlib.util; run = acmn.load(sys.argv[1]); print(*sys.modules); "
        "run.ask(sys.argv[1] + '/sample.png', 'Has nobody asked this?'); print(*sys.modules); "
        "assert importlib.util.find_spec('transformers')"
    )
    printed = subprocess.check_output([sys.executable, "-c", probe, pixel_run], text=True)
    opened, asked = (set(line.split()) for line in printed.splitlines())
    assert "stanza" in asked - opened
    assert not {"transformers", "wandb", "accelerate", "matplotlib"} & asked


def test_training_ends_with_scores_and_a_command_that_works(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = command("train", *options(TINY | {"wandb.mode": "disabled"}))
    assert "accuracy/relational" in printed
    program, *suggested = shlex.split(printed.splitlines()[-1])
    assert program == "acmn" and suggested[0] == "ask" and "object" in command(*suggested)


def test_eval_repeats_the_result_from_only_its_split_and_without_programs(
    command, scene_run, clevr, tmp_path
):
    stored = result_of(scene_run)
    assert json.loads(command("eval", scene_run, "--json"))["metrics"] == stored["metrics"]
    root = shutil.copytree(clevr, tmp_path / "copy", ignore=shutil.ignore_patterns("*train*"))
    edit_records(root, "questions", "val", lambda records: [record.pop("program") for record in records])
    bare = json.loads(command("eval", scene_run, "--data.path", root, "--split", "val", "--json"))
    assert (bare["count"], bare["metrics"]) == (stored["count"], {"accuracy": stored["metrics"]["accuracy"]})


def test_a_split_without_answers_is_exported_in_its_own_order(command, scene_run, clevr, tmp_path):
    root, run = shutil.copytree(clevr, tmp_path / "copy"), shutil.copytree(scene_run, tmp_path / "run")
    truth = []
    edit_records(root, "questions", "val", lambda records: truth.extend(r.pop("answer") for r in records))
    assert json.loads(command("eval", run, f"--data.path={root}", "--json"))["metrics"] == {}
    exported = (run / "answers-val.txt").read_text().splitlines()
    right = sum(ours == theirs for ours, theirs in zip(exported, truth, strict=True))
    assert right / len(truth) == result_of(run)["metrics"]["accuracy"]


def test_ask_answers_and_names_words_it_has_never_seen(command, scene_run, scene):
    answer = json.loads(command("ask", scene_run, scene, QUESTION, "--json"))
    assert (answer["answer"], answer["unknown_words"]) == ("cube", []) and 0.9 < answer["confidence"] <= 1
    assert "never seen: mauve" in command("ask", scene_run, scene, "What shape is the mauve object?")


def test_python_gives_the_tree_with_each_nodes_attention_and_leaves_torch_as_it_was(scene_run):
    state = torch.get_rng_state()
    answer = acmn.load(scene_run).ask(SCENE, "What shape is the blue object?")
    (node,) = (data for _, data in answer.tree.nodes(data=True) if data["word"] == "object")
    assert (answer.answer, node["label"], node["attention"].argmax()) == ("sphere", "the blue object", 1)
    assert torch.equal(state, torch.get_rng_state()) and torch.is_grad_enabled()


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_predict_keeps_the_order_and_the_ids(command, scene_run, scene, tmp_path, suffix):
    (tmp_path / "other.json").write_text(
        json.dumps(make_scene(("red", "sphere", 0), ("blue", "cube", 1), ("green", "cube", 2)))
    )
    rows = [
        f"007,scene.json,{QUESTION}",
        f"3,other.json,{QUESTION}",
        f"x,{scene},How many things are left of the red object?",
    ]
    (tmp_path / "table.csv").write_text("\n".join(["id,image,text", *rows]))
    command("predict", scene_run, tmp_path / "table.csv", "--out", tmp_path / f"out.{suffix}")
    lines = (tmp_path / f"out.{suffix}").read_text().splitlines()
    written = csv.DictReader(lines) if suffix == "csv" else map(json.loads, lines)
    assert [(row["id"], row["answer"]) for row in written] == [("007", "cube"), ("3", "sphere"), ("x", "2")]


def test_parse_gives_a_tree_for_each_line_or_names_the_line(command, refusal, tmp_path):
    (tmp_path / "lines.txt").write_text("a red cube\r\nThere is a cube; what color is it?\r\n\r\n", "utf-16")
    assert len(command("parse", "--file", tmp_path / "lines.txt", "--format", "json").splitlines()) == 2
    assert len(command("parse", "a red cube", "--unpruned").splitlines()) == 3
    (tmp_path / "lines.txt").write_text("a cube\n \na ball")
    assert "lines.txt, line 2: " in refusal("parse", "--file", tmp_path / "lines.txt")


def test_a_long_text_in_a_table_is_refused_by_row(refusal, scene_run, scene, tmp_path):
    (tmp_path / "table.csv").write_text(f"image,question\n{scene},a cube\n{scene},{'cube ' * 2000}")
    error = refusal("predict", scene_run, tmp_path / "table.csv", "--out", tmp_path / "out.csv")
    assert "table.csv, row 3" in error and "256" in error and not (tmp_path / "out.csv").exists()
    assert "overwrite" in refusal(
        "predict", scene_run, tmp_path / "table.csv", "--out", tmp_path / "table.csv"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("ask {run} {tmp}/missing.png cube", "missing.png: No such file"),
        ("ask {run} {tmp}/cut.json cube", "cannot read"),
        ("ask {run} {run}/sample.png ' '", "empty"),
        ("ask {scene_run} {tmp}/cut.json cube", "cannot read"),
        ("ask {scene_run} {run}/sample.png cube", "trained on scenes"),
        ("ask {tmp} {run}/sample.png cube", "is not a run folder"),
        ("eval {run} --split dev", "no split dev"),
        ("train --train.epoch=3", "did you mean --train.epochs?"),
        ("train --train.lr=fast", "train.lr cannot be 'fast'"),
        ("train --train.epochs=0", "greater than or equal to 1"),
        ("train clever", "neither a config file nor a preset"),
        ("train {tmp}/typo.yaml", "typo.yaml: unknown option train.epoch"),
        ("train {tmp}/code.yaml", "cannot read"),
        ("train {tmp}/twice.yaml", "line 2 repeats the key train"),
        ("ask {run} https://example.org/a.png cube", "https://example.org/a.png is a web address"),
        ("train clevr --out {tmp}/new", "needs --data.path"),
        ("predict {run} {tmp}/cut.json --out {tmp}/out.xls", "must end in"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(
    refusal, pixel_run, scene_run, tmp_path, arguments, cause
):
    (tmp_path / "cut.json").write_text('{"objects": [')
    (tmp_path / "typo.yaml").write_text("train: {epoch: 3}")
    (tmp_path / "twice.yaml").write_text("train: {epochs: 3}\ntrain: {seed: 1}")
    (tmp_path / "code.yaml").write_text("train: !!python/object/apply:os.getcwd []")
    assert cause in refusal(*shlex.split(arguments.format(run=pixel_run, scene_run=scene_run, tmp=tmp_path)))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("best.safetensors", None, "best.safetensors is missing"),
        ("best.safetensors", "cut", "cannot read"),
        ("run.json", '{"format_version": 2}', "format version 2"),
    ],
)
def test_a_damaged_run_is_named(refusal, pixel_run, tmp_path, name, content, cause):
    run = shutil.copytree(pixel_run, tmp_path / "run")
    (run / name).write_text(content) if content else (run / name).unlink()
    assert cause in refusal("ask", run, run / "sample.png", QUESTION)


def test_an_image_past_the_limit_is_refused(refusal, pixel_run, tmp_path):
    Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    assert "the limit is 80,000,000" in refusal("ask", pixel_run, tmp_path / "huge.png", QUESTION)


def test_options_override_a_file_which_overrides_its_preset(tmp_path):
    (tmp_path / "mine.yaml").write_text("preset: clevr-scenes\ntrain: {lr: 3e-4, epochs: 2, max_steps: 5}")
    config = resolve(str(tmp_path / "mine.yaml"), {"train.epochs": "7", "train.max_steps": "None"})
    assert (config.image.input, config.train.lr, config.train.epochs, config.train.max_steps) == (
        "scenes",
        3e-4,
        7,
        None,
    )


def test_a_runs_config_file_describes_the_same_run(pixel_run):
    assert resolve(str(pixel_run / "config.yaml")) == acmn.load(pixel_run).config
    assert {"sort-of-clevr", "clevr", "clevr-scenes", "clevr-paper"} <= {
        name for name in PRESETS if resolve(name)
    }


def test_a_run_keeps_its_parser_when_the_bundled_one_changes(pixel_run, tmp_path, monkeypatch):
    monkeypatch.setattr("parsers.loading.BUNDLED_FOLDER", tmp_path)
    answer = acmn.load(pixel_run).ask(pixel_run / "sample.png", "a text that no cache has seen")
    assert answer.layout.parse.words[-1] == "seen"


def test_a_run_refuses_a_parser_that_is_not_its_own(refusal, pixel_run, tmp_path):
    run = shutil.copytree(pixel_run, tmp_path / "run")
    with next((run / "parser").rglob("*.pt")).open("ab") as weights:
        weights.write(b"other")
    assert "was trained with the parser" in refusal("ask", run, run / "sample.png", QUESTION)


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_tree_prints_on_a_console_that_lacks_its_characters(encoding):
    parse = [sys.executable, "-m", "acmn", "parse", "the cube behind the café"]
    printed = subprocess.run(parse, env=os.environ | {"PYTHONIOENCODING": encoding}, capture_output=True)
    assert "└─ behind the café" in printed.stdout.decode()


def test_a_cache_that_cannot_be_written_is_named_with_the_remedy(refusal, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ACMN_CACHE", str(tmp_path / "file" / "cache"))
    assert "set ACMN_CACHE" in refusal("parse", "a red cube")
