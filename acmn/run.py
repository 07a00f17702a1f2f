"""A run folder: everything that a trained model needs, under a format version."""

import json
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel
from torch import Tensor

from acmn.build import Sizes
from acmn.config import Config, with_unstored_options
from acmn.data.record import DataRecord
from acmn.errors import AcmnError, read_errors
from acmn.plugins import Need, require
from acmn.utils.built_in import folder_of
from acmn.utils.files import cache_dir, read_json, write_json, write_text
from acmn.utils.tensors import save_tensors
from parsers import Parser, load_parser

FORMAT_VERSION = 1
CROSS_VALIDATION = "# A cross-validation: each fold-N is a run folder.\n"


class Manifest(BaseModel):
    """What run.json holds."""

    format_version: int = FORMAT_VERSION
    settings: dict[str, Any]
    parser: str  # the identity of the parser
    image_input: str  # the identity of the input, and so of any backbone
    frozen: str = ""  # the identities of the frozen text encoder and the streams
    data: str  # a digest of the training texts and answers
    channels: int
    widths: dict[str, int] = {}  # of what those frozen models give
    vocabulary: list[str]
    answers: list[str]
    plugins: list[Need] = []

    @property
    def config(self) -> Config:
        """As the run was trained."""
        return Config(with_unstored_options(self.settings))

    @property
    def sizes(self) -> Sizes:
        """Of the run's model."""
        return Sizes(len(self.vocabulary) + 1, len(self.answers), self.channels, self.widths)


class RunFolder:
    """The paths of a run's files, which docs/runs.md describes."""

    def __init__(self, path: Path) -> None:
        path = folder_of(path)
        self.path = path
        self.manifest = path / "run.json"
        self.config = path / "config.yaml"
        self.data = path / "data.safetensors"
        self.input_state = path / "input.safetensors"
        self.parser = path / "parser"
        self.best = path / "best.safetensors"
        self.calibration = path / "calibration.safetensors"
        self.last = path / "last.pt"
        self.metrics = path / "metrics.jsonl"
        self.result = path / "result.json"
        self.sample = path / "sample-question.json"

    @property
    def is_cross_validation(self) -> bool:
        """Whether it holds a run folder for each fold."""
        if self.manifest.exists() or not self.config.exists():
            return False
        return self.config.read_bytes().startswith(CROSS_VALIDATION.encode())

    @property
    def is_run(self) -> bool:
        """Whether acmn has begun to train in it."""
        return self.manifest.exists() or self.is_cross_validation

    def fold(self, number: int) -> "RunFolder":
        """Of a cross-validation."""
        return RunFolder(self.path / f"fold-{number}")

    def members(self) -> list["RunFolder"]:
        """The folds of a cross-validation, or else this run alone."""
        folds = takewhile(lambda fold: fold.path.exists(), map(self.fold, count()))
        return (list(folds) if self.is_cross_validation else []) or [self]

    def files(self) -> list[Path]:
        """What the run consists of, and no command's output may replace."""
        files = [self.config, self.result, self.metrics]
        for run in self.members():
            files += [path for path in vars(run).values() if path != run.path]
            files += run.path.glob("sample*")
            files += run.path.glob("support")
        return files

    def rows(self) -> list[dict[str, float]]:
        """All of metrics.jsonl."""
        with read_errors(self.metrics):
            return [json.loads(line) for line in self.metrics.read_text().splitlines()]

    def logged(self, key: str) -> list[float]:
        """One curve of metrics.jsonl."""
        return [row[key] for row in self.rows() if key in row]

    def write_config(self, settings: dict[str, Any]) -> None:
        """From dotted settings."""
        sections: dict[str, dict[str, Any]] = {}
        for name, value in settings.items():
            prefix, key = name.split(".")
            sections.setdefault(prefix, {})[key] = value
        heading = "" if self.manifest.exists() else CROSS_VALIDATION
        write_text(self.config, heading + yaml.safe_dump(sections, sort_keys=False))

    def read_manifest(self) -> Manifest:
        """Refuses a run of another format, or one whose plug-ins are not loaded."""
        if not self.manifest.is_file():
            cause = f"it has no {self.manifest.name}" if self.path.exists() else "it does not exist"
            raise AcmnError(f"{self.path} is not a run folder: {cause}")
        stored = read_json(self.manifest)
        version = stored.get("format_version") if isinstance(stored, dict) else None
        if version != FORMAT_VERSION:
            raise AcmnError(f"{self.manifest} has format version {version}; this acmn reads {FORMAT_VERSION}")
        with read_errors(self.manifest):
            manifest = Manifest.model_validate(stored)
        require(manifest.plugins, self.path)
        return manifest

    def load_parser(self, config: Config) -> Parser:
        """A run keeps its own copy of its parser, so that a later release's does not change its trees."""
        name = config.text.parser
        has_copy = self.input_state.exists() and self.parser.is_dir()
        return load_parser(str(self.parser) if has_copy else name, cache_dir())

    def create(
        self, manifest: Manifest, record: DataRecord, parser: Parser, input_state: dict[str, Tensor]
    ) -> None:
        """The input's state is written last, and so marks the rest as whole."""
        write_json(self.manifest, manifest.model_dump())
        self.write_config(manifest.settings)
        record.save(self.data)
        parser.copy_to(self.parser)
        save_tensors(self.input_state, input_state)
