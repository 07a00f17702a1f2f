"""Runs a sweep's trials in parallel, and only those that are missing."""

import os
import sys
from collections.abc import Iterator, Mapping
from multiprocessing.connection import wait
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from acmn.config import Config
from acmn.data.formats import format_of
from acmn.errors import AcmnError, warn
from acmn.plugins import LOADED_FILES
from acmn.run import RunFolder
from acmn.sweeps import search, trial
from acmn.sweeps.report import RECORD, read_trials
from acmn.sweeps.search import Values
from acmn.sweeps.spec import check_parameters, read_sweep
from acmn.training.checks import check_settings, refuse_edited_plugins
from acmn.training.train import check_stored_data
from acmn.utils.files import digest, lock_folder, read_json, write_json


class Runner:
    """`trials.json` holds each trial's folder, values and outcome, in the order that they began."""

    def __init__(self, path: Path, out: Path, overrides: Mapping[str, Any], count: int | None) -> None:
        """Checks the file, and every trial's settings."""
        self.out = out
        self.overrides = overrides
        self.sweep = read_sweep(path)
        try:
            self.preset = self.sweep.base()[0]
            check_parameters(self.sweep, overrides)
            self.plan = search.planned(self.sweep, count or self.sweep.run_cap)
            self._check_plan()
        except AcmnError as fault:
            raise AcmnError(f"{path}: {fault}") from None
        for name, own in self.sweep.parameters.items():
            if own.looks_mistaken:
                warn(
                    f"{path}: {own.distribution} takes logarithms as its ends, so {name} will run from "
                    f"{own.at(0)} to {own.at(1)}; for {own.min} to {own.max}, use log_uniform_values"
                )
        self.search = self.sweep.identity(overrides)
        self.trials: dict[str, dict[str, Any]] = {}

    def run(self, jobs: int | None) -> list[str]:
        """Returns a line for each trial that failed."""
        with lock_folder(self.out, "sweep", (self.out / RECORD).exists()):
            self.trials = read_trials(self.out)
            self._refuse_changed_inputs()
            write_json(self.out / RECORD, self.trials)
            (self.out / "logs").mkdir(exist_ok=True)
            return self._run_all(jobs)

    def _check_plan(self) -> None:
        is_bayes = self.sweep.method == "bayes"
        self.configs = [
            self._config(values) for values in self.plan + (search.extremes(self.sweep) if is_bayes else [])
        ]
        for config in self.configs:
            if format_of(config).needs_path:
                config.data.located()
        metric = self.sweep.metric
        chooses = is_bayes or (metric and metric.target is not None)
        if chooses and not (metric and metric.name.startswith(("validation/", "train/"))):
            raise AcmnError(
                "bayes or a target needs a metric such as validation/accuracy; the test must choose nothing"
            )

    def _refuse_changed_inputs(self) -> None:
        """A finished trial is kept only if its data and its plug-ins are still what they were."""
        paths = {config.data.path for config in self.configs}
        checked = set()
        for name in self.trials:
            run = RunFolder(self.out / name).members()[0]
            if not run.input_state.exists():
                continue
            settings = read_json(run.manifest)["settings"]
            if settings["data.path"] not in paths or not self._has_plugins_of(run):
                continue
            manifest = run.read_manifest()
            refuse_edited_plugins(run, manifest)
            data = {
                key: value
                for key, value in settings.items()
                if key.startswith(("data.", "image.", "train.init"))
            }
            stored = digest([data, read_json(run.result).get("data") if run.result.exists() else name])
            if stored not in checked:
                checked.add(stored)
                check_stored_data(run, manifest.config)

    def _has_plugins_of(self, run: RunFolder) -> bool:
        try:
            run.read_manifest()
        except AcmnError:  # It is another file's trial.
            return False
        return True

    def _run_all(self, jobs: int | None) -> list[str]:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(torch.cuda.device_count()))))
        gpus = visible.split(",") if torch.cuda.device_count() else []
        cores = torch.get_num_threads()
        jobs = max(1, min(jobs or len(gpus) or cores, len(self.plan)))
        context = trial.process_context()
        pending = self._pending()
        running: dict[int, Any] = {}
        failures: list[str] = []
        try:
            while True:
                for slot in set(range(jobs)) - set(running):
                    if started := next(pending, None):
                        name, config = started
                        gpu = {"CUDA_VISIBLE_DEVICES": gpus[slot % len(gpus)]} if gpus else {}
                        own = self._trial(name, config, max(1, cores // jobs), os.environ | gpu)
                        running[slot] = context.Process(target=trial.run_trial, args=(own,), name=name)
                        running[slot].start()
                if not running:
                    return failures
                ended = wait([process.sentinel for process in running.values()])
                for slot in [slot for slot, process in running.items() if process.sentinel in ended]:
                    running[slot].join()
                    failures += self._record(running.pop(slot).name)
        finally:
            for process in running.values():
                process.terminate()

    def _trial(self, name: str, config: Config, threads: int, environment: dict[str, str]) -> trial.Trial:
        folder = (self.out / name).absolute()
        return trial.Trial(
            config.flat(), config.given, list(LOADED_FILES), folder, self._log(name), threads, environment
        )

    def _pending(self) -> Iterator[tuple[str, Config]]:
        """Lazily, so that bayes and a target go by all the trials that have finished by then."""
        begun = set()
        earlier = {entry["searches"].get(self.search): entry["values"] for entry in self.trials.values()}
        for number, values in enumerate(self.plan):
            if self._has_reached_target():
                print("A trial has reached the metric's target, so no more begin", file=sys.stderr)
                return
            if self.sweep.method != "grid" and number in earlier:
                values = earlier[number]
            elif self.sweep.method == "bayes":
                values = search.propose(self.sweep, self._history(), number)
            config = self._config(values)
            name = config.folder_name(self.preset)
            entry = self.trials.setdefault(name, {"values": values, "searches": {}})
            entry["searches"].setdefault(self.search, number)
            if name not in begun:
                begun.add(name)
                run = RunFolder(self.out / name)
                is_finished = run.result.exists() and all(member.best.exists() for member in run.members())
                entry["status"] = "finished" if is_finished else "running"
                write_json(self.out / RECORD, self.trials)
                if not is_finished:
                    yield name, config

    def _config(self, values: Values) -> Config:
        config = self.sweep.config(values, self.overrides).with_absolute_paths()
        check_settings(config)
        return config

    def _has_reached_target(self) -> bool:
        metric = self.sweep.metric
        if not metric or metric.target is None:
            return False
        sign = 1 if metric.goal == "maximize" else -1
        return any(sign * outcome >= sign * metric.target for _, outcome in self._history())

    def _history(self) -> list[tuple[Values, float]]:
        metric = self.sweep.metric
        assert metric
        best = max if metric.goal == "maximize" else min
        history = []
        for name, entry in self.trials.items():
            run = RunFolder(self.out / name)
            if self.search in entry["searches"] and run.result.exists():
                curves = [member.logged(metric.name) for member in run.members()]
                if not all(curves):
                    raise AcmnError(f"{run.path} logged no {metric.name}, so the search has nothing to go by")
                history.append((entry["values"], fmean(map(best, curves))))
        return history

    def _log(self, name: str) -> Path:
        return (self.out / "logs" / f"{name}.log").absolute()

    def _record(self, name: str) -> list[str]:
        entry = self.trials[name]
        result = RunFolder(self.out / name).result
        label = " ".join(f"{key}={value}" for key, value in entry["values"].items())
        entry.pop("error", None)
        if result.exists():
            entry["status"] = "finished"
            outcome = f"accuracy {read_json(result)['metrics'].get('accuracy', 0):.2%}"
        else:
            log = self._log(name).read_text(errors="replace").strip() if self._log(name).exists() else ""
            entry["status"] = "failed"
            entry["error"] = log.splitlines()[-1] if log else "the process was killed"
            outcome = f"failed: {entry['error']}"
        write_json(self.out / RECORD, self.trials)
        print(f"{name}: {label}: {outcome}", file=sys.stderr)
        return [] if result.exists() else [f"{label}: {entry['error']}"]
