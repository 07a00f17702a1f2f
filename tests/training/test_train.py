import json
import os
import resource
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
import torch
from filelock import FileLock

import acmn
from acmn import AcmnError
from acmn.config import resolve
from acmn.data.splits import DataSplits
from acmn.training.step import TrainStep
from acmn.training.tracking import wandb_mode
from tests.support import TINY, edit_records, options, reported_split, result_of, train


def rows_of(run):
    return [json.loads(line) | {"seconds": 0} for line in (run / "metrics.jsonl").read_text().splitlines()]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def interrupted(monkeypatch, after, *arguments):
    calls, step = iter(range(after)), TrainStep.__call__

    def stop_early(*step_arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return step(*step_arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(TrainStep, "__call__", stop_early)
        train(*arguments)


def wandb_history(folder, key):
    read = [sys.executable, "-m", "wandb", "leet", "history", "--keys", key, "--limit", "1000", str(folder)]
    return json.loads(subprocess.run(read, capture_output=True, check=True).stdout)["rows"]


def test_the_default_model_learns_a_relational_task_from_the_images(scene_run):
    assert result_of(scene_run)["metrics"]["accuracy"] > 0.97
    predictor = acmn.load(scene_run)
    split = reported_split(predictor.config)
    shuffled = replace(split, pictures=split.pictures[::-1])
    assert predictor.evaluate(predictor.prepare(shuffled))["metrics"]["accuracy"] < 0.6


def test_an_interrupted_run_ends_like_an_unbroken_one(pixel_run, tmp_path, monkeypatch):
    settings = TINY | {"train.checkpoint_every": 2}
    for after in (1, 3, 5):
        interrupted(monkeypatch, after, tmp_path, "sort-of-clevr", settings)
        assert not (tmp_path / "result.json").exists()
    train(tmp_path, "sort-of-clevr", settings)
    assert (tmp_path / "best.safetensors").read_bytes() == (pixel_run / "best.safetensors").read_bytes()
    assert rows_of(tmp_path) == rows_of(pixel_run)
    assert result_of(tmp_path)["metrics"] == result_of(pixel_run)["metrics"]


@pytest.mark.parametrize("scale", [0.5, 4])
def test_another_number_of_processes_trains_the_share_that_is_left(scale, tmp_path, monkeypatch):
    interrupted(monkeypatch, 8, tmp_path, "sort-of-clevr", TINY)
    state = torch.load(tmp_path / "last.pt")
    assert (state["progress"]["step"], state["progress"]["steps"]) == (6, 12)
    state["progress"] |= {"step": int(6 * scale), "steps": int(12 * scale)}
    torch.save(state, tmp_path / "last.pt")
    calls, step = count(), TrainStep.__call__
    monkeypatch.setattr(TrainStep, "__call__", lambda *arguments: (next(calls), step(*arguments))[1])
    train(tmp_path, "sort-of-clevr", TINY)
    assert next(calls) == 6


def test_a_killed_process_carries_on_with_the_same_command(tmp_path):
    settings = TINY | {"train.epochs": 8, "wandb.mode": "disabled"}
    command = [sys.executable, "-m", "acmn", "train", "--out", tmp_path / "killed", *options(settings)]
    with subprocess.Popen(command) as process:
        while not (tmp_path / "killed" / "last.pt").exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "killed" / "result.json").exists()
    subprocess.run(command, check=True)
    assert rows_of(tmp_path / "killed") == rows_of(train(tmp_path / "whole", "sort-of-clevr", settings))


@contextmanager
def no_room_past(size):
    """Writes fail part-way, as they do on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_gets_one_line_and_loses_nothing(small_clevr, resnet, refusal, tmp_path, monkeypatch):
    monkeypatch.setenv("ACMN_CACHE", str(tmp_path / "cache"))
    settings = {"data.path": small_clevr, "image.backbone": resnet, "image.channels": 8}
    settings |= {"train.epochs": 3, "wandb.mode": "disabled"}
    arguments = tmp_path / "run", "clevr", settings

    def refused(size):
        with no_room_past(size):
            return refusal("train", "clevr", "--out", tmp_path / "run", *options(settings))

    for size in (1_000, 20_000, 60_000, 1_000_000):  # the projection, the features, the parser's copy
        assert "File too large: '/" in refused(size)
    interrupted(monkeypatch, 1, *arguments)
    for size, name in ((100_000, "best.safetensors"), (1_500_000, "last.pt")):
        assert f"File too large: '{tmp_path / 'run' / name}'" in refused(size)
    monkeypatch.setenv("ACMN_CACHE", str(tmp_path / "other"))
    assert rows_of(train(*arguments)) == rows_of(train(tmp_path / "whole", *arguments[1:]))


def test_wandb_is_offline_and_its_last_folder_has_each_step_once_after_a_resume(
    tmp_path, monkeypatch, capsys
):
    settings = TINY | {"wandb.mode": None, "train.epochs": 3}
    interrupted(monkeypatch, 8, tmp_path, "sort-of-clevr", settings)
    train(tmp_path, "sort-of-clevr", settings)
    folders = sorted((tmp_path / "wandb").glob("offline-run-*"))
    assert f"wandb sync {folders[-1]}\n" in capsys.readouterr().err
    key = "validation/accuracy/relational"
    history = wandb_history(folders[-1], f"step,{key}")
    assert [(row["step"], row[key]) for row in history] == [
        (row["step"], row[key]) for row in rows_of(tmp_path)
    ]
    tables = [json.loads(path.read_text()) for f in folders for path in f.rglob("trees*.table.json")]
    assert len(tables) == 3 and len({tuple(row[0] for row in table["data"]) for table in tables}) == 1


def test_a_trial_that_the_agent_repeats_is_logged_again(pixel_run, tmp_path, monkeypatch):
    run = shutil.copytree(pixel_run, tmp_path / "run")
    monkeypatch.setenv("WANDB_RUN_ID", "repeated")
    train(run, "sort-of-clevr", TINY | {"wandb.mode": "offline"})
    (folder,) = run.glob("wandb/offline-run-*-repeated")
    assert [row["step"] for row in wandb_history(folder, "step")] == [row["step"] for row in rows_of(run)]


@pytest.mark.parametrize("also", [[], ["last.pt"]])
def test_the_same_command_brings_back_deleted_weights(also, pixel_run, tmp_path):
    run = shutil.copytree(pixel_run, tmp_path / "run")
    for name in ("best.safetensors", *also):
        (run / name).unlink()
    train(run, "sort-of-clevr", TINY)
    assert (run / "best.safetensors").read_bytes() == (pixel_run / "best.safetensors").read_bytes()


def test_training_carries_on_when_nobody_reads_its_output(tmp_path):
    settings = options(TINY | {"wandb.mode": "disabled"})
    command = [sys.executable, "-m", "acmn", "train", "--out", tmp_path, *settings]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.readline()
        process.stdout.close()
    assert process.returncode == 0 and result_of(tmp_path)["count"] == 60


def test_python_trains_as_the_command_does(pixel_run, tmp_path):
    result = acmn.train("sort-of-clevr", TINY | {"wandb.mode": "disabled"}, out=tmp_path)
    assert (result["run"], result["metrics"]) == (str(tmp_path), result_of(pixel_run)["metrics"])


def test_wandb_goes_online_only_when_asked_or_under_an_agent(monkeypatch):
    assert wandb_mode(resolve()) == "offline"
    assert wandb_mode(resolve("sort-of-clevr", {"wandb.mode": "online"})) == "online"
    monkeypatch.setenv("WANDB_SWEEP_ID", "sweep")
    assert wandb_mode(resolve()) == "online"


def test_the_reported_split_does_not_choose_the_checkpoint(small_clevr, tmp_path):
    scrambled = shutil.copytree(small_clevr, tmp_path / "data")
    edit_records(scrambled, "questions", "val", lambda records: [r.update(answer="new") for r in records])
    first, second = (
        train(tmp_path / name, "clevr-scenes", {"data.path": root, "train.epochs": 4})
        for name, root in (("first", small_clevr), ("second", scrambled))
    )
    assert (first / "best.safetensors").read_bytes() == (second / "best.safetensors").read_bytes()
    assert result_of(second)["metrics"]["accuracy"] == 0


@pytest.mark.parametrize("keep", ["best", "last"])
def test_the_checkpoint_that_is_asked_for_is_kept(keep, clevr, tmp_path, monkeypatch):
    calls, step = count(), TrainStep.__call__
    monkeypatch.setattr(
        TrainStep, "__call__", lambda self, batch, lr, *_: step(self, batch, lr if next(calls) < 28 else 3)
    )
    settings = {"data.path": clevr, "train.max_steps": 30, "train.batch_size": 256, "train.keep": keep}
    run = train(tmp_path, "clevr-scenes", settings)
    curve = [row["validation/accuracy"] for row in rows_of(run) if "validation/accuracy" in row]
    predictor = acmn.load(run)
    split = DataSplits(predictor.config).validation
    assert max(curve) > curve[-1]
    kept = predictor.evaluate(predictor.prepare(split))["metrics"]["accuracy"]
    assert kept == (max(curve) if keep == "best" else curve[-1])


def test_weights_from_before_a_remedy_began_are_never_kept(clevr, tmp_path, monkeypatch):
    calls, step = count(), TrainStep.__call__
    monkeypatch.setattr(
        TrainStep, "__call__", lambda self, batch, lr, *_: step(self, batch, lr if next(calls) < 28 else 3)
    )
    settings = {
        "data.path": clevr,
        "train.max_steps": 30,
        "train.batch_size": 256,
        "train.validate_every": 28,
    }
    run = train(tmp_path, "clevr-scenes", settings | {"head.remedy": "zero-target"})
    curve = {row["step"]: row["validation/accuracy"] for row in rows_of(run) if "validation/accuracy" in row}
    predictor = acmn.load(run)
    kept = predictor.evaluate(predictor.prepare(DataSplits(predictor.config).validation))
    assert kept["metrics"]["accuracy"] == curve[30] < curve[28]


def test_a_folder_is_never_overwritten(pixel_run, tmp_path):
    before = snapshot(pixel_run)
    with pytest.raises(AcmnError, match=r"model\.variant default, not paper"):
        train(pixel_run, "sort-of-clevr", TINY | {"model.variant": "paper"})
    train(pixel_run, "sort-of-clevr", TINY)
    assert snapshot(pixel_run) == before
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(AcmnError, match="is not a run folder"):
        train(tmp_path, "sort-of-clevr", TINY)


def test_a_second_writer_is_refused(tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(AcmnError, match="another process"):
        train(tmp_path, "sort-of-clevr", TINY)


def test_resuming_on_changed_data_is_refused(small_clevr, tmp_path, monkeypatch):
    root = shutil.copytree(small_clevr, tmp_path / "data")
    arguments = tmp_path / "run", "clevr-scenes", {"data.path": root, "train.epochs": 3}
    interrupted(monkeypatch, 2, *arguments)
    edit_records(root, "questions", "train", lambda records: [r.update(answer="cube") for r in records])
    with pytest.raises(AcmnError, match=r"the data has changed.*rows with another label"):
        train(*arguments)


def test_divergence_stops_the_run_and_keeps_the_last_good_checkpoint(tmp_path, monkeypatch):
    interrupted(monkeypatch, 7, tmp_path, "sort-of-clevr", TINY)
    good, step = (tmp_path / "last.pt").read_bytes(), TrainStep.__call__
    monkeypatch.setattr(TrainStep, "__call__", lambda self, batch, lr, *_: step(self, batch, np.inf))
    with pytest.raises(AcmnError, match="diverged"):
        train(tmp_path, "sort-of-clevr", TINY)
    assert (tmp_path / "last.pt").read_bytes() == good


def test_a_crafted_checkpoint_runs_no_code(tmp_path, monkeypatch):
    class Crafted:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    interrupted(monkeypatch, 1, tmp_path, "sort-of-clevr", TINY)
    torch.save({"model": Crafted()}, tmp_path / "last.pt")
    with pytest.raises(AcmnError, match=r"cannot read .*last\.pt"):
        train(tmp_path, "sort-of-clevr", TINY)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("preset", ["clevr", "clevr-paper"])
def test_a_backbone_run_answers_after_a_move_and_refuses_other_features(
    preset, small_clevr, resnet, tmp_path
):
    backbone = shutil.copytree(resnet, tmp_path / "backbone")
    small = {
        "image.height": 64,
        "image.width": 96,
        "model.lstm": 16,
        "model.fusion": 16,
        "train.max_steps": 2,
    }
    reduced = {"image.channels": 8} if preset == "clevr" else {}
    run = train(
        tmp_path / "run", preset, {"data.path": small_clevr, "image.backbone": backbone} | small | reduced
    )
    predictor = acmn.load(run.rename(tmp_path / "moved"))
    split = reported_split(predictor.config)
    example, bulk = split.examples[0], predictor.predict(predictor.prepare(split))[0]
    single = predictor.ask(split.pictures[example.picture], example.text)
    assert (single.answer, single.confidence) == (bulk.answer, pytest.approx(bulk.confidence, abs=1e-3))

    from transformers import ResNetConfig, ResNetModel

    ResNetModel(ResNetConfig.from_pretrained(backbone)).save_pretrained(backbone)
    with pytest.raises(AcmnError, match="was trained with the image input"):
        acmn.load(tmp_path / "moved")


def test_real_clevr_images_train_through_resnet_50(clevr_sample, tmp_path):
    run = train(tmp_path, "clevr", {"data.path": clevr_sample, "train.max_steps": 3})
    assert result_of(run)["count"] == 110 and "accuracy/compare_attribute" in result_of(run)["metrics"]
    predictor = acmn.load(run)
    assert predictor.ask(run / "sample.png", "What color is the cube?").answer in predictor.answers
