"""One run from start to finish: prepare the data, train or resume, and score the best checkpoint."""

from contextlib import nullcontext
from pathlib import Path

from acmn.config import Config, read_stored
from acmn.data import folds
from acmn.data.parts import Parts
from acmn.errors import AcmnError
from acmn.evaluation import assess, over_folds
from acmn.files import claim, read_json, write_json
from acmn.run import RunFolder
from acmn.scoring import Result
from acmn.tensors import load_tensors
from acmn.training.loop import Trainer
from acmn.training.settle import as_before, check, settle, with_absolute_paths
from acmn.training.start import announce, refuse_changes, start
from acmn.training.team import Team
from acmn.training.tracking import Tracker

USUAL_FOLDS = "10"


def train(config: Config, out: Path) -> Result:
    """Train into `out`, or carry on from what is there, and return what result.json holds."""
    check(config)
    run, team, config = RunFolder(out), Team(config.train.device), with_absolute_paths(config)
    if config.data.folds and not run.result.exists():
        is_divided = set(Parts(config).labelled) != {"train"}
        if is_divided and config.data.folds != "auto":
            raise AcmnError(f"{config.data.path} has its own splits, so it cannot also take data.folds")
        if config.data.folds == "auto":
            config = config.changed({"data.folds": None if is_divided else USUAL_FOLDS})
    elif config.data.folds == "auto":
        config = config.changed({"data.folds": USUAL_FOLDS if read_stored(out).data.folds else None})
    with claim(out, "run", run.manifest.exists() or run.is_cross_validation) if team.leads else nullcontext():
        (_cross_validate if config.data.folds and config.data.fold is None else _train_one)(config, run, team)
        team.wait()
    return read_json(run.result)


def _train_one(config: Config, run: RunFolder, team: Team) -> None:
    with team.leader_first():
        if run.is_cross_validation:
            raise AcmnError(f"{run.path} holds a cross-validation; choose another --out")
        earlier = run.read_manifest() if run.manifest.exists() else None
        if earlier:
            config = as_before(config, earlier.config)
            refuse_changes(run, earlier.config.defining(), config.defining())
            if run.result.exists():
                return
        config, parts = settle(config, team.device)
        if team.leads:
            announce(config, parts.train)
        predictor, dataset = start(run, config, parts, earlier, team.device)
        trainer = Trainer(run, predictor, team)
        if team.leads:
            selection, report = predictor.prepare(parts.selection), predictor.prepare(parts.report)
    if not team.leads:
        return trainer.follow(dataset)
    with Tracker(run, config, trainer.progress.rows) as tracker:
        trainer.fit(dataset, selection, tracker)
        predictor.model.load_state_dict(load_tensors(run.best))
        result = assess(predictor, parts, report) | {"train_seconds": trainer.progress.seconds}
        tracker.publish()
        tracker.summarise(result)
    predictor.finish(run, parts.report)
    write_json(run.result, result)


def _cross_validate(config: Config, run: RunFolder, team: Team) -> None:
    """Each fold is a run folder inside this one. W&B gets one run, with a row for each fold."""
    count = folds.count(str(config.data.folds))
    with team.leader_first():
        if run.config.exists():
            refuse_changes(run, read_stored(run.path).defining(), config.defining())
        if run.result.exists():
            return
        for fold in range(count):  # A fault in the last fold should not wait for the others to train.
            _ = Parts(config.changed({"data.fold": fold})).train
        if team.leads:
            run.write_config(config)
    results = [
        train(config.changed({"data.fold": fold, "wandb.mode": "disabled"}), run.fold(fold).path)
        for fold in range(count)
    ]
    if team.leads:
        rows = [
            {"step": fold, "validation/accuracy": max(run.fold(fold).logged("validation/accuracy"))}
            | {f"fold/{key}": value for key, value in result["metrics"].items()}
            for fold, result in enumerate(results)
        ]
        summary = over_folds(results) | {"train_seconds": sum(result["train_seconds"] for result in results)}
        with Tracker(run, config, rows) as tracker:
            tracker.publish()
            tracker.summarise(summary)
        write_json(run.result, summary)
