"""Which examples `eval` and `explain` are asked for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.formats import FORMATS, stand_in_for
from acmn.data.record import HELD_OUT, IN_DOMAIN, TEST, TRAIN, DataRecord
from acmn.data.remembered import ALL, RememberedSplits
from acmn.data.splits import DataSplits
from acmn.errors import AcmnError, warn
from acmn.run import RunFolder
from acmn.run_data import NOTHING_RECORDED, recorded_data
from acmn.usage import Usage, recording


def on_other_data(config: Config, overrides: Mapping[str, Any]) -> Config:
    """A run's config under a command's data options. A table can stand in for any data set."""
    changed = config.changed(overrides).with_absolute_paths()
    if changed.data.path == config.with_absolute_paths().data.path:
        return changed
    format = stand_in_for(changed, Path(str(changed.data.path)))
    if format is None:
        return changed
    # Another table's paths start from its own folder, even if a file of the run's has the same name.
    own_pictures = config.data.images or config.data.path if FORMATS[format].borrows_pictures else None
    return changed.changed({"data.format": format, "data.images": overrides.get("data.images", own_pictures)})


def chosen_split(
    run: RunFolder, config: Config, overrides: Mapping[str, Any], name: str | None
) -> tuple[RememberedSplits, Split]:
    """`config` is the run's own, and `name` the value of --split."""
    changed = on_other_data(config, overrides)
    is_own_path = changed.data.path == config.with_absolute_paths().data.path
    splits = RememberedSplits(changed, _record(run, changed, name, is_own_path))
    usage = Usage()
    with recording(usage):
        split = splits.named(name)
    if overrides.get("data.images") and "data.images" not in usage.options:
        raise AcmnError("data.images cannot act: this run reads no image files from that data")
    if name is None or name == TEST:
        _refuse_unknown_images(run, splits, split, is_own_path)
    return splits, split


def _refuse_unknown_images(run: RunFolder, splits: RememberedSplits, split: Split, is_own_path: bool) -> None:
    """A JPEG of a training image has other pixels, so the run cannot tell which side it was on."""
    if split.name != ALL or TRAIN not in splits.labelled:
        return
    changes = splits.changes_if_unknown(split)
    if changes and is_own_path:
        raise AcmnError(
            f"the data has changed since {run.path} was trained on it ({changes}), and it knows none of the "
            "images now; train it again, or score every row with --split all"
        )
    if changes and changes.endswith("another image") and ";" not in changes:
        warn(f"{split.source} has the run's own rows with other images; it may have trained on copies")


def _record(run: RunFolder, config: Config, name: str | None, is_own_path: bool) -> DataRecord:
    if run.data.exists():
        return DataRecord.load(run.data)
    splits = DataSplits(config)
    needs_cut = not splits.own_test or splits.priors_change or name in (TRAIN, HELD_OUT, IN_DOMAIN)
    if splits.format.has_fixed_order and not needs_cut:
        return NOTHING_RECORDED  # Cutting a release again would read all of it, for nothing.
    if record := recorded_data(run, config):
        return record
    cause = f"{run.path} does not record which rows it trained on, and its data has changed or gone"
    if is_own_path and needs_cut and name != ALL:
        raise AcmnError(f"{cause}; train it again, or score every row with --split all")
    warn(f"{cause}, so the score may include rows that it trained on")
    return NOTHING_RECORDED
