"""What the experiments share: their arguments, timed commands, and figures over seeds."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import psutil

ACMN = (sys.executable, "-m", "acmn")
SECONDS_BETWEEN_LOOKS = 0.02


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    unmapped_mb: float  # the peak without mapped files, which the system drops when it is short of memory


def arguments_of(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )


def as_options(settings: Mapping[str, object]) -> list[str]:
    return [f"--{key}={value}" for key, value in settings.items()]


def settings_from(options: Iterable[str]) -> dict[str, str]:
    """The reverse: `--train.epochs=1` and the like."""
    return dict(option.removeprefix("--").split("=", 1) for option in options)


def timed(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


@contextmanager
def empty_cache() -> Iterator[Path]:
    """For this process and those that it starts."""
    with TemporaryDirectory() as folder, patch.dict(os.environ, ACMN_CACHE=folder):
        yield Path(folder)


def cost_of(*command: object) -> Cost:
    """A child's peak memory starts from its parent's, so call this from a small process."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    watched, unmapped = psutil.Process(process.pid), 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        memory = watched.memory_info()
        unmapped = max(unmapped, memory.rss - memory.shared)
        time.sleep(SECONDS_BETWEEN_LOOKS)
    _, process.returncode, usage = ended
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 2**10, unmapped / 2**20)


def percent(fractions: Iterable[float]) -> str:
    """The mean, and the standard deviation where there is one."""
    values = [100 * fraction for fraction in fractions]
    return f"{fmean(values):.1f}" + (f" ± {stdev(values):.1f}" if len(values) > 1 else "")


def paired_gain(scores: Sequence[float], reference: Sequence[float]) -> str:
    """In points, with Student's interval over the differences at each seed or fold."""
    from scipy.stats import ttest_rel  # A process that times others has to stay small.

    gain = f"{100 * (fmean(scores) - fmean(reference)):+.1f}"
    if len(scores) < 2:
        return gain
    low, high = ttest_rel(scores, reference).confidence_interval()
    return f"{gain} ({100 * low:.1f} to {100 * high:.1f})"
