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
from acmn.errors import reading, writing
from acmn.explain import to_svg
from acmn.files import digest, write_text
from acmn.run import RunFolder


class Tracker:
    """Rows reach W&B only once a checkpoint covers them, so that a resumed run logs no step twice."""

    def __init__(self, run: RunFolder, config: Config, rows: list[dict[str, float]]) -> None:
        self.rows = rows
        self._run = run
        self._sent_marker = run.path / "wandb" / "rows-sent"
        self._sent = int(self._sent_marker.read_text()) if self._sent_marker.exists() else 0
        write_text(run.metrics, "".join(json.dumps(row) + "\n" for row in rows))
        self._mode = wandb_mode(config)
        self._wandb = (
            None
            if self._mode == "disabled"
            else _start(run.path, config, self._mode, run.config.stat().st_mtime_ns)
        )

    def log(self, row: dict[str, float]) -> None:
        self.rows.append(row)
        with writing(self._run.metrics), self._run.metrics.open("a") as file:
            file.write(json.dumps(row) + "\n")

    def publish(self, explain: Callable[[], list[Answer]] | None = None) -> None:
        """Send the new rows, the last of them with a table of the trees that `explain` returns."""
        if self._wandb:
            for row in self.rows[self._sent :]:
                trees = {"validation/trees": _table(explain())} if explain and row is self.rows[-1] else {}
                self._wandb.log(row | trees)
            self._sent = len(self.rows)
            write_text(self._sent_marker, str(self._sent))

    def summarise(self, result: dict[str, Any]) -> None:
        if self._wandb:
            scores = {f"{result['split']}/{key}": value for key, value in result["metrics"].items()}
            spread = {f"spread/{key}": value for key, value in result.get("spread", {}).items()}
            self._wandb.summary.update(scores | spread | {"train_seconds": result["train_seconds"]})
            if tables := _result_tables(result):
                self._wandb.log(tables)

    def __enter__(self) -> "Tracker":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._wandb:
            self._wandb.finish(exit_code=int(error is not None))
        if self._mode == "offline" and error is None:
            folders = sorted(map(str, (self._run.path / "wandb").glob("offline-run-*")))
            print(f"To upload the logs: wandb sync {shlex.join(folders)}", file=sys.stderr)


def wandb_mode(config: Config) -> str:
    under_agent = "WANDB_SWEEP_ID" in os.environ
    return config.wandb.mode or os.environ.get("WANDB_MODE") or ("online" if under_agent else "offline")


def _table(answers: list[Answer]) -> Any:
    import wandb

    rows = [
        [
            a.example.text,
            a.example.answer,
            a.answer,
            a.confidence,
            wandb.Html(to_svg(a), data_is_not_path=True),
        ]
        for a in answers
    ]
    return wandb.Table(columns=["question", "truth", "answer", "confidence", "tree"], data=rows)


def _result_tables(result: dict[str, Any]) -> dict[str, Any]:
    import wandb

    tables, metrics = {}, result["metrics"]
    if matrix := result.get("confusion"):
        rows = [[truth, *row.values()] for truth, row in matrix.items()]
        tables["confusion"] = wandb.Table(
            columns=["true", *(f"predicted {label}" for label in matrix)], data=rows
        )
    if streams := dict.fromkeys(key.split("/")[1] for key in metrics if key.startswith("stream/")):
        columns = ["accuracy", "f1/weighted"]
        rows = [[name, *(metrics[f"stream/{name}/{key}"] for key in columns)] for name in streams]
        tables["streams"] = wandb.Table(columns=["stream", *columns], data=rows)
    return tables


def log_table(folder: Path, config: Config, records: list[dict[str, Any]]) -> None:
    """As a W&B run of its own."""
    if (mode := wandb_mode(config)) != "disabled":
        with _start(folder, config, mode, time.time_ns()) as started:
            import wandb

            started.log({"report": wandb.Table(list(records[0]), [list(row.values()) for row in records])})


def _start(folder: Path, config: Config, mode: str, created: int) -> Any:
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # Or wandb reports to Sentry even offline.
    import wandb

    folder = folder.absolute()
    with reading("the W&B service", wandb.Error):
        started = wandb.init(
            project=config.wandb.project,
            name=folder.name,
            id=os.environ.get("WANDB_RUN_ID") or digest([config.defining(), created]),
            resume="allow" if mode == "online" else None,
            dir=folder,
            config=config.flat(),
            settings=wandb.Settings(mode=mode, silent=mode != "online", console="off"),
        )
    started.define_metric("*", step_metric="step")
    return started
