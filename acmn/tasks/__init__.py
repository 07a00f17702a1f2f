"""One predictor for each value of `head.task`, and opening a run as the right one."""

from os import PathLike
from pathlib import Path

import torch

from acmn.build import build_frozen, build_input
from acmn.data.preparation import Preparation
from acmn.data.vocabulary import Vocabulary
from acmn.errors import AcmnError, reading
from acmn.hardware import choose_device
from acmn.predictor import Predictor
from acmn.run import RunFolder
from acmn.tasks.few_shot import FewShot
from acmn.tasks.referring import Listener, Speaker
from acmn.tasks.sentiment import Sentiment
from acmn.tensors import load_tensors

TASKS: dict[str, type[Predictor]] = {
    "answer": Predictor,
    "sentiment": Sentiment,
    "refer": Listener,
    "speak": Speaker,
    "few-shot": FewShot,
}


def open_run(path: str | PathLike[str], device_name: str = "cpu") -> Predictor:
    """A cross-validation opens as its first fold."""
    run, device = RunFolder(Path(path)).members()[0], choose_device(device_name)
    manifest = run.read_manifest()
    config = manifest.config
    if not run.best.exists():
        raise AcmnError(f"{run.best} is missing; the command that began this run will carry on training it")
    parser, image_input, frozen = (
        run.load_parser(config),
        build_input(config.image, device),
        build_frozen(config, device),
    )
    for part, stored, found in (
        ("parser", manifest.parser, parser.identity),
        ("image input", manifest.image_input, image_input.identity),
        ("frozen models", manifest.frozen, frozen.identity),
    ):
        if stored != found:
            raise AcmnError(f"{run.path} was trained with the {part} '{stored}', but finds '{found}'")
    image_input.state = load_tensors(run.input_state)
    task = TASKS[config.head.task]
    with torch.random.fork_rng(devices=[]):
        model = task.build_model(config, manifest.sizes)
    with reading(run.best, RuntimeError):
        model.load_state_dict(load_tensors(run.best))
    preparation = Preparation(config, parser, Vocabulary(manifest.vocabulary), image_input, frozen)
    predictor = task(config, preparation, manifest.answers, model.to(device).eval())
    predictor.restore(run)
    return predictor
