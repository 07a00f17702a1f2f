"""Which values each trial gets. The same file always gives the same ones, so a sweep can carry on."""

import math
from collections.abc import Sequence
from itertools import product

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from acmn.errors import AcmnError
from acmn.sweeps.parameters import Value
from acmn.sweeps.spec import Sweep

Values = dict[str, Value]
MAX_TRIALS = 10_000
RANDOM_FIRST_TRIALS = 5
QUANTILES = FloatDistribution(0, 1)

optuna.logging.set_verbosity(optuna.logging.WARNING)


def planned(sweep: Sweep, count: int | None) -> list[Values]:
    """A grid's trials, or random ones. For bayes these only show that the file is sound."""
    if sweep.method == "grid":
        axes = [parameter.grid(name) for name, parameter in sweep.parameters.items()]
        size = math.prod(map(len, axes))
        if size > MAX_TRIALS:
            raise AcmnError(f"its grid has {size:,} trials; the limit is {MAX_TRIALS:,}")
        return [dict(zip(sweep.parameters, values, strict=True)) for values in product(*axes)][:count]
    if count is None or count > MAX_TRIALS:
        raise AcmnError(f"a {sweep.method} search needs run_cap, or --count, of at most {MAX_TRIALS:,}")
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=0))
    space: dict[str, BaseDistribution] = dict.fromkeys(sweep.parameters, QUANTILES)
    draws = (study.ask(space).params for _ in range(count))
    return [{name: sweep.parameters[name].at(quantile) for name, quantile in draw.items()} for draw in draws]


def extremes(sweep: Sweep) -> list[Values]:
    """Every listed value and both ends of every range, one parameter at a time."""
    ends = {name: own.values or [own.at(0), own.at(1)] for name, own in sweep.parameters.items()}
    first = {name: values[0] for name, values in ends.items()}
    return [first | {name: value} for name, values in ends.items() for value in values]


def propose(sweep: Sweep, history: Sequence[tuple[Values, float]], number: int) -> Values:
    """Optuna's TPE, told every finished trial's values and outcome."""
    assert sweep.metric
    parameters = sweep.parameters
    space: dict[str, BaseDistribution] = {
        name: CategoricalDistribution(own.values) if own.values else QUANTILES
        for name, own in parameters.items()
    }
    sampler = optuna.samplers.TPESampler(seed=number, n_startup_trials=RANDOM_FIRST_TRIALS)
    study = optuna.create_study(direction=sweep.metric.goal, sampler=sampler)
    for values, outcome in history:
        point = {
            name: values[name] if own.values else own.quantile_of(values[name])
            for name, own in parameters.items()
        }
        study.add_trial(optuna.trial.create_trial(params=point, distributions=space, value=outcome))
    chosen = study.ask(space).params
    return {name: chosen[name] if own.values else own.at(chosen[name]) for name, own in parameters.items()}
