"""One trial, in a process of its own. A fork server imports this once, so no trial waits for torch."""

import multiprocessing
import os
import sys
import threading
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch._dynamo  # The first optimizer would import it, in every trial.

from acmn.config import Config
from acmn.errors import AcmnError, memory_errors
from acmn.plugins import load_plugin
from acmn.training.train import train
from parsers import ParserError


class Trial(NamedTuple):
    """What its process is sent."""

    settings: dict[str, Any]
    given: frozenset[str]
    plugins: list[Path]
    folder: Path
    log: Path
    threads: int
    environment: dict[str, str]


def process_context() -> Any:
    """Windows cannot fork, so there each trial imports torch anew."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    return context


def run_trial(trial: Trial) -> None:
    """Ends the process with a one-line message if the trial is refused."""
    threading.Thread(target=_end_with_the_sweep, daemon=True).start()
    os.environ.clear()
    os.environ.update(trial.environment)
    torch.set_num_threads(trial.threads)
    with trial.log.open("w") as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
        os.dup2(file.fileno(), sys.stderr.fileno())
    try:
        with memory_errors():
            for plugin in trial.plugins:
                load_plugin(plugin)
            train(Config(trial.settings, trial.given), trial.folder)
    except (AcmnError, ParserError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("interrupted")


def _end_with_the_sweep() -> None:
    """Or a killed sweep would leave its trials holding their folders."""
    sweep = multiprocessing.parent_process()
    assert sweep
    sweep.join()
    os._exit(1)
