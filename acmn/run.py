"""A run folder: everything that a trained model needs, under a format version."""

import json
from itertools import count, takewhile
from pathlib import Path

import yaml
from pydantic import BaseModel
from torch import Tensor

from acmn.build import Sizes
from acmn.config import Config, from_flat
from acmn.errors import AcmnError, reading
from acmn.files import cache_dir, read_json, write_json, write_text
from acmn.tensors import save_tensors
from parsers import Parser, load_parser

FORMAT_VERSION = 1
CROSS_VALIDATION = "# A cross-validation: each fold-N is a run folder.\n"


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    settings: dict[str, object]
    parser: str  # the identity of the parser
    image_input: str  # the identity of the input, and so of any backbone
    frozen: str = ""  # the identities of the frozen text encoder and the streams
    data: str  # a digest of the training examples
    channels: int
    widths: dict[str, int] = {}  # of what those frozen models give
    vocabulary: list[str]
    answers: list[str]

    @property
    def config(self) -> Config:
        return from_flat(self.settings)

    @property
    def sizes(self) -> Sizes:
        return Sizes(len(self.vocabulary) + 1, len(self.answers), self.channels, self.widths)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = path / "run.json"
        self.input_state = path / "input.safetensors"
        self.parser = path / "parser"
        self.best = path / "best.safetensors"
        self.last = path / "last.pt"
        self.metrics = path / "metrics.jsonl"
        self.result = path / "result.json"
        self.config = path / "config.yaml"
        self.sample = path / "sample-question.json"
        self.support = path / "support"

    @property
    def is_cross_validation(self) -> bool:
        if self.manifest.exists() or not self.config.exists():
            return False
        return self.config.read_bytes().startswith(CROSS_VALIDATION.encode())

    def fold(self, number: int) -> "RunFolder":
        return RunFolder(self.path / f"fold-{number}")

    def members(self) -> list["RunFolder"]:
        """The folds of a cross-validation, or else this run alone."""
        folds = takewhile(lambda fold: fold.path.exists(), map(self.fold, count()))
        return (list(folds) if self.is_cross_validation else []) or [self]

    def logged(self, key: str) -> list[float]:
        with reading(self.metrics):
            rows = [json.loads(line) for line in self.metrics.read_text().splitlines()]
        return [row[key] for row in rows if key in row]

    def write_config(self, config: Config) -> None:
        heading = "" if self.manifest.exists() else CROSS_VALIDATION
        write_text(self.config, heading + yaml.safe_dump(config.model_dump(), sort_keys=False))

    def read_manifest(self) -> Manifest:
        if not self.manifest.is_file():
            cause = f"it has no {self.manifest.name}" if self.path.exists() else "it does not exist"
            raise AcmnError(f"{self.path} is not a run folder: {cause}")
        stored = read_json(self.manifest)
        version = stored.get("format_version") if isinstance(stored, dict) else None
        if version != FORMAT_VERSION:
            raise AcmnError(f"{self.manifest} has format version {version}; this acmn reads {FORMAT_VERSION}")
        with reading(self.manifest):
            return Manifest.model_validate(stored)

    def load_parser(self, config: Config) -> Parser:
        """A run keeps its own copy of its parser, so that a later release's does not change its trees."""
        has_copy = self.input_state.exists() and self.parser.is_dir()
        return load_parser(str(self.parser) if has_copy else config.text.parser, cache_dir())

    def create(self, manifest: Manifest, parser: Parser, input_state: dict[str, Tensor]) -> None:
        """The input's state is written last, and so marks the rest as whole."""
        write_json(self.manifest, manifest.model_dump())
        self.write_config(manifest.config)
        parser.copy_to(self.parser)
        save_tensors(self.input_state, input_state)
