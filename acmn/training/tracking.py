"""Logs to metrics.jsonl and to Weights & Biases. This is the only module that imports wandb."""

import json
import os
import shlex
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from typing import Any

from acmn.answer import Answer
from acmn.config import Config
from acmn.errors import read_errors, write_errors
from acmn.explain import to_svg
from acmn.metrics import Result
from acmn.registry import TASKS
from acmn.run import RunFolder
from acmn.utils.files import digest, read_json, write_text


class Tracker:
    """Rows reach W&B only once a checkpoint covers them, so that a resumed run logs no step twice."""

    def __init__(self, run: RunFolder, config: Config, rows: list[dict[str, float]]) -> None:
        """`rows` are those of the steps so far, and the list that `log` adds to."""
        self.rows = rows
        self._run = run
        self._task = config.head.task
        write_text(run.metrics, "".join(json.dumps(row) + "\n" for row in rows))
        mode = wandb_mode(config)
        id = os.environ.get("WANDB_RUN_ID") or digest([config.defining(), run.config.stat().st_mtime_ns])
        self._wandb = None if mode == "disabled" else _start(run.path, config, mode, id)
        # Online, W&B resumes its run. Offline it starts a new folder, which must then hold every row.
        self._sent_marker = run.path / "wandb" / f"rows-sent-{mode}-{digest(id)}"
        self._sent = (
            int(self._sent_marker.read_text()) if mode == "online" and self._sent_marker.exists() else 0
        )

    def log(self, row: dict[str, float]) -> None:
        """To metrics.jsonl, at once."""
        self.rows.append(row)
        with write_errors(self._run.metrics), self._run.metrics.open("a") as file:
            file.write(json.dumps(row) + "\n")

    def publish(self, explain: Callable[[], list[Answer]] | None = None) -> None:
        """Send the new rows, the last of them with a table of the trees that `explain` returns."""
        if not self._wandb:
            return
        for row in self.rows[self._sent :]:
            trees = {"validation/trees": _trees_table(explain())} if explain and row is self.rows[-1] else {}
            self._wandb.log(row | trees)
        self._sent = len(self.rows)
        write_text(self._sent_marker, str(self._sent))

    def summarise(self, result: Result) -> None:
        """Send any rows that are left, and the result."""
        self.publish()
        if not self._wandb:
            return
        scores = {f"{result['split']}/{key}": value for key, value in result["metrics"].items()}
        spread = {f"spread/{key}": value for key, value in result.get("spread", {}).items()}
        self._wandb.summary.update(scores | spread | {"train_seconds": result["train_seconds"]})
        if tables := TASKS[self._task].tables(result):
            self._wandb.log({name: _table(records) for name, records in tables.items()})

    def __enter__(self) -> "Tracker":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._wandb:
            self._wandb.finish(exit_code=int(error is not None))


def wandb_mode(config: Config) -> str:
    """Offline, unless asked or under `wandb agent`."""
    under_agent = "WANDB_SWEEP_ID" in os.environ
    return config.wandb.mode or os.environ.get("WANDB_MODE") or ("online" if under_agent else "offline")


def log_finished_run(run: RunFolder, config: Config) -> None:
    """`wandb agent` may repeat a trial. It has made a new W&B run for it, which gets the stored curves."""
    if "WANDB_RUN_ID" in os.environ and wandb_mode(config) != "disabled":
        with Tracker(run, config, run.rows()) as tracker:
            tracker.summarise(read_json(run.result))


def print_upload_command(run: RunFolder, config: Config) -> None:
    """The newest offline folder holds the whole run. An older one has the same id, and could replace it."""
    folders = list((run.path / "wandb").glob("offline-run-*"))
    if folders and wandb_mode(config) == "offline":
        print(f"To upload the logs: wandb sync {shlex.quote(str(max(folders)))}", file=sys.stderr)


def log_table(folder: Path, config: Config, records: list[dict[str, Any]]) -> None:
    """As a W&B run of its own."""
    mode = wandb_mode(config)
    if mode != "disabled":
        with _start(folder, config, mode, digest(time.time_ns())) as started:
            started.log({"report": _table(records)})


def _table(records: list[dict[str, Any]]) -> Any:
    import wandb

    return wandb.Table(columns=list(records[0]), data=[list(record.values()) for record in records])


def _trees_table(answers: list[Answer]) -> Any:
    import wandb

    rows = []
    for answer in answers:
        tree = wandb.Html(to_svg(answer), data_is_not_path=True)
        rows.append([answer.example.text, answer.example.answer, answer.answer, answer.confidence, tree])
    return wandb.Table(columns=["question", "truth", "answer", "confidence", "tree"], data=rows)


def _start(folder: Path, config: Config, mode: str, id: str) -> Any:
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # Or wandb reports to Sentry even offline.
    import wandb

    folder = folder.absolute()
    with read_errors("the W&B service", wandb.Error):
        started = wandb.init(
            project=config.wandb.project,
            name=folder.name,
            id=id,
            resume="allow" if mode == "online" else None,
            dir=folder,
            config=config.flat(),
            settings=wandb.Settings(mode=mode, silent=mode != "online", console="off"),
        )
    started.define_metric("*", step_metric="step")
    return started
