"""A stored run and its data: what it remembers, and whether that is still what the data holds."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from acmn.config import Config
from acmn.data.identity import cached_file_digest
from acmn.data.record import DataRecord, Sides
from acmn.data.splits import DataSplits
from acmn.data.unrecorded import UnrecordedSplits
from acmn.errors import AcmnError, warn
from acmn.run import RunFolder
from acmn.usage import recording

# Options that name a file whose content decides what is learnt, and is not among the rows.
SIDE_FILES = ("head.importance", "image.regions")
NOTHING_RECORDED = DataRecord(np.zeros((0, 3), np.uint32), {})


def recorded_data(run: RunFolder, moved_to: Config | None = None) -> DataRecord | None:
    """The run's record. For a run without one, it is made again if its data is still there and unchanged."""
    if run.data.exists():
        return DataRecord.load(run.data)
    manifest = run.read_manifest()
    for config in filter(None, (moved_to, manifest.config)):
        with suppress(AcmnError), recording(None):
            splits = UnrecordedSplits(config)
            if splits.train.order_digest() == manifest.data:
                return splits.record()
    return None


def parent_sides(config: Config) -> Sides:
    """What the run that `--init` names was trained, chosen and tested on."""
    if not config.train.init:
        return {}
    parent = RunFolder(Path(config.train.init)).members()[0]
    if record := recorded_data(parent):
        return record.for_child()
    warn(
        f"{parent.path} does not record its images and its data is gone or changed, so some may now be tested"
    )
    return {}


def splits_of(run: RunFolder, config: Config) -> DataSplits:
    """The splits that a run in this folder trains on: a new one's, or those that it began with."""
    if run.data.exists():
        return DataSplits(config, DataRecord.load(run.data).parent)
    if run.input_state.exists():
        return UnrecordedSplits(config)
    return DataSplits(config, parent_sides(config))


def record_of(splits: DataSplits) -> DataRecord:
    """The splits' record, with the hashes of the other files that decide the run."""
    settings = splits.config.flat()
    files = {option: Path(settings[option]) for option in SIDE_FILES if settings[option]}
    if settings["train.init"]:
        files["train.init"] = RunFolder(Path(settings["train.init"])).members()[0].best
    hashes = {option: cached_file_digest(path) for option, path in files.items() if path.is_file()}
    return replace(splits.record(), files=hashes)


def refuse_changed_data(run: RunFolder, splits: DataSplits, record: DataRecord) -> None:
    """Other data is never answered from an old run, and an unfinished run never carries on with it."""
    if run.data.exists():
        stored = DataRecord.load(run.data)
        changes = record.changes_since(stored)
        if not changes and not run.result.exists() and record.training_order != stored.training_order:
            changes = ["its rows are in another order"]
    else:
        is_same = splits.train.order_digest() == run.read_manifest().data
        changes = (
            [] if is_same or not run.input_state.exists() else ["its training rows or their order differ"]
        )
    if changes:
        raise AcmnError(
            f"the data has changed since {run.path} was trained on it: {'; '.join(changes)}; "
            "choose another --out, or delete that run"
        )
