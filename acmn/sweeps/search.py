"""Which values each trial gets. The same file always gives the same ones, so a sweep can carry on."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from random import Random

from acmn.errors import AcmnError, needs
from acmn.sweeps.spec import Parameter, Sweep, Value

Values = dict[str, Value]
MOST_TRIALS = 10_000


def planned(sweep: Sweep, count: int | None) -> list[Values]:
    """A grid's trials, or random ones. For bayes these only show that the file is sound."""
    if sweep.method == "grid":
        axes = [_axis(name, parameter) for name, parameter in sweep.parameters.items()]
        if math.prod(map(len, axes)) > MOST_TRIALS:
            raise AcmnError(
                f"its grid has {math.prod(map(len, axes)):,} trials; the limit is {MOST_TRIALS:,}"
            )
        return [dict(zip(sweep.parameters, values, strict=True)) for values in product(*axes)][:count]
    if count is None or count > MOST_TRIALS:
        raise AcmnError(f"a {sweep.method} search needs run_cap, or --count, of at most {MOST_TRIALS:,}")
    return [
        {name: _draw(parameter, Random(f"{trial} {name}")) for name, parameter in sweep.parameters.items()}
        for trial in range(count)
    ]


def extremes(sweep: Sweep) -> list[Values]:
    """Every listed value and both ends of every range, one parameter at a time."""
    ends = {name: p.values or [_at(p, 0), _at(p, 1)] for name, p in sweep.parameters.items()}
    first = {name: values[0] for name, values in ends.items()}
    return [first | {name: value} for name, values in ends.items() for value in values]


def propose(sweep: Sweep, history: Sequence[tuple[Values, float]], number: int) -> Values:
    """Optuna's TPE, told every finished trial. A range is searched as a position from 0 to 1 along it."""
    with needs("sweeps"):
        import optuna

    assert sweep.metric
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    space: dict[str, optuna.distributions.BaseDistribution] = {
        name: optuna.distributions.CategoricalDistribution(p.values)
        if p.values
        else optuna.distributions.FloatDistribution(0, 1)
        for name, p in sweep.parameters.items()
    }
    sampler = optuna.samplers.TPESampler(seed=number, n_startup_trials=5)
    study = optuna.create_study(direction=sweep.metric.goal, sampler=sampler)
    for values, outcome in history:
        places = {
            name: values[name] if p.values else _position(p, values[name])
            for name, p in sweep.parameters.items()
        }
        study.add_trial(optuna.trial.create_trial(params=places, distributions=space, value=outcome))
    chosen: Mapping[str, float] = study.ask(space).params
    return {name: chosen[name] if p.values else _at(p, chosen[name]) for name, p in sweep.parameters.items()}


def _axis(name: str, parameter: Parameter) -> Sequence[Value]:
    if parameter.values:
        return parameter.values
    if parameter.distribution != "int_uniform":
        raise AcmnError(f"a grid needs values or whole numbers, and {name} is {parameter.distribution}")
    return range(int(parameter.min or 0), int(parameter.max or 0) + 1)


def _draw(parameter: Parameter, random: Random) -> Value:
    if parameter.values:
        return random.choices(parameter.values, parameter.probabilities)[0]
    return _at(parameter, random.random())


def _span(parameter: Parameter) -> tuple[float, float]:
    """The range on the scale that is sampled evenly. W&B's log_uniform gives its ends as logarithms."""
    low, high = float(parameter.min or 0), float(parameter.max or 0)
    if parameter.distribution == "int_uniform":
        return low - 0.499, high + 0.499
    return (math.log(low), math.log(high)) if str(parameter.distribution).endswith("values") else (low, high)


def _at(parameter: Parameter, position: float) -> Value:
    (low, high), kind = _span(parameter), str(parameter.distribution)
    value = low + position * (high - low)
    value = math.exp(value) if "log" in kind else value
    return (
        round(value / parameter.q) * parameter.q if kind.startswith(("q_", "int_")) else float(f"{value:.6g}")
    )


def _position(parameter: Parameter, value: Value) -> float:
    low, high = _span(parameter)
    scaled = (
        math.log(max(float(value or 0), 1e-300))
        if "log" in str(parameter.distribution)
        else float(value or 0)
    )
    return min(1, max(0, (scaled - low) / (high - low))) if high > low else 0
