"""One run from start to finish: prepare the data, train or resume, and score the best checkpoint."""

import sys
from contextlib import nullcontext
from pathlib import Path

from acmn.config import Config, read_stored, read_stored_settings
from acmn.data import folds
from acmn.data.formats import format_of
from acmn.data.record import HELD_OUT, TRAIN, UNUSED, DataRecord
from acmn.data.splits import DataSplits
from acmn.errors import AcmnError, warn
from acmn.evaluation.results import assess, over_folds, overlap, with_left_out
from acmn.evaluation.summary import describe_overlap
from acmn.metrics import Result
from acmn.run import RunFolder
from acmn.run_data import record_of, refuse_changed_data, splits_of
from acmn.training.auto import resolve_input, resolve_photographs, resolve_sizes, restore_auto
from acmn.training.checkpoint import recover_best
from acmn.training.checks import check_settings, refuse_edited_plugins, refuse_other_settings
from acmn.training.distributed import Distributed
from acmn.training.loop import Trainer
from acmn.training.setup import set_up
from acmn.training.tracking import Tracker, log_finished_run, print_upload_command
from acmn.usage import Usage, recording
from acmn.utils.built_in import is_built_in
from acmn.utils.files import lock_folder, read_json, write_json
from acmn.utils.launch import rank_and_size
from acmn.utils.tensors import load_tensors

USUAL_FOLDS = "10"


def train(config: Config, out: Path) -> Result:
    """Train into `out`, or carry on from what is there, and return what result.json holds."""
    result = train_run(config, out)
    if rank_and_size()[0] == 0:
        print_upload_command(RunFolder(out), config)
    return result


def train_run(config: Config, out: Path, splits: DataSplits | None = None) -> Result:
    """`train`, on given `splits` if there are any, and without its last word on W&B."""
    check_settings(config)
    if is_built_in(out):
        raise AcmnError(f"{out} is a built-in run, which cannot be written; start from it with --init")
    run = RunFolder(out)
    distributed = Distributed(config.train.device)
    config = _resolve_folds(config.with_absolute_paths())
    with lock_folder(out, "run", run.is_run) if distributed.is_main_process else nullcontext():
        if config.data.folds and config.data.fold is None:
            _cross_validate(config, run, distributed)
        else:
            _train_one(config, run, distributed, splits)
        distributed.barrier()
    return read_json(run.result)


def check_stored_data(run: RunFolder, config: Config) -> None:
    """Refuse if the data under the config's paths is not what the run, or its first fold, was trained on."""
    first = run.members()[0]
    if first.input_state.exists():
        paths = {"data.path": config.data.path, "data.images": config.data.images}
        splits = splits_of(first, first.read_manifest().config.changed(paths))
        refuse_changed_data(first, splits, record_of(splits))


def _resolve_folds(config: Config) -> Config:
    if not config.data.folds:
        return config
    is_divided = bool(set(format_of(config).labelled(config)) - {"train"})
    if config.data.folds == "auto":
        return config.changed({"data.folds": None if is_divided else USUAL_FOLDS})
    if is_divided:
        raise AcmnError(f"{config.data.path} has its own splits, so it cannot also take data.folds")
    return config


