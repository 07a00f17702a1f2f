"""Scores, in the shape of result.json."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from acmn.data.answers import answer_key
from acmn.data.example import Split
from acmn.data.prior_shift import prior_answers

Result = dict[str, Any]
Confusion = dict[str, dict[str, int]]
# VQA's score is made for this many references. With fewer, even the best answer may not earn 1.
USUAL_REFERENCES = 10


def score(split: Split, answers: Sequence[str]) -> Result:
    """Accuracy, in all and by type. `count` is the examples that were scored, or if none can be, all."""
    credits: dict[str, list[float]] = defaultdict(list)
    for example, answer in zip(split.examples, answers, strict=True):
        if example.answer is not None:
            credit = example.credit(answer)
            credits["accuracy"].append(credit)
            for type in dict.fromkeys(example.types):
                credits[f"accuracy/{type}"].append(credit)
    count = len(credits.get("accuracy", split.examples))
    result: Result = {
        "split": split.name,
        "count": count,
        "metrics": {key: fmean(own) for key, own in sorted(credits.items())},
    }
    if count < len(split.examples):
        result["left_out"] = {f"rows of {split.name} with no answer": len(split.examples) - count}
    if any(0 < len(example.references) < USUAL_REFERENCES for example in split.examples):
        result["best_possible"] = fmean(e.credit(e.answer) for e in split.examples if e.answer is not None)
    return result


def prior_baselines(train: Split, split: Split) -> dict[str, float]:
    """The accuracy of each type's commonest training answer, and of its rarest."""
    return {
        "baseline/prior": score(split, prior_answers(train, split, inverted=False))["metrics"]["accuracy"],
        "baseline/inverted_prior": score(split, prior_answers(train, split, inverted=True))["metrics"][
            "accuracy"
        ],
    }


def confusion(split: Split, answers: Sequence[str]) -> Confusion:
    """For each true label, how often each was predicted."""
    pairs = Counter(
        (answer_key(example.answer), answer_key(answer))
        for example, answer in zip(split.examples, answers, strict=True)
        if example.answer is not None
    )
    labels = sorted({label for pair in pairs for label in pair})
    return {truth: {label: pairs[truth, label] for label in labels} for truth in labels}


def f1_scores(matrix: Mapping[str, Mapping[str, int]]) -> dict[str, float]:
    """Weighted by each label's support, and unweighted."""
    if not matrix:
        return {}
    supports = []
    scores = []
    for label, row in matrix.items():
        predicted = sum(other[label] for other in matrix.values())
        supports.append(sum(row.values()))
        scores.append(2 * row[label] / (supports[-1] + predicted))
    return {"f1/weighted": fmean(scores, supports), "f1/macro": fmean(scores)}
