"""Opening a run as its task's `Predictor`."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from acmn.calibration import Calibration
from acmn.data.vocabulary import Vocabulary
from acmn.errors import AcmnError, read_errors
from acmn.predictor import Predictor
from acmn.registry import TASKS
from acmn.run import RunFolder
from acmn.utils.device import choose_device, private_randomness
from acmn.utils.tensors import load_tensors

__all__ = ["TASKS", "open_run"]


def open_run(
    path: str | PathLike[str], device_name: str = "cpu", input_options: Mapping[str, Any] | None = None
) -> Predictor:
    """A cross-validation opens as its first fold. `input_options` name other files for its image input."""
    run = RunFolder(Path(path)).members()[0]
    device = choose_device(device_name)
    manifest = run.read_manifest()
    config = manifest.config.changed(input_options) if input_options else manifest.config
    if not run.best.exists():
        raise AcmnError(f"{run.best} is missing; the command that began this run will train it again")
    task: type[Predictor] = TASKS[config.head.task]
    preprocessor = task.build_preprocessor(
        config, run.load_parser(config), Vocabulary(manifest.vocabulary), device
    )

    checks = [("parser", manifest.parser, preprocessor.parser.identity)]
    if not input_options:
        checks.append(("image input", manifest.image_input, preprocessor.image_input.identity))
    # A run may list a stream that its task never read.
    if not all(identity in manifest.frozen for identity in preprocessor.frozen.identities):
        checks.append(("frozen models", manifest.frozen, preprocessor.frozen.identity))
    for part, stored, found in checks:
        if stored != found:
            raise AcmnError(f"{run.path} was trained with the {part} '{stored}', but finds '{found}'")
    preprocessor.image_input.state = load_tensors(run.input_state)
    preprocessor.channels = manifest.channels

    with private_randomness():
        model = task.build_model(config, manifest.sizes)
    with read_errors(run.best, RuntimeError):
        model.load_state_dict(load_tensors(run.best))
    predictor = task(config, preprocessor, manifest.answers, model.to(device).eval())
    if run.calibration.exists():
        predictor.calibration = Calibration.load(run.calibration)
    predictor.restore(run)
    return predictor
