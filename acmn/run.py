"""A run folder: everything that a trained model needs, under a format version."""

from pathlib import Path

import yaml
from pydantic import BaseModel
from torch import Tensor

from acmn.config import Config, from_flat
from acmn.errors import AcmnError, reading
from acmn.files import cache_dir, read_json, write_json, write_text
from acmn.tensors import save_tensors
from parsers import Parser, load_parser

FORMAT_VERSION = 1


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    settings: dict[str, object]
    parser: str  # the identity of the parser
    image_input: str  # the identity of the input, and so of any backbone
    data: str  # a digest of the training examples
    channels: int
    vocabulary: list[str]
    answers: list[str]

    @property
    def config(self) -> Config:
        return from_flat(self.settings)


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
        write_text(self.path / "config.yaml", yaml.safe_dump(manifest.config.model_dump(), sort_keys=False))
        parser.copy_to(self.parser)
        save_tensors(self.input_state, input_state)
