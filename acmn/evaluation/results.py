"""The reported result of a run, or of a cross-validation's runs."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev

import numpy as np

from acmn.data.dataset import Dataset
from acmn.data.example import Split
from acmn.data.kinds import DataKind
from acmn.data.record import DataRecord
from acmn.data.remembered import seen_by
from acmn.data.splits import DataSplits
from acmn.metrics import Result
from acmn.predictor import Predictor

MAX_OVERLAPS_NAMED = 3


def assess(
    predictor: Predictor, splits: DataSplits, dataset: Dataset, record: DataRecord, is_test: bool
) -> Result:
    """The score, with what was left out and what the run had seen. The test split gets its baselines too."""
    result = predictor.evaluate(dataset, thorough=True)
    if not result["metrics"]:
        return with_left_out(result, dataset.split.left_out)
    if is_test:
        result["metrics"] |= predictor.extra_metrics(splits, dataset)
    if seen := overlap(record, dataset.split, splits.kind):
        result["overlap"] = seen
    return with_left_out(result, dataset.split.left_out)


def with_left_out(result: Result, left_out: Mapping[str, int]) -> Result:
    """The result, counting these too."""
    joined = {**result.get("left_out", {}), **left_out}
    return result | {"left_out": joined} if joined else result


def overlap(record: DataRecord, split: Split, kind: DataKind) -> Result:
    """How many of the split's rows the run has met, in each way, and where the first stand. Empty if none."""
    seen = seen_by(record, split, kind)
    rows = np.flatnonzero(np.logical_or.reduce(list(seen.values()))).tolist()
    if not rows:
        return {}
    counts = {way: int(own.sum()) for way, own in seen.items() if own.any()}
    first = [_name(split, index, kind) for index in rows[:MAX_OVERLAPS_NAMED]]
    return {"rows": len(rows), "of": len(split.examples), "share": kind.shared_part, **counts, "first": first}


def over_folds(results: Sequence[Result]) -> Result:
    """Each metric's mean and standard deviation, and the sums of the confusion matrices and the overlaps."""
    values = defaultdict(list)
    counts = Counter[tuple[str, str]]()
    overlaps: Result = {}
    for result in results:
        for key, value in result["metrics"].items():
            values[key].append(value)
        for truth, row in result.get("confusion", {}).items():
            counts.update({(truth, label): count for label, count in row.items()})
        for key, value in result.get("overlap", {}).items():
            overlaps[key] = (
                overlaps.get(key, 0) + value if isinstance(value, int) else overlaps.get(key, value)
            )
    summary = {key: value for key, value in results[0].items() if key != "faithfulness"}
    summary["count"] = sum(result["count"] for result in results)
    summary["folds"] = len(results)
    summary["metrics"] = {key: fmean(own) for key, own in values.items()}
    summary["spread"] = {key: stdev(own) for key, own in values.items() if len(own) > 1}
    if labels := sorted({truth for truth, _ in counts}):
        summary["confusion"] = {truth: {label: counts[truth, label] for label in labels} for truth in labels}
    if overlaps:
        summary["overlap"] = overlaps | {"of": summary["count"]}
    return summary


def _name(split: Split, index: int, kind: DataKind) -> str:
    answer = split.examples[index].answer
    return f"{split.locate(index)} (class {answer})" if kind.splits_by_class else split.locate(index)
