"""What the commands do, from Python."""

from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from acmn.config import DEFAULT_PRESET, resolve
from acmn.predictor import Predictor
from acmn.public_data.catalogue import with_public_data
from acmn.tasks import open_run


def load(run: str | PathLike[str], device: str = "cpu") -> Predictor:
    """Open a run folder, ready to `ask`."""
    return open_run(run, device)


def train(
    preset: str | PathLike[str] = DEFAULT_PRESET,
    options: Mapping[str, Any] | None = None,
    *,
    out: str | PathLike[str] | None = None,
) -> dict[str, Any]:
    """Train or resume as `acmn train` does, and return what result.json holds, with the folder under `run`.

    `preset` may be a YAML file, and `options` are dotted, as in `{"train.lr": 1e-3}`.
    """
    from acmn.training import train as training  # `load` has no use for the optimizers or W&B.

    config = with_public_data(resolve(fspath(preset), options), fspath(preset))
    folder = Path(out) if out else Path("runs", config.folder_name(fspath(preset)))
    return training.train(config, folder) | {"run": str(folder)}
