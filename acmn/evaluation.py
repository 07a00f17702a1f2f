"""The reported result of a run, or of a cross-validation's runs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean, stdev

from acmn.data.dataset import Dataset
from acmn.data.parts import Parts
from acmn.predictor import Predictor
from acmn.scoring import Result


def assess(predictor: Predictor, parts: Parts, dataset: Dataset) -> Result:
    """The split that training reports gets its baselines too."""
    result = predictor.evaluate(dataset, thorough=True)
    if result["metrics"] and parts.is_report(dataset.split):
        result["metrics"] |= predictor.beside(parts, dataset)
    return result | ({"left_out": dict(dataset.split.left_out)} if dataset.split.left_out else {})


def over_folds(results: Sequence[Result]) -> Result:
    """Each metric's mean and standard deviation, and the sum of the confusion matrices."""
    values, counts = defaultdict(list), Counter[tuple[str, str]]()
    for result in results:
        for key, value in result["metrics"].items():
            values[key].append(value)
        for truth, row in result.get("confusion", {}).items():
            counts.update({(truth, label): count for label, count in row.items()})
    labels = sorted({truth for truth, _ in counts})
    return {key: value for key, value in results[0].items() if key != "faithfulness"} | {
        "count": sum(result["count"] for result in results),
        "folds": len(results),
        "metrics": {key: fmean(own) for key, own in values.items()},
        "spread": {key: stdev(own) for key, own in values.items() if len(own) > 1},
        "confusion": {truth: {label: counts[truth, label] for label in labels} for truth in labels},
    }
