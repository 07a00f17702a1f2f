"""One trial, in a process of its own. A fork server imports this once, so no trial waits for torch."""

import multiprocessing
import os
import sys
import threading
from pathlib import Path

import torch
import torch._dynamo  # The first optimizer would import it, in every trial.

from acmn.config import Config
from acmn.errors import AcmnError, within_memory
from acmn.training.train import train
from parsers import ParserError


def run_trial(config: Config, folder: Path, log: Path, threads: int, environment: dict[str, str]) -> None:
    threading.Thread(target=_end_with_the_sweep, daemon=True).start()
    os.environ.clear()
    os.environ.update(environment)
    torch.set_num_threads(threads)
    with log.open("w") as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
        os.dup2(file.fileno(), sys.stderr.fileno())
    try:
        with within_memory():
            train(config, folder)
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
