"""A W&B sweep file: what it may hold, and what its command means."""

import argparse
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from acmn.config import DEFAULT_PRESET, OPTIONS, Config, flags_of, read_yaml, resolve, suggest
from acmn.errors import AcmnError

Value = bool | int | float | str | None
MACROS = ("${env}", "${interpreter}", "${program}", "${args}")
Bounded = Literal[
    "int_uniform", "uniform", "q_uniform", "log_uniform", "log_uniform_values", "q_log_uniform_values"
]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Parameter(_Strict):
    value: Value = None
    values: list[Value] | None = Field(default=None, min_length=1)
    probabilities: list[float] | None = None
    min: int | float | None = None
    max: int | float | None = None
    q: int | float = Field(default=1, gt=0)
    distribution: Literal["constant", "categorical", Bounded] | None = None

    @model_validator(mode="after")
    def _complete(self) -> "Parameter":
        if "value" in self.model_fields_set:
            self.values = [self.value]
        if self.values is None:
            if self.min is None or self.max is None or self.min > self.max:
                raise ValueError("it needs value, values, or a min and a larger max")
            whole = isinstance(self.min, int) and isinstance(self.max, int)
            self.distribution = self.distribution or ("int_uniform" if whole else "uniform")
            has_no_logarithm = self.distribution.endswith("values") and self.min <= 0
            if self.distribution not in get_args(Bounded) or has_no_logarithm:
                raise ValueError(f"{self.distribution} cannot run from {self.min} to {self.max}")
        elif self.probabilities and len(self.probabilities) != len(self.values):
            raise ValueError("it needs one probability for each value")
        return self


class Metric(_Strict):
    name: str
    goal: Literal["minimize", "maximize"] = "minimize"


class Sweep(_Strict):
    method: Literal["grid", "random", "bayes"]
    parameters: dict[str, Parameter] = Field(min_length=1)
    metric: Metric | None = None
    run_cap: int | None = Field(default=None, ge=1)
    command: list[str | int | float] | None = None
    # These mean something only to W&B's server.
    program: str | None = None
    name: str | None = None
    description: str | None = None
    project: str | None = None
    entity: str | None = None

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
        for option in OPTIONS:
            parser.add_argument(*flags_of(option), default=argparse.SUPPRESS)
        try:
            given, unknown = parser.parse_known_args(
                [w for w in words[words.index("train") + 1 :] if w not in MACROS]
            )
        except argparse.ArgumentError as fault:
            raise AcmnError(f"in its command, {fault}") from None
        if unknown:
            raise AcmnError(f"its command has {unknown[0]}, which a sweep cannot pass to `acmn train`")
        options = vars(given)
        return options.pop("preset"), options

    def config(self, values: Mapping[str, Value], overrides: Mapping[str, Any]) -> Config:
        preset, options = self.base()
        project = {"wandb.project": self.project} if self.project else {}
        # As text, which is how the agent passes them.
        return resolve(preset, {**project, **options, **{k: str(v) for k, v in values.items()}, **overrides})


def _environment(macro: re.Match[str]) -> str:
    if macro[1] not in os.environ:
        raise AcmnError(f"its command needs the environment variable {macro[1]}")
    return os.environ[macro[1]]


def read_sweep(path: Path) -> Sweep:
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
    for name in sweep.parameters:
        if name not in OPTIONS:
            raise AcmnError(f"{path}: unknown option {name}{suggest(name, OPTIONS)}")
    return sweep
