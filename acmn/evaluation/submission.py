"""Scoring any model's predictions, from a file in VQA's submission format."""

from collections.abc import Sequence
from pathlib import Path

from acmn.data.example import Split
from acmn.data.io.json_records import as_name, record_errors, records
from acmn.errors import AcmnError
from acmn.evaluation.results import with_left_out
from acmn.metrics import Result, score


def score_submission(path: Path, splits: Sequence[Split]) -> Result:
    """The questions with no prediction are counted, in each split that the file answers from."""
    known = {}
    for split in splits:
        for index, example in enumerate(split.examples):
            if example.id in known:
                cause = f"its id {example.id} is repeated" if example.id else "it has no id"
                raise AcmnError(f"{split.locate(index)}: {cause}, and predictions are matched by id")
            known[example.id] = example
    answers = {}
    for row, record in enumerate(records(path, "")):
        with record_errors(path, "prediction", row):
            id = as_name(record["question_id"])
            if id not in known or id in answers:
                raise ValueError(f"question {id} {'comes twice' if id in answers else 'has no annotation'}")
            answers[id] = as_name(record["answer"])
    if not answers:
        raise AcmnError(f"{path} must hold a list of predictions, each with a question_id and an answer")

    answered = Split(path.stem, str(path), [known[id] for id in answers], [])
    unanswered = {}
    for split in splits:
        missing = sum(example.id not in answers for example in split.examples)
        if 0 < missing < len(split.examples):
            unanswered[
                f"of the {len(split.examples):,} questions of {split.name}, which have no prediction"
            ] = missing
    return with_left_out(score(answered, list(answers.values())), unanswered)
