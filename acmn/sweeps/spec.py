"""A W&B sweep file: what it may hold, and what its command means."""

import argparse
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from acmn.config import DEFAULT_PRESET, Config, resolve
from acmn.errors import AcmnError
from acmn.plugins import LOADED_FILES
from acmn.schema import add_flags, all_options, suggest
from acmn.sweeps.parameters import Parameter, Value
from acmn.utils.files import digest
from acmn.utils.yaml_files import read_yaml

MACROS = ("${env}", "${interpreter}", "${program}", "${args}")


class Metric(BaseModel):
    """What a search goes by. It ends once a trial reaches the `target`."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    name: str
    goal: Literal["minimize", "maximize"] = "minimize"
    target: float | None = None


class Sweep(BaseModel):
    """The whole file."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    method: Literal["grid", "random", "bayes"]
    parameters: dict[str, Parameter] = Field(min_length=1)
    metric: Metric | None = None
    run_cap: int | None = Field(default=None, ge=1)
    command: list[str | int | float] | None = None
    project: str | None = None
    # These mean something only to W&B's server.
    program: str | None = None
    name: str | None = None
    description: str | None = None
    entity: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _flatten(cls, document: Any) -> Any:
        if isinstance(document, dict) and isinstance(document.get("parameters"), dict):
            return document | {"parameters": dict(_dotted(document["parameters"]))}
        return document

    def identity(self, overrides: Mapping[str, Any]) -> str:
        """Names this search in trials.json. It is the same in every release, whatever keys are added."""
        stored = self.model_dump(exclude={"run_cap": True, "metric": {"target"}})
        stored["parameters"] = {name: own.identity() for name, own in self.parameters.items()}
        return digest([stored, overrides])

    def base(self) -> tuple[str, dict[str, str]]:
        """The preset and the options in the command: whatever follows `train`."""
        words = [re.sub(r"\$\{envvar:(\w+)\}", _environment, str(word)) for word in self.command or ["train"]]
        if "train" not in words:
            raise AcmnError("its command must run `acmn train`")
        for word in words:
            if word.startswith("${") and word not in MACROS:
                raise AcmnError(f"its command has {word}, which is not implemented")
        parser = argparse.ArgumentParser(allow_abbrev=False, add_help=False, exit_on_error=False)
        parser.add_argument("preset", nargs="?", default=DEFAULT_PRESET)
        parser.add_argument("--plugin", action="append", default=[])
        add_flags(parser, all_options())
        after_train = [word for word in words[words.index("train") + 1 :] if word not in MACROS]
        try:
            given, unknown = parser.parse_known_args(after_train)
        except argparse.ArgumentError as fault:
            raise AcmnError(f"in its command, {fault}") from None
        options = vars(given)
        for file in options.pop("plugin"):
            if Path(file).expanduser().resolve() not in LOADED_FILES:
                raise AcmnError(
                    f"a sweep file runs no code on its own say-so, so pass --plugin {file} to the sweep too"
                )
        if unknown:
            raise AcmnError(f"its command has {unknown[0]}, which a sweep cannot pass to `acmn train`")
        return options.pop("preset"), options

    def config(self, values: Mapping[str, Value], overrides: Mapping[str, Any]) -> Config:
        """One trial's."""
        preset, options = self.base()
        project = {"wandb.project": self.project} if self.project else {}
        as_the_agent_passes_them = {name: str(value) for name, value in values.items()}
        return resolve(preset, {**project, **options, **as_the_agent_passes_them, **overrides})


def read_sweep(path: Path) -> Sweep:
    """With an error that names the key at fault."""
    try:
        sweep = Sweep.model_validate(read_yaml(path))
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        key = " > ".join(map(str, fault["loc"][:3])) or "it"
        cause = (
            "is not implemented"
            if fault["type"] == "extra_forbidden"
            else f"is wrong: {fault['msg'].lower()}"
        )
        raise AcmnError(f"{path}: {key} {cause}") from None
    return sweep


def check_parameters(sweep: Sweep, overrides: Mapping[str, Any]) -> None:
    """Each must be an option, which nothing overrides."""
    for name in sweep.parameters:
        if name not in all_options():
            raise AcmnError(f"unknown option {name}{suggest(name, all_options())}")
        if name in overrides and sweep.parameters[name].varies:
            raise AcmnError(f"its parameter {name} cannot act, since --{name} sets it for every trial")


def _dotted(parameters: Mapping[Any, Any]) -> Iterator[tuple[str, Any]]:
    for name, own in parameters.items():
        if isinstance(own, dict) and list(own) == ["parameters"] and isinstance(own["parameters"], dict):
            yield from ((f"{name}.{inner}", value) for inner, value in _dotted(own["parameters"]))
        else:
            yield name, own


def _environment(macro: re.Match[str]) -> str:
    if macro[1] not in os.environ:
        raise AcmnError(f"its command needs the environment variable {macro[1]}")
    return os.environ[macro[1]]
