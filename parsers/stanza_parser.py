"""Parsers backed by a folder of Stanza models. Stanza is imported only when a text has to be parsed."""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from parsers.base import Parser, content_hash
from parsers.errors import ParserError, first_line
from parsers.layouts import sequence
from parsers.tree import Parse

if TYPE_CHECKING:
    from parsers.pipeline import Pipeline

BUNDLED_FOLDER = Path(__file__).parent / "weights"
PROCESSORS = ("tokenize", "mwt", "pos", "lemma", "depparse")
OPTIONAL_PROCESSORS = ("mwt", "lemma")
# Models that earlier releases bundled. Their runs hold a copy, which loads as quickly as today's models.
EARLIER_BUNDLED = ("stanza-012f55cc078f7e91",)

# By identity. Each run has a copy of the files, and folds, trials and loaded runs share one of the models.
_loaded_bundled: dict[str, Pipeline] = {}


class StanzaParser(Parser):
    """The default English package of a folder laid out as `stanza.download` leaves it."""

    def __init__(self, folder: Path, cache_dir: Path | None = None) -> None:
        super().__init__(cache_dir)
        self.folder = folder

    @cached_property
    def identity(self) -> str:
        return f"stanza-{content_hash(path for paths in self._models.values() for path in paths)}"

    @cached_property
    def _models(self) -> dict[str, list[Path]]:
        return find_models(self.folder)

    @cached_property
    def _pipeline(self) -> Pipeline:
        processors = list(self._models)
        try:
            with _unimportable("transformers"):
                from parsers.pipeline import Pipeline, without_optimizers
        except ImportError as error:
            raise ParserError(f"parsing new text needs Stanza: {first_line(error)}") from error
        is_bundled = (
            self.identity in EARLIER_BUNDLED or self.identity == StanzaParser(BUNDLED_FOLDER).identity
        )
        if not is_bundled:
            return Pipeline(self.folder, processors)
        if self.identity not in _loaded_bundled:
            with without_optimizers():
                _loaded_bundled[self.identity] = Pipeline(self.folder, processors)
        return _loaded_bundled[self.identity]

    def _parse_new(self, texts: Sequence[str]) -> list[Parse]:
        return self._pipeline.parse(texts)

    def for_layout(self, layout: str) -> Parser:
        return WordSplitter(self) if layout == "sequence" else self

    def copy_to(self, folder: Path) -> None:
        models = [path for paths in self._models.values() for path in paths]
        for path in (
            *models,
            *self.folder.glob("LICENSE*"),
            *self.folder.glob("README*"),
            self.folder / "resources.json",
        ):
            copy = folder / path.relative_to(self.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


class WordSplitter(Parser):
    """Runs a parser's tokenizer alone, which takes a small part of its time."""

    def __init__(self, parser: StanzaParser) -> None:
        super().__init__(parser.cache_dir)
        self._parser = parser

    @property
    def identity(self) -> str:
        return f"{self._parser.identity}-words"

    def _parse_new(self, texts: Sequence[str]) -> list[Parse]:
        sentences = self._parser._pipeline.split(texts)
        return [sequence(words, text).parse for words, text in zip(sentences, texts, strict=True)]


class StanfordParser(StanzaParser):
    """Stanford's official English models, which Stanza downloads on first use."""

    def __init__(self, cache_dir: Path | None = None) -> None:
        from platformdirs import user_cache_path

        folder = os.environ.get("STANZA_RESOURCES_DIR") or user_cache_path("acmn") / "stanza"
        super().__init__(Path(folder), cache_dir)

    @cached_property
    def _models(self) -> dict[str, list[Path]]:
        try:
            return find_models(self.folder)
        except ParserError:
            self._download()
        return find_models(self.folder)

    def copy_to(self, folder: Path) -> None:
        """These take hundreds of MB, and can be downloaded again."""

    def _download(self) -> None:
        try:
            import stanza
            from stanza.resources.common import download_resources_json

            download_resources_json(str(self.folder))
            processors = ",".join(_model_files(self.folder))
            stanza.download("en", str(self.folder), processors=processors, download_json=False)
        except Exception as error:  # requests, the hub client and Stanza's checksum each raise their own
            raise ParserError(f"cannot download Stanford's English models: {first_line(error)}") from error


@contextmanager
def _unimportable(module: str) -> Iterator[None]:
    """Stanza imports transformers if it can, which takes a second, and again wherever it does need it."""
    if module in sys.modules:
        yield
        return
    sys.modules[module] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules[module]


def find_models(folder: Path) -> dict[str, list[Path]]:
    """For each processor that parsing uses, its model and the files that the model depends on."""
    models = _model_files(folder)
    for paths in models.values():
        for path in paths:
            if not path.is_file():
                raise ParserError(f"{folder} is not a complete Stanza folder: {path} is missing")
    return models


def _model_files(folder: Path) -> dict[str, list[Path]]:
    index = folder / "resources.json"
    try:
        english = json.loads(index.read_bytes())["en"]
        packages = english["packages"]["default"]
        models = {}
        for processor in PROCESSORS:
            if processor in OPTIONAL_PROCESSORS and packages.get(processor, "identity") == "identity":
                continue
            needs = english[processor][packages[processor]].get("dependencies", [])
            names = [(processor, packages[processor]), *((need["model"], need["package"]) for need in needs)]
            models[processor] = [folder / "en" / kind / f"{package}.pt" for kind, package in names]
    except OSError as error:
        raise ParserError(f"{folder} is not a Stanza folder: cannot read {index.name}") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"no entry {error}" if isinstance(error, KeyError) else first_line(error)
        raise ParserError(f"{index} does not describe an English parser: {cause}") from error
    return models
