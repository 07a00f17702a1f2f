"""What holds for every head."""

import json
import os
import shutil
import socket
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import torch

import acmn
from acmn.run import RunFolder
from acmn.utils.launch import rank_and_size
from tests.samples import write_csv
from tests.support import TINY, options, result_of, train

FLOORS = {
    "table": 0.9,
    "sentiment": 0.8,
    "se-mlnn": 0.6,
    "refer": 0.9,
    "refcoco": 0.9,
    "speak": 0.6,
    "few-shot": 0.8,
    "description": 0.1,
}


@pytest.mark.parametrize("name", FLOORS)
def test_it_learns_and_eval_repeats_its_result(name, run_of, command):
    result = result_of(run_of(name))
    assert result["metrics"]["accuracy"] >= FLOORS[name]
    again = json.loads(command("eval", run_of(name), "--json", "--no-faithfulness"))
    assert again["metrics"] == pytest.approx(result["metrics"]) and again["count"] == result["count"]


@pytest.mark.parametrize("name", FLOORS)
def test_it_asks_predicts_and_explains_after_a_move_with_no_cache(
    name, run_of, command, tmp_path, monkeypatch
):
    run = shutil.copytree(run_of(name), tmp_path / "moved")
    monkeypatch.setenv("ACMN_CACHE", str(tmp_path / "empty"))
    first = RunFolder(run).members()[0]
    sample = json.loads(first.sample.read_text())
    image, text = first.path / sample["image"], sample["question"]
    asked = json.loads(command("ask", run, image, text, "--json"))

    table = write_csv(tmp_path / "table.csv", ("image", "text"), [(image, text)])
    command("predict", run, table, "--out", tmp_path / "out.jsonl")
    predicted = json.loads((tmp_path / "out.jsonl").read_text())
    assert (predicted["answer"], predicted["confidence"]) == (
        asked["answer"],
        pytest.approx(asked["confidence"], abs=1e-3),
    )
    command("explain", run, image, text, "--masks", "--out", tmp_path / "tree.svg")
    assert f"{asked['confidence']:.1%}" in "".join(
        ElementTree.parse(tmp_path / "tree.svg").getroot().itertext()
    )


TORCHRUN = "torch.distributed.run", "--nproc-per-node=2", "--standalone", "--local-addr=127.0.0.1"
ACCELERATE = "accelerate.commands.launch", "--num_processes=2", "--main_process_ip=127.0.0.1"


def launch(*arguments):
    done = subprocess.run([sys.executable, "-m", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def test_two_processes_train_every_head_and_give_the_score_of_one(
    settings_of, small_clevr, command, tmp_path
):
    jobs = {name: settings_of(name) for name in ("table", "se-mlnn", "refer", "speak", "few-shot")}
    for name in ("refer", "speak"):
        jobs[name] = jobs[name][0], jobs[name][1] | {"data.path": small_clevr, "train.batch_size": 8}
    jobs["remedy"] = (
        "sort-of-clevr",
        TINY | {"head.remedy": "css", "train.batch_size": 50, "wandb.mode": "offline"},
    )
    commands = [
        [
            "train",
            preset,
            "--out",
            str(tmp_path / name),
            "--wandb.mode=disabled",
            "--train.max_steps=4",
            *options(own),
        ]
        for name, (preset, own) in jobs.items()
    ]
    script = tmp_path / "script.py"  # One launch for all, since each takes seconds to start.
    script.write_text(f"import sys\nfrom acmn.cli import main\nsys.exit(any(map(main, {commands!r})))")
    assert launch(*TORCHRUN, script).count("Try it") == len(jobs)
    for name in jobs:
        alone = json.loads(command("eval", tmp_path / name, "--json", "--no-faithfulness"))
        together = result_of(tmp_path / name)
        assert alone["count"] == together["count"] and alone["metrics"] == pytest.approx(together["metrics"])
    assert len(list((tmp_path / "remedy" / "wandb").glob("offline-run-*"))) == 1
    assert RunFolder(tmp_path / "remedy").logged("step") == [3, 4]  # Five batches make three steps.


@pytest.fixture(params=["torch", "mpi"])
def accelerate(request, tmp_path, monkeypatch):
    """Accelerate's two ways to start processes. The first needs no GPU, despite its flag."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        launcher = *ACCELERATE, f"--main_process_port={free.getsockname()[1]}"
    if request.param == "torch":
        return *launcher, "--multi_gpu"
    if not shutil.which("orterun") or os.cpu_count() < 2:
        pytest.skip("needs Open MPI and two cores")
    for name in ("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"):
        monkeypatch.setenv(name, "1")
    (tmp_path / "hosts").write_text("127.0.0.1 slots=2")
    return *launcher, "--cpu", "--mpirun_hostfile", tmp_path / "hosts"


def test_two_processes_take_the_step_that_one_takes_on_both_batches(accelerate, clevr, tmp_path):
    settings = {"data.path": clevr, "train.max_steps": 2, "train.binding": 0, "train.optimizer": "adamw"}
    settings |= {"wandb.mode": "disabled", "data.fraction": 0.1, "train.device": "cpu"}
    settings |= {"model.maps": "free"}  # With causal ones, each process drops other words.
    settings |= {"train.overlap": False, "train.curriculum": 0}
    halves = options(settings | {"train.batch_size": 20})
    launch(*accelerate, "-m", "acmn", "train", "clevr-scenes", "--out", tmp_path / "two", *halves)
    train(tmp_path / "one", "clevr-scenes", settings | {"train.batch_size": 40})
    two, one = (
        torch.cat([w.flatten() for w in acmn.load(tmp_path / n).model.parameters()]) for n in ("two", "one")
    )
    assert ((two - one).abs() < 1e-4).float().mean() > 0.99


def test_the_tasks_of_a_plain_srun_each_work_alone(monkeypatch):
    monkeypatch.delenv("MASTER_ADDR", raising=False)
    monkeypatch.setenv("PMI_RANK", "2")
    monkeypatch.setenv("PMI_SIZE", "4")
    assert rank_and_size() == (0, 1)
    monkeypatch.setenv("MASTER_ADDR", "127.0.0.1")
    assert rank_and_size() == (2, 4)
