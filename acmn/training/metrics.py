from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from acmn.data.example import Split
from acmn.predictor import Prediction


def score(split: Split, predictions: Sequence[Prediction]) -> dict[str, Any]:
    """The shape of result.json. Examples without an answer are counted, but not scored."""
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for example, prediction in zip(split.examples, predictions, strict=True):
        if example.answer is not None:
            for key in ("accuracy", *(f"accuracy/{type}" for type in example.types)):
                outcomes[key].append(prediction.answer == example.answer)
    metrics = {key: sum(right) / len(right) for key, right in sorted(outcomes.items())}
    return {"split": split.name, "count": len(split.examples), "metrics": metrics}


def describe(result: dict[str, Any]) -> str:
    scores = result["metrics"] | result.get("faithfulness", {})
    width = max(map(len, scores), default=0)
    lines = [f"  {key:<{width}}  {value:7.2%}" for key, value in scores.items()]
    return "\n".join([f"{result['split']}: {result['count']:,} questions", *lines])
