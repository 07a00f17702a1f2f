"""One run from start to finish: prepare the data, train or resume, and score the best checkpoint."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from acmn.build import build_input, build_model
from acmn.config import Config, from_flat
from acmn.data.dataset import Dataset, parse_split
from acmn.data.example import Split
from acmn.data.formats import read_split, read_training_splits
from acmn.data.vocabulary import Vocabulary
from acmn.errors import AcmnError
from acmn.files import cache_dir, digest, read_json, write_json
from acmn.hardware import choose_device, choose_precision
from acmn.predictor import Predictor
from acmn.run import Manifest, RunFolder
from acmn.tensors import load_tensors
from acmn.training.loop import Trainer
from acmn.training.metrics import score
from acmn.training.tracking import Tracker

LOCK = ".lock"


def train(config: Config, out: Path) -> dict[str, Any]:
    """Train into `out`, or carry on from what is there, and return what result.json holds."""
    run = RunFolder(out)
    device = choose_device(config.train.device)
    with _claim(run):
        earlier = run.read_manifest() if run.manifest.exists() else None
        config = _settle(config, earlier, device)
        if earlier:
            _refuse_changes(run, earlier.config.defining(), config.defining())
        if earlier and run.result.exists():
            return read_json(run.result)

        training, selection = read_training_splits(config)
        report = read_split(config)
        predictor, dataset = _prepare(run, config, training, selection, earlier, device)
        selection_set, report_set = predictor.prepare(selection), predictor.prepare(report)
        trainer = Trainer(run, predictor, device)
        with Tracker(run, config, trainer.progress.rows) as tracker:
            trainer.fit(dataset, selection_set, tracker)
            predictor.model.load_state_dict(load_tensors(run.best))
            result = score(report, predictor.predict(report_set)) | {
                "train_seconds": trainer.progress.seconds
            }
            tracker.publish()
            tracker.summarise(result)
        _save_sample(run, predictor, report)
        write_json(run.result, result)
        return result


@contextmanager
def _claim(run: RunFolder) -> Iterator[None]:
    occupied = run.path.is_file() or any(run.path.glob("[!.]*"))
    if occupied and not run.manifest.exists():
        raise AcmnError(f"{run.path} exists and is not a run folder; choose another --out")
    run.path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(run.path / LOCK).acquire(timeout=0)
    except Timeout:
        raise AcmnError(f"another process is training in {run.path}") from None
    with lock:
        yield


def _settle(config: Config, earlier: Manifest | None, device: torch.device) -> Config:
    """Pin down what depends on this machine or this folder, so that the run means the same anywhere."""
    settings = config.flat()
    if config.image.precision == "auto":
        settings["image.precision"] = (
            earlier.config.image.precision if earlier else choose_precision("auto", device)
        )
    for option in ("data.path", "text.parser", "image.backbone"):
        if (
            settings[option] not in (None, "bundled", "stanford")
            and Path(settings[option]).expanduser().exists()
        ):
            settings[option] = str(Path(settings[option]).expanduser().resolve())
    return from_flat(settings)


def _refuse_changes(run: RunFolder, stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    for key, value in wanted.items():
        if stored[key] != value:
            raise AcmnError(
                f"{run.path} holds a run with {key} {stored[key]}, not {value}; choose another --out"
            )


def _prepare(
    run: RunFolder,
    config: Config,
    split: Split,
    selection: Split,
    earlier: Manifest | None,
    device: torch.device,
) -> tuple[Predictor, Dataset]:
    for labelled in (split, selection):
        for index, example in enumerate(labelled.examples):
            if example.answer is None:
                raise AcmnError(f"{labelled.locate(index)}: it has no answer to learn from")
    size = f"{len(split.examples):,} questions about {len(split.pictures):,} images"
    share = f" ({config.data.fraction:.0%} of the images, with all their questions)"
    print(f"Training on {size}{share if config.data.fraction < 1 else ''}", file=sys.stderr)
    answers = [answer for answer, _ in Counter(str(e.answer) for e in split.examples).most_common()]
    parser, vocabulary = run.load_parser(config), Vocabulary()
    corpus, trees = parse_split(split, parser, config.text.layout, vocabulary.learn)
    image_input = build_input(config.image, device)
    if earlier and run.input_state.exists():
        image_input.state = load_tensors(run.input_state)
    else:
        image_input.fit(split, cache_dir() / "images")
    images = image_input.encode(split, cache_dir() / "images")

    manifest = Manifest(
        settings=config.flat(),
        parser=parser.identity,
        image_input=image_input.identity,
        data=digest([(e.picture, e.text, e.answer) for e in split.examples]),
        channels=images.shape[-1],
        vocabulary=vocabulary.words,
        answers=answers,
    )
    if earlier:
        identities = {"parser", "image_input", "data"}
        _refuse_changes(run, earlier.model_dump(include=identities), manifest.model_dump(include=identities))
    if not run.input_state.exists():
        run.create(manifest, parser, image_input.state)
    torch.manual_seed(config.train.seed)
    model = build_model(config, vocabulary.size, len(answers), manifest.channels)
    predictor = Predictor(config, parser, image_input, vocabulary, answers, model)
    return predictor, Dataset(split, corpus, trees, images, answers)


def _save_sample(run: RunFolder, predictor: Predictor, split: Split) -> None:
    example = max((e for e in split.examples if e.picture == 0), key=lambda e: len(e.text))
    name = f"sample{predictor.image_input.sample_suffix}"
    predictor.image_input.save_sample(split.pictures[example.picture], run.path / name)
    write_json(run.path / "sample-question.json", {"image": name, "question": example.text})
