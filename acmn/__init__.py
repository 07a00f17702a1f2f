"""Visual reasoning on dependency trees."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

from acmn.errors import AcmnError

if TYPE_CHECKING:
    from acmn.predictor import Predictor

__all__ = ["AcmnError", "load"]


def load(run: str | PathLike[str], device: str = "cpu") -> Predictor:
    """Open a run folder, ready to `ask`."""
    from acmn.tasks import open_run  # Imported late, so that `acmn --help` needs no torch.

    return open_run(run, device)
