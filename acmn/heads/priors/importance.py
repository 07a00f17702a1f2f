"""Maps of which cells a question is about: from a file, or from the data's programs. Both are supervision."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.formats import format_of
from acmn.data.io.json_records import as_name
from acmn.data.io.text_files import read_lines
from acmn.errors import AcmnError, read_errors


def importance_maps(config: Config, file: str | None, split: Split, shape: tuple[int, ...]) -> np.ndarray:
    """examples cells, and all zero for an example that has no map"""
    maps = np.zeros((len(split.examples), int(np.prod(shape))), np.float16)
    if file:
        _from_file(maps, Path(file), split)
    else:
        _from_programs(maps, config, split, shape)
    if not maps.any():
        raise AcmnError(
            f"no example of {split.source} has an importance map; give head.importance a file of them, by id"
        )
    return maps


def _from_file(maps: np.ndarray, path: Path, split: Split) -> None:
    examples_of = defaultdict(list)
    for index, example in enumerate(split.examples):
        examples_of[example.id].append(index)
    for row, line in enumerate(read_lines(path), 1):
        if line.strip():
            with read_errors(f"{path}, row {row}", TypeError, RecursionError):
                record = json.loads(line)
                values = np.array(record["importance"], float).ravel()
                if len(values) > maps.shape[1] or not (np.isfinite(values) & (values >= 0)).all():
                    raise ValueError(
                        f"it needs up to {maps.shape[1]} numbers, one for each cell, none below 0"
                    )
                examples = examples_of[as_name(record["id"])]
                # A mirrored or reworded copy has its original's row, and its cells.
                if len({split.locate(index) for index in examples}) > 1:
                    raise ValueError(f"its id {record['id']} is repeated in {split.source}")
                if examples and values.any():
                    maps[examples, : len(values)] = values / values.max()


def _from_programs(maps: np.ndarray, config: Config, split: Split, shape: tuple[int, ...]) -> None:
    groundings = format_of(config).ground(config, replace(split, name=split.origin))
    for own, example in zip(maps, split.examples, strict=True):
        if grounding := groundings.get(example.row):
            cells = list(grounding.referents(re.findall(r"\w+", example.text)).values())
            if len(shape) == 2:
                columns, rows = (grounding.places[cells] * shape[::-1]).astype(int).T
                cells = np.ravel_multi_index((rows, columns), shape, mode="clip").tolist()
            own[cells] = 1
