"""Choosing which of a split's examples to draw."""

from collections.abc import Sequence
from dataclasses import replace

from acmn.answer import Answer
from acmn.data.example import Split
from acmn.data.splits import DataSplits
from acmn.errors import AcmnError
from acmn.evaluation.true_maps import first_astray
from acmn.predictor import Predictor


def choose(
    predictor: Predictor, split: Split, ids: Sequence[str] | None, type: str | None, wrong: bool, limit: int
) -> Split:
    """At most `limit` examples: those with these ids, of this type, and answered wrongly, where given."""
    examples = split.examples
    chosen = list(range(len(examples)))
    if ids:
        index_of = {example.id: index for index, example in enumerate(examples)}
        if missing := [id for id in ids if id not in index_of]:
            raise AcmnError(f"{split.source} has no example with the id {missing[0]}")
        chosen = [index_of[id] for id in ids]
    if type:
        types = sorted({type for example in examples for type in example.types})
        if type not in types:
            raise AcmnError(f"{split.source} has no type {type}; it has {', '.join(types) or 'none'}")
        chosen = [index for index in chosen if type in examples[index].types]
    if wrong:
        predictions = predictor.predict(predictor.prepare(split))
        answered = [index for index in chosen if examples[index].answer is not None]
        chosen = [index for index in answered if not examples[index].accepts(predictions[index].answer)]
    if not chosen or limit < 1:
        raise AcmnError(f"no example of {split.source} is left to draw")
    return split.only_examples(chosen[:limit])


def with_astray_nodes(answers: Sequence[Answer], splits: DataSplits, split: Split) -> list[Answer]:
    """Each wrong answer says where it went astray, if the data knows its objects."""
    groundings = splits.groundings(split) if any(answer.is_right is False for answer in answers) else {}
    return [
        replace(answer, astray=first_astray(answer, groundings[answer.example.row]))
        if answer.is_right is False and answer.example.row in groundings
        else answer
        for answer in answers
    ]
