"""What a run starts from: its data made ready, and weights that are new or another run's."""

import sys
from pathlib import Path
from typing import Any

import torch

from acmn.build import WORDS, build_frozen, build_input
from acmn.config import Config
from acmn.data.dataset import Dataset
from acmn.data.example import Split
from acmn.data.inputs import fingerprints
from acmn.data.parts import Parts
from acmn.data.preparation import Preparation
from acmn.data.vocabulary import Vocabulary
from acmn.errors import AcmnError
from acmn.files import cache_dir
from acmn.heads import Model
from acmn.options import GRID_INPUTS
from acmn.predictor import Predictor
from acmn.run import Manifest, RunFolder
from acmn.tasks import TASKS
from acmn.tensors import load_tensors


def start(
    run: RunFolder, config: Config, parts: Parts, earlier: Manifest | None, device: torch.device
) -> tuple[Predictor, Dataset]:
    task, split = TASKS[config.head.task], parts.train
    _inspect(config, parts)
    # Lessons are studied with the first weights, on resuming too.
    needs_init = config.data.lessons or not run.last.exists()
    init = RunFolder(Path(config.train.init)).members()[0] if config.train.init and needs_init else None
    inherited = earlier or (init.read_manifest() if init else None)
    same_task = inherited and inherited.config.head.task == config.head.task
    answers = list(
        dict.fromkeys(
            [*(inherited.answers if inherited and same_task else ()), *task.name_answers(config, split)]
        )
    )

    image_input = build_input(config.image, device)
    if fitted := next((folder for folder in (run, init) if folder and folder.input_state.exists()), None):
        image_input.state = load_tensors(fitted.input_state)
    else:
        image_input.fit(split, cache_dir() / "features")
    vocabulary, frozen = Vocabulary(inherited.vocabulary if inherited else ()), build_frozen(config, device)
    preparation = Preparation(config, run.load_parser(config), vocabulary, image_input, frozen)
    dataset = preparation.dataset(split, answers, learn=True)

    widths = {WORDS: dataset.corpus.vectors, **dataset.streams}
    manifest = Manifest(
        settings=config.flat(),
        parser=preparation.parser.identity,
        image_input=image_input.identity,
        frozen=frozen.identity,
        data=split.identity(),
        channels=dataset.images.shape[-1],
        widths={name: rows.shape[-1] for name, rows in widths.items() if rows is not None},
        vocabulary=vocabulary.words,
        answers=answers,
    )
    if earlier:
        identities = {"parser", "image_input", "frozen", "data"}
        refuse_changes(run, earlier.model_dump(include=identities), manifest.model_dump(include=identities))
    torch.manual_seed(config.train.seed)
    model = task.build_model(config, manifest.sizes)
    if init:
        _take_weights(model, init, manifest)
    if not run.input_state.exists():
        run.create(manifest, preparation.parser, image_input.state)
    model.study(dataset)
    return task(config, preparation, answers, model.to(device)), dataset


def refuse_changes(run: RunFolder, stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    for key, value in wanted.items():
        if stored[key] != value:
            raise AcmnError(
                f"{run.path} holds a run with {key} {stored[key]}, not {value}; choose another --out"
            )


def announce(config: Config, split: Split) -> None:
    size = f"{len(split.examples):,} examples about {len(split.pictures):,} images"
    share = f" ({config.data.fraction:.0%} of the images, with all their questions)"
    print(f"Training on {size}{share if config.data.fraction < 1 else ''}", file=sys.stderr)
    for what, count in split.left_out.items():
        print(f"Left out {count:,} {what}", file=sys.stderr)


def _inspect(config: Config, parts: Parts) -> None:
    """Finds a missing answer or image before minutes go into parsing and features."""
    parts.train.require_answers()
    parts.selection.require_answers()
    if config.image.input in GRID_INPUTS:
        for split in (parts.train, parts.selection, parts.report):
            fingerprints(split)


def _take_weights(model: Model, init: RunFolder, manifest: Manifest) -> None:
    """New words and answers come after the old ones, so a grown table starts with the old one's rows."""
    theirs = init.read_manifest()
    if (theirs.frozen, theirs.channels) != (manifest.frozen, manifest.channels):
        raise AcmnError(
            f"{init.path} was trained on other features than this run's, so it cannot be the start"
        )
    same_task = theirs.config.head.task == manifest.config.head.task
    own = model.state_dict()
    for name, old in load_tensors(init.best).items():
        if name.startswith("trunk.") or (same_task and name in own):
            if name not in own or own[name].shape[1:] != old.shape[1:] or own[name].shape < old.shape:
                raise AcmnError(
                    f"{init.path} has another model ({name}); with --init, keep its model options"
                )
            (own[name][: len(old)] if old.ndim else own[name]).copy_(old)
