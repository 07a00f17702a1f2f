"""One parameter of a W&B sweep file. Each distribution is scipy's, and a search picks its quantile."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
from scipy import stats

from acmn.errors import AcmnError

Value = bool | int | float | str | None
Listed = Literal["constant", "categorical", "categorical_w_probabilities"]
Bounded = Literal[
    "int_uniform",
    "uniform",
    "q_uniform",
    "log_uniform",
    "q_log_uniform",
    "log_uniform_values",
    "q_log_uniform_values",
    "inv_log_uniform",
    "inv_log_uniform_values",
]
Unbounded = Literal["normal", "q_normal", "log_normal", "q_log_normal", "beta", "q_beta"]
# An unbounded distribution has no quantile at 0 or 1.
TAIL = 1e-3
MAX_LOGARITHM = 700


class Parameter(BaseModel):
    """A list of values, or a distribution."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    value: Value = None
    values: list[Value] | None = Field(default=None, min_length=1)
    probabilities: list[float] | None = None
    min: int | float | None = None
    max: int | float | None = None
    q: int | float = Field(default=1, gt=0)
    distribution: Literal[Listed, Bounded, Unbounded] | None = None
    mu: float = 0
    sigma: float = Field(default=1, gt=0)
    a: float = Field(default=1, gt=0)
    b: float = Field(default=1, gt=0)

    @model_validator(mode="after")
    def _complete(self) -> "Parameter":
        if "value" in self.model_fields_set:
            self.values = [self.value]
        if self.values is not None:
            weights = self.probabilities
            if weights and (
                len(weights) != len(self.values) or any(w < 0 for w in weights) or not sum(weights)
            ):
                raise ValueError("it needs one probability for each value")
        elif not str(self.distribution).endswith(("normal", "beta")):
            self._check_bounds()
        return self

    def _check_bounds(self) -> None:
        if self.min is None or self.max is None or self.min > self.max:
            raise ValueError(
                "it needs value, values, a min and a larger max, or a normal or beta distribution"
            )
        is_whole = isinstance(self.min, int) and isinstance(self.max, int)
        self.distribution = self.distribution or ("int_uniform" if is_whole else "uniform")
        has_no_logarithm = self.distribution.endswith("values") and self.min <= 0
        overflows = self.distribution.endswith("log_uniform") and max(-self.min, self.max) > MAX_LOGARITHM
        if not self.distribution.endswith(("uniform", "values")) or has_no_logarithm or overflows:
            raise ValueError(f"{self.distribution} cannot run from {self.min} to {self.max}")

    @property
    def varies(self) -> bool:
        """Whether trials can differ in it."""
        return self.values is None or len(self.values) > 1

    @property
    def looks_mistaken(self) -> bool:
        """log_uniform takes logarithms as its ends, and small positive ones were likely meant as values."""
        return str(self.distribution).endswith("log_uniform") and 0 < float(self.min or 0) < 1

    def identity(self) -> dict[str, Any]:
        """Its fields, without those that it does not use and a stored sweep may lack."""
        return self.model_dump(exclude={"mu", "sigma", "a", "b"} - self.model_fields_set)

    def grid(self, name: str) -> Sequence[Value]:
        """Every value, for a grid search."""
        if self.values:
            return self.values
        if self.distribution not in ("int_uniform", "q_uniform"):
            raise AcmnError(
                f"a grid needs values, whole numbers or q_uniform, and {name} is {self.distribution}"
            )
        return _Steps(self.min or 0, self.max or 0, self.q if self.distribution == "q_uniform" else 1)

    def at(self, quantile: float) -> Value:
        """The value that this share of the draws lies below."""
        if self.values:
            ends = np.cumsum(self.probabilities or [1] * len(self.values))
            return self.values[min(int(np.searchsorted(ends, quantile * ends[-1], "right")), len(ends) - 1)]
        kind = str(self.distribution)
        if not kind.endswith(("uniform", "values")):
            quantile = float(np.clip(quantile, TAIL, 1 - TAIL))
        value = float(self._scipy().ppf(quantile))
        if kind.startswith(("q_", "int_")):
            return _tidy(round(value / self.q) * self.q)
        return float(f"{value:.6g}")

    def quantile_of(self, value: Value) -> float:
        """The reverse of `at`, for a distribution."""
        return float(self._scipy().cdf(float(value or 0)))

    def _scipy(self) -> Any:
        kind = str(self.distribution).removeprefix("q_")
        if kind == "normal":
            return stats.norm(self.mu, self.sigma)
        if kind == "log_normal":
            return stats.lognorm(self.sigma, scale=math.exp(self.mu))
        if kind == "beta":
            return stats.beta(self.a, self.b)
        low = float(self.min or 0)
        high = float(self.max or 0)
        if kind == "int_uniform":
            low -= 0.499
            high += 0.499
        elif kind == "log_uniform":
            low, high = math.exp(low), math.exp(high)
        elif kind == "inv_log_uniform":
            low, high = math.exp(-high), math.exp(-low)
        high = max(
            high, math.nextafter(low, math.inf) + abs(low) * 1e-12
        )  # scipy takes no range of one point
        return stats.loguniform(low, high) if "log" in kind else stats.uniform(low, high - low)


class _Steps(Sequence[Value]):
    """From `low` to `high`. Like `range`, it can be counted without being made."""

    def __init__(self, low: float, high: float, step: float) -> None:
        self._low = low
        self._step = step
        self._indices = range(min(int((high - low) / step + 1e-9) + 1, 2**62))

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        return _tidy(self._low + self._indices[index] * self._step)


def _tidy(value: float) -> int | float:
    """Three steps of 0.1 make 0.3, and eight of 1.0 can be a width."""
    return int(value) if value == int(value) else float(f"{value:.12g}")
