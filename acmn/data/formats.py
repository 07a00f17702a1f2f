"""The table of data formats."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from acmn.config import Config
from acmn.data import classes, clevr, clevr_grounding, expressions, mvsa, refcoco, sort_of_clevr, table, vqa
from acmn.data.example import Grounding, Split
from acmn.errors import AcmnError

ALL_THREE = ("train", "val", "test")


class Format(NamedTuple):
    read: Callable[[Config, str], Split]
    labelled: Callable[[Config], Collection[str]]  # the splits that have answers
    tasks: Collection[str]
    holds: Callable[[Path], bool] = lambda path: False
    ground: Callable[[Config, Split], dict[int, Grounding]] = lambda config, split: {}
    held_out: float = 0.1  # the share of the training images that chooses the checkpoint, if no split does
    submission: str = ".txt"  # what its test server takes
    names: Callable[[Config], Collection[str]] = lambda config: ()  # its splits, if some may lack answers


FORMATS = {
    "sort-of-clevr": Format(sort_of_clevr.read, lambda _: ALL_THREE, ["answer"], ground=sort_of_clevr.ground),
    "table": Format(
        table.read,
        table.labelled,
        ["answer", "sentiment"],
        Path.is_file,
        submission=".jsonl",
        names=table.names,
    ),
    # CLEVR's test answers are secret, so val is the figure that people quote, and it must choose nothing.
    "clevr": Format(
        clevr.read, lambda _: ("train", "val"), ["answer"], clevr.holds, clevr_grounding.ground, 0.04
    ),
    "vqa-cp": Format(vqa.CP.read, vqa.CP.labelled, ["answer"], vqa.CP.holds, submission=".json"),
    "vqa2": Format(
        vqa.V2.read, vqa.V2.labelled, ["answer"], vqa.V2.holds, submission=".json", names=vqa.V2.names
    ),
    "mvsa": Format(mvsa.read, lambda _: ("train",), ["sentiment"], mvsa.holds),
    "refcoco": Format(refcoco.read, refcoco.labelled, ["refer", "speak"], refcoco.holds),
    "clevr-expressions": Format(
        expressions.read, lambda _: ("train", "val"), ["refer", "speak"], expressions.holds, held_out=0.04
    ),
    "omniglot": Format(classes.read_omniglot, lambda _: ALL_THREE, ["few-shot"], classes.holds_omniglot),
    "class-folders": Format(classes.read_folders, lambda _: ALL_THREE, ["few-shot"], Path.is_dir),
}


def format_name(config: Config) -> str:
    task = config.head.task
    suitable = [name for name, format in FORMATS.items() if task in format.tasks]
    if config.data.format != "auto":
        if config.data.format not in suitable:
            raise AcmnError(f"head.task {task} reads {', '.join(suitable)}, and not {config.data.format}")
        return config.data.format
    path = config.data.located()
    for name in suitable:
        if FORMATS[name].holds(path):
            return name
    raise AcmnError(f"{path} is in none of the layouts that head.task {task} reads: {', '.join(suitable)}")
