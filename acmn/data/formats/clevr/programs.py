"""Runs CLEVR's programs on its scenes. This scores pictures and checks data; no model learns from it."""

import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

Scene = dict[str, Any]

_OF_TWO = {
    "union": operator.or_,
    "intersect": operator.and_,
    "less_than": operator.lt,
    "greater_than": operator.gt,
}


class Step(NamedTuple):
    """One function of a program."""

    function: str
    inputs: list[int]
    value: str


class IllPosed(ValueError):
    """A step that needs one object has none, or several."""


def steps_of(program: list[dict[str, Any]]) -> list[Step]:
    """Copies of CLEVR differ in what they call the fields."""
    return [
        Step(
            step.get("function") or step["type"],
            step["inputs"],
            next(iter(step.get("value_inputs") or step.get("side_inputs") or ()), ""),
        )
        for step in program
    ]


def run(steps: list[Step], scene: Scene, pinned: Mapping[int, int] | None = None) -> list[Any]:
    """Each step's result, of which objects are a set of their numbers. A `pinned` step gives that object."""
    results: list[Any] = []
    for index, step in enumerate(steps):
        inputs = [results[own] for own in step.inputs]
        results.append({pinned[index]} if pinned and index in pinned else _apply(step, inputs, scene))
    return results


def as_answer(result: object) -> str:
    """Of a program's last step."""
    return ("yes" if result else "no") if isinstance(result, bool) else str(result)


def can_run(program: list[dict[str, Any]], scene: Scene) -> bool:
    """Whether the scene has each object that the program takes to be there."""
    try:
        run(steps_of(program), scene)
    except (LookupError, TypeError, ValueError):
        return False
    return True


def _apply(step: Step, inputs: list[Any], scene: Scene) -> Any:
    objects = scene["objects"]
    action, _, attribute = step.function.partition("_")
    if step.function in _OF_TWO:
        return _OF_TWO[step.function](*inputs)
    match action:
        case "scene":
            return set(range(len(objects)))
        case "filter":
            return {index for index in inputs[0] if objects[index][attribute] == step.value}
        case "unique":
            if len(inputs[0]) != 1:
                raise IllPosed(f"{len(inputs[0])} objects fit where one should")
            return inputs[0]
        case "relate":
            return set(scene["relationships"][step.value][min(inputs[0])])
        case "same":
            alike = objects[min(inputs[0])][attribute]
            return {index for index, item in enumerate(objects) if item[attribute] == alike} - inputs[0]
        case "query":
            return objects[min(inputs[0])][attribute]
        case "count":
            return len(inputs[0])
        case "exist":
            return bool(inputs[0])
        case "equal":
            return inputs[0] == inputs[1]
    raise ValueError(f"there is no function {step.function}")
