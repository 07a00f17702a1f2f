"""Runs a sweep's trials in parallel, and only those that are missing."""

import multiprocessing
import os
import sys
from collections.abc import Iterator, Mapping
from multiprocessing.connection import wait
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from acmn.config import Config
from acmn.data.formats import format_name
from acmn.errors import AcmnError
from acmn.files import claim, digest, read_json, write_json
from acmn.run import RunFolder
from acmn.sweeps import search, trial
from acmn.sweeps.search import Values
from acmn.sweeps.spec import read_sweep
from acmn.training.settle import check, with_absolute_paths

RECORD = "trials.json"


class Runner:
    """`trials.json` holds each trial's folder, values and outcome, in the order that they began."""

    def __init__(self, path: Path, out: Path, overrides: Mapping[str, Any], count: int | None) -> None:
        self.out, self.overrides, self.sweep = out, overrides, read_sweep(path)
        self.count = count or self.sweep.run_cap
        try:
            self.preset = self.sweep.base()[0]
            self.plan = search.planned(self.sweep, self.count)
            for values in self.plan + (search.extremes(self.sweep) if self.sweep.method == "bayes" else []):
                config = self._config(values)
                if format_name(config) != "sort-of-clevr":
                    config.data.located()
            if self.sweep.method == "bayes":
                metric = self.sweep.metric
                if not metric or not metric.name.startswith(("validation/", "train/")):
                    raise AcmnError(
                        "bayes needs a metric such as validation/accuracy; the test must choose nothing"
                    )
                search.propose(self.sweep, [], 0)
        except AcmnError as fault:
            raise AcmnError(f"{path}: {fault}") from None
        self.search = digest([self.sweep.model_dump(exclude={"run_cap"}), overrides])
        self.trials: dict[str, dict[str, Any]] = {}

    def run(self, jobs: int | None) -> list[str]:
        """Returns a line for each trial that failed."""
        with claim(self.out, "sweep", (self.out / RECORD).exists()):
            self.trials = read_json(self.out / RECORD) if (self.out / RECORD).exists() else {}
            write_json(self.out / RECORD, self.trials)
            (self.out / "logs").mkdir(exist_ok=True)
            return self._run_all(jobs)

    def _run_all(self, jobs: int | None) -> list[str]:
        gpus = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(torch.cuda.device_count()))))
        devices = gpus.split(",") if torch.cuda.device_count() else []
        cores = torch.get_num_threads()
        jobs = max(1, min(jobs or len(devices) or cores, len(self.plan)))
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([trial.__name__])
        pending, running, failures = self._pending(), dict[int, Any](), list[str]()
        try:
            while True:
                for seat in set(range(jobs)) - set(running):
                    if started := next(pending, None):
                        name, config = started
                        gpu = {"CUDA_VISIBLE_DEVICES": devices[seat % len(devices)]} if devices else {}
                        arguments = (
                            config,
                            (self.out / name).absolute(),
                            self._log(name),
                            max(1, cores // jobs),
                            os.environ | gpu,
                        )
                        running[seat] = context.Process(target=trial.run_trial, args=arguments, name=name)
                        running[seat].start()
                if not running:
                    return failures
                ended = wait([process.sentinel for process in running.values()])
                for seat in [seat for seat, process in running.items() if process.sentinel in ended]:
                    running[seat].join()
                    failures += self._record(running.pop(seat).name)
        finally:
            for process in running.values():
                process.terminate()

    def _pending(self) -> Iterator[tuple[str, Config]]:
        """Lazily, so that bayes proposes each trial from all that have finished by then."""
        begun = set()
        for number, values in enumerate(self.plan):
            if self.sweep.method == "bayes":
                earlier = [
                    t["values"] for t in self.trials.values() if t["searches"].get(self.search) == number
                ]
                values = earlier[0] if earlier else search.propose(self.sweep, self._history(), number)
            config = self._config(values)
            name = config.folder_name(self.preset)
            entry = self.trials.setdefault(name, {"values": values, "searches": {}})
            entry["searches"].setdefault(self.search, number)
            is_finished = RunFolder(self.out / name).result.exists()
            if name not in begun:
                begun.add(name)
                entry["status"] = "finished" if is_finished else "running"
                write_json(self.out / RECORD, self.trials)
                if not is_finished:
                    yield name, config

    def _config(self, values: Values) -> Config:
        config = with_absolute_paths(self.sweep.config(values, self.overrides))
        check(config)
        return config

    def _history(self) -> list[tuple[Values, float]]:
        assert self.sweep.metric
        metric, history = self.sweep.metric, []
        for name, entry in self.trials.items():
            if self.search in entry["searches"] and (run := RunFolder(self.out / name)).result.exists():
                curves = [member.logged(metric.name) for member in run.members()]
                if not all(curves):
                    raise AcmnError(f"{run.path} logged no {metric.name}, so bayes has nothing to go by")
                history.append(
                    (entry["values"], fmean(map(max if metric.goal == "maximize" else min, curves)))
                )
        return history

    def _log(self, name: str) -> Path:
        return (self.out / "logs" / f"{name}.log").absolute()

    def _record(self, name: str) -> list[str]:
        entry, result = self.trials[name], RunFolder(self.out / name).result
        label = " ".join(f"{key}={value}" for key, value in entry["values"].items())
        entry.pop("error", None)
        if result.exists():
            entry["status"] = "finished"
            outcome = f"accuracy {read_json(result)['metrics'].get('accuracy', 0):.2%}"
        else:
            lines = (
                self._log(name).read_text(errors="replace").strip().splitlines()
                if self._log(name).exists()
                else []
            )
            entry |= {"status": "failed", "error": lines[-1] if lines else "the process was killed"}
            outcome = f"failed: {entry['error']}"
        write_json(self.out / RECORD, self.trials)
        print(f"{name}: {label}: {outcome}", file=sys.stderr)
        return [] if result.exists() else [f"{label}: {entry['error']}"]