def _train_one(config: Config, run: RunFolder, distributed: Distributed, splits: DataSplits | None) -> None:
    with distributed.main_process_first():
        if run.is_cross_validation and run.fold(0).manifest.exists():
            raise AcmnError(f"{run.path} holds a cross-validation; choose another --out")
        if run.manifest.exists():
            earlier = run.read_manifest()
            config = restore_auto(config, earlier.settings)
            refuse_other_settings(run, earlier.config.defining(), config.defining())
            refuse_edited_plugins(run, earlier)
        goes_by_data = config.image.input == "auto"
        config = resolve_input(config, distributed.device)
        usage = Usage()
        with recording(usage):
            splits = splits or splits_of(run, config)
            record = record_of(splits)
        if run.manifest.exists():
            refuse_changed_data(run, splits, record)
        if distributed.is_main_process:
            recover_best(run)
        if run.result.exists():
            if distributed.is_main_process:
                log_finished_run(run, config)
            return

        if goes_by_data:
            config = resolve_photographs(config, splits.whole)
        config = resolve_sizes(config, splits.train)
        predictor, train = set_up(run, config, splits.train, record, usage, distributed.device)
        trainer = Trainer(run, predictor, train, distributed)
        if distributed.is_main_process:
            left_out = splits.left_out() | predictor.unlearnt(train)
            _announce(splits, record, left_out)
            validation = predictor.prepare(splits.validation)
            test = predictor.prepare(splits.test)
    if not distributed.is_main_process:
        trainer.work()
        return
    with Tracker(run, config, trainer.progress.rows) as tracker:
        trainer.fit(validation, tracker)
        predictor.model.load_state_dict(load_tensors(run.best))
        predictor.calibrate(run, train, validation)
        result = with_left_out(assess(predictor, splits, test, record, is_test=True), left_out)
        result |= {"data": record.digest, "train_seconds": trainer.progress.seconds}
        tracker.summarise(result)
    predictor.save_artifacts(run, splits.test)
    write_json(run.result, result)


def _cross_validate(config: Config, run: RunFolder, distributed: Distributed) -> None:
    """Each fold is a run folder inside this one. W&B gets one run, with a row for each fold."""
    count = folds.count_folds(str(config.data.folds))
    with distributed.main_process_first():
        # A command that was refused before its first fold began has left nothing to keep.
        if run.manifest.exists() or run.fold(0).manifest.exists():
            stored = read_stored(run.path)
            config = restore_auto(config, read_stored_settings(run.path))
            refuse_other_settings(run, stored.defining(), config.defining())
        else:
            _check_every_fold(config, run, count, distributed)
            if distributed.is_main_process:
                run.write_config(config.flat())
    is_finished = run.result.exists() and all(run.fold(fold).best.exists() for fold in range(count))
    results = []
    for fold in range(count):
        own = config.changed({"data.fold": fold, "wandb.mode": "disabled"})
        results.append(train_run(own, run.fold(fold).path))
    if not distributed.is_main_process:
        return
    if is_finished:
        log_finished_run(run, config)
        return
    rows = []
    for fold, result in enumerate(results):
        row = {"step": fold, "validation/accuracy": max(run.fold(fold).logged("validation/accuracy"))}
        rows.append(row | {f"fold/{key}": value for key, value in result["metrics"].items()})
    summary = over_folds(results) | {"train_seconds": sum(result["train_seconds"] for result in results)}
    # Its config holds the plug-ins' options only if the folds needed them.
    needed = run.fold(0).read_manifest().settings
    run.write_config({name: value for name, value in config.flat().items() if name in needed})
    with Tracker(run, config, rows) as tracker:
        tracker.summarise(summary)
    write_json(run.result, summary)


def _check_every_fold(config: Config, run: RunFolder, count: int, distributed: Distributed) -> None:
    """A fault in the last fold should not wait for the others to train."""
    config = resolve_input(config, distributed.device)
    for fold in range(count):
        splits_of(run.fold(fold), config.changed({"data.fold": fold})).record()


def _announce(splits: DataSplits, record: DataRecord, left_out: dict[str, int]) -> None:
    used, unused = (len(splits.cut[side].pictures) for side in (TRAIN, UNUSED))
    size = f"{len(splits.train.examples):,} examples about {len(splits.train.pictures):,} images"
    share = f" ({used / (used + unused):.0%} of the images, by data.fraction)" if unused else ""
    print(f"Training on {size}{share}", file=sys.stderr)
    for what, count in left_out.items():
        print(f"Left out {count:,} {what}", file=sys.stderr)
    if not splits.lessons:
        trained = DataRecord(
            record.rows, {side: units for side, units in record.sides.items() if side != HELD_OUT}
        )
        if seen := overlap(trained, splits.validation, splits.kind):
            warn(describe_overlap(seen, splits.validation.name))
    if seen := overlap(record, splits.test, splits.kind):
        warn(describe_overlap(seen, splits.test.name))
