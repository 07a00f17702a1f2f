"""Scores, in the shape of result.json."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from acmn.data.example import Split
from acmn.data.records import as_name, checking, records
from acmn.errors import AcmnError

Result = dict[str, Any]
# VQA's 65 question types would bury the rest on a terminal.
MOST_LINES = 40


def score(split: Split, answers: Sequence[str]) -> Result:
    """Examples without an answer are counted, but not scored."""
    outcomes: dict[str, list[float]] = defaultdict(list)
    for example, answer in zip(split.examples, answers, strict=True):
        if example.answer is not None:
            credit = example.credit(answer)
            for key in ("accuracy", *(f"accuracy/{type}" for type in dict.fromkeys(example.types))):
                outcomes[key].append(credit)
    metrics = {key: fmean(credits) for key, credits in sorted(outcomes.items())}
    return {"split": split.name, "count": len(split.examples), "metrics": metrics}


def answers_in(path: Path, splits: Sequence[Split]) -> tuple[Split, list[str]]:
    """The examples that a file in VQA's submission format answers, and its answers."""
    known = {example.id: example for split in splits for example in split.examples}
    answers = {}
    for row, record in enumerate(records(path, "")):
        with checking(path, "prediction", row):
            id = as_name(record["question_id"])
            if id not in known or id in answers:
                raise ValueError(f"question {id} {'comes twice' if id in answers else 'has no annotation'}")
            answers[id] = as_name(record["answer"])
    if not answers:
        raise AcmnError(f"{path} must hold a list of predictions, each with a question_id and an answer")
    return Split(path.stem, str(path), [known[id] for id in answers], []), list(answers.values())


def confusion(split: Split, answers: Sequence[str]) -> dict[str, dict[str, int]]:
    """For each true label, how often each was predicted."""
    pairs = Counter(
        (e.answer, a) for e, a in zip(split.examples, answers, strict=True) if e.answer is not None
    )
    labels = sorted({str(label) for pair in pairs for label in pair})
    return {truth: {label: pairs[truth, label] for label in labels} for truth in labels}


def f1_scores(matrix: Mapping[str, Mapping[str, int]]) -> dict[str, float]:
    if not matrix:
        return {}
    supports = [sum(row.values()) for row in matrix.values()]
    scores = [
        2 * matrix[label][label] / (support + sum(row[label] for row in matrix.values()))
        for label, support in zip(matrix, supports, strict=True)
    ]
    return {"f1/weighted": fmean(scores, supports), "f1/macro": fmean(scores)}


def describe(result: Result) -> str:
    scores, spread = result["metrics"] | result.get("faithfulness", {}), result.get("spread", {})
    shown = [key for key in scores if len(scores) <= MOST_LINES or " " not in key]
    width = max(map(len, shown), default=0)
    lines = [f"{result['split']}: {result['count']:,} {result.get('unit', 'questions')}"]
    if spread:
        lines[0] += f" in {result['folds']} folds, as the mean and the standard deviation"
    for key in shown:
        lines.append(
            f"  {key:<{width}}  {scores[key]:7.2%}" + (f" ± {spread[key]:.2%}" if key in spread else "")
        )
    if len(shown) < len(scores):
        lines.append(f"  and {len(scores) - len(shown)} more, which `acmn eval --json` prints")
    if matrix := result.get("confusion"):
        from tabulate import tabulate

        rows = [[truth, *row.values()] for truth, row in matrix.items()]
        lines += ["", tabulate(rows, ["true \\ predicted", *matrix])]
    return "\n".join(lines)
