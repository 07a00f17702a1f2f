import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

from acmn import cli
from acmn.config import read_stored
from acmn.sweeps import search
from acmn.sweeps.spec import Sweep, read_sweep
from tests.support import TINY, options

FIXED = TINY | {"train.epochs": 1, "wandb.mode": "disabled"}
SHIPPED = sorted((Path(__file__).parents[2] / "experiments" / "sweeps").glob("*.yaml"))


def write_sweep(folder, parameters, **rest):
    command = ["${env}", "${program}", "train", *options(FIXED), "${args}"]
    document = {"program": "acmn", "method": "grid", "command": command, "parameters": parameters} | rest
    (folder / "sweep.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
    return folder / "sweep.yaml"


def finished(out):
    return {path.parent: path.stat().st_mtime_ns for path in out.glob("*/result.json")}


def test_a_killed_sweep_finishes_without_repeating_a_trial_and_a_failure_stops_nothing(command, tmp_path):
    values = {"train.seed": {"values": [0, 1, 2]}, "data.fraction": {"values": [1, 0.9]}}
    values["text.parser"] = {"values": ["missing.conllu", "bundled"]}
    path, out = write_sweep(tmp_path, values), tmp_path / "out"
    with subprocess.Popen(
        [sys.executable, "-m", "acmn", "sweep", path, "--out", out, "--jobs", "2"]
    ) as process:
        while not finished(out) and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    time.sleep(0.2)
    before = finished(out)
    assert 0 < len(before) < 6
    command("sweep", path, "--out", out, "--jobs", "2")
    assert len(finished(out)) == 6 and before.items() <= finished(out).items()
    trials = json.loads((out / "trials.json").read_text()).values()
    assert [trial["status"] for trial in trials] == ["failed", "finished"] * 6
    assert all("no such file" in trial["error"] for trial in trials if trial["status"] == "failed")
    rows = command("report", out, "--format", "csv").splitlines()
    assert [row.split(",")[:2] for row in rows] == [["data.fraction", "seeds"], ["1.0", "3"], ["0.9", "3"]]


def test_a_sweep_runs_where_processes_cannot_fork(command, tmp_path, monkeypatch):
    monkeypatch.setattr("multiprocessing.get_all_start_methods", lambda: ["spawn"])
    command("sweep", write_sweep(tmp_path, {"train.seed": {"values": [0]}}), "--out", tmp_path / "out")
    assert len(finished(tmp_path / "out")) == 1


def test_bayes_carries_on_from_its_finished_trials(command, tmp_path):
    parameters = {"train.lr": {"distribution": "log_uniform_values", "min": "1e-4", "max": "1e-2"}}
    path = write_sweep(
        tmp_path, parameters, method="bayes", metric={"name": "validation/accuracy", "goal": "maximize"}
    )
    command("sweep", path, "--out", tmp_path / "out", "--count", 2)
    before = finished(tmp_path / "out")
    command("sweep", path, "--out", tmp_path / "out", "--count", 3)
    rates = {read_stored(run).train.lr for run in finished(tmp_path / "out")}
    assert before.items() < finished(tmp_path / "out").items()
    assert len(rates) == 3 and all(1e-4 <= rate <= 1e-2 for rate in rates)


def test_bayes_moves_toward_what_scored_well():
    parameters = {"train.lr": {"distribution": "log_uniform_values", "min": 1e-6, "max": 1}}
    sweep, history = Sweep(method="bayes", metric={"name": "train/loss"}, parameters=parameters), []
    for number in range(60):
        values = search.propose(sweep, history, number)
        history.append((values, max(values["train.lr"] / 1e-2, 1e-2 / values["train.lr"])))
    # By chance, a third of the draws would come within a factor of 10.
    assert sum(outcome < 10 for _, outcome in history[10:]) >= 25


@pytest.mark.parametrize(
    ("parameter", "low", "high", "median"),
    [
        ({"min": 1, "max": 3}, 1, 3, 2),
        ({"min": 1.0, "max": 3.0}, 1, 3, 2),
        ({"distribution": "log_uniform_values", "min": 1, "max": 100}, 1, 100, 10),
        ({"distribution": "log_uniform", "min": 0, "max": 2}, 1, 7.39, 2.72),
        ({"distribution": "q_uniform", "min": 8, "max": 24, "q": 8}, 8, 24, 16),
        ({"distribution": "inv_log_uniform_values", "min": 1, "max": 100}, 1, 100, 10),
        ({"distribution": "normal", "mu": 10, "sigma": 1}, 6.9, 13.1, 10),
        ({"distribution": "log_normal", "mu": 0, "sigma": 0.1}, 0.73, 1.36, 1),
        ({"distribution": "q_normal", "mu": 40, "sigma": 4, "q": 4}, 28, 52, 40),
        ({"values": [1, 2], "probabilities": [0.1, 0.9]}, 1, 2, 2),
    ],
)
def test_random_search_follows_the_distribution(parameter, low, high, median):
    sweep = Sweep(method="random", parameters={"train.lr": parameter})
    drawn = sorted(values["train.lr"] for values in search.planned(sweep, 999))
    assert (drawn[0], drawn[-1], drawn[499]) == pytest.approx((low, high, median), rel=0.15)
    assert search.planned(sweep, 3) == search.planned(sweep, 9)[:3]


@pytest.mark.parametrize(
    ("parameters", "rest", "cause"),
    [
        ({"train.seed": {"value": 0}}, {"early_terminate": {}}, "early_terminate is not implemented"),
        ({"train.seed": {"mean": 0}}, {}, "train.seed > mean is not implemented"),
        ({"train.sed": {"value": 0}}, {}, "did you mean train.seed"),
        ({"train.lr": {"values": [1, -1]}}, {}, "train.lr cannot be '-1'"),
        ({"model.ablation": {"values": ["none", "concat"]}}, {}, "needs model.variant paper"),
        ({"train.lr": {"min": 0.1, "max": 1}}, {}, "a grid needs values"),
        ({"train.seed": {"value": 0}}, {"method": "random"}, "needs run_cap"),
        (
            {"train.seed": {"value": 0}},
            {"method": "bayes", "run_cap": 1, "metric": {"name": "test/accuracy"}},
            "choose",
        ),
        ({"train.seed": {"value": 0}}, {"command": ["acmn", "train", "${args_json}"]}, "${args_json}"),
        ({"train.seed": {"value": 0}}, {"command": ["acmn", "train", "--plugin", "x.py"]}, "runs no code"),
        ({"train.seed": {"value": 0}}, {"command": ["acmn", "train", "clevr"]}, "needs --data.path"),
    ],
)
def test_a_bad_sweep_is_refused_by_name_before_any_trial(refusal, tmp_path, parameters, rest, cause):
    assert cause in refusal("sweep", write_sweep(tmp_path, parameters, **rest), "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_the_command_that_wandbs_agent_builds_means_the_same_run(path, monkeypatch, tmp_path):
    from wandb.sdk.launch.sweeps import utils

    monkeypatch.setitem(os.environ, "DATA", str(tmp_path))
    monkeypatch.chdir(path.parents[2])
    sweep, started = read_sweep(path), []

    def record(config, out):
        started.append(config)
        raise KeyboardInterrupt

    monkeypatch.setattr("acmn.training.train.train", record)
    for values in search.planned(sweep, None)[::3]:
        macros = utils.create_sweep_command_args({"args": {key: {"value": v} for key, v in values.items()}})
        words = utils.create_sweep_command(yaml.safe_load(path.read_text())["command"])
        assert words[:2] == ["${env}", "${program}"] and sweep.program == "acmn"
        cli.main([word for part in words[2:] for word in (macros["args"] if part == "${args}" else [part])])
        assert started.pop() == sweep.config(values, {})


def test_nested_parameters_and_a_grid_of_q_uniform_are_read(tmp_path):
    nested = {
        "train": {"parameters": {"lr": {"distribution": "q_uniform", "min": 0.1, "max": 0.3, "q": 0.1}}}
    }
    plan = search.planned(read_sweep(write_sweep(tmp_path, nested)), None)
    assert plan == [{"train.lr": 0.1}, {"train.lr": 0.2}, {"train.lr": 0.3}]


def test_a_sweep_ends_at_its_target_and_warns_of_log_uniforms_ends(tmp_path, capsys):
    parameters = {"train.weight_decay": {"distribution": "log_uniform", "min": 2e-5, "max": 5e-2}}
    metric = {"name": "validation/accuracy", "goal": "maximize", "target": 0.01}
    path = write_sweep(tmp_path, parameters, method="random", run_cap=5, metric=metric)
    assert cli.main(["sweep", str(path), "--out", str(tmp_path / "out"), "--jobs", "1"]) == 0
    assert len(finished(tmp_path / "out")) == 1
    assert "use log_uniform_values" in capsys.readouterr().err


def test_a_random_sweep_keeps_the_values_that_its_record_holds(command, tmp_path, monkeypatch):
    path = write_sweep(tmp_path, {"train.lr": {"min": 0.001, "max": 0.01}}, method="random", run_cap=1)
    with monkeypatch.context() as patch:
        patch.setattr(search, "planned", lambda *_: [{"train.lr": 0.005}])
        command("sweep", path, "--out", tmp_path / "out")
    command("sweep", path, "--out", tmp_path / "out")
    assert [read_stored(run).train.lr for run in finished(tmp_path / "out")] == [0.005]


def test_a_sweep_is_named_in_its_record_as_version_0_3_named_it():
    parameters = {"train.lr": {"min": 0.001, "max": 0.01}}
    sweep = Sweep(method="bayes", metric={"name": "train/loss"}, parameters=parameters)
    assert sweep.identity({}) == "ac74947ad8e9d9c3"
