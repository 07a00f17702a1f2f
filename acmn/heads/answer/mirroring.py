"""Doubles what a few questions teach of left and right, by asking them of the mirror image too."""

import re
from dataclasses import replace

from acmn.data.example import Split

OTHER_SIDE = {"left": "right", "right": "left"}
_SIDE = re.compile(r"\b(left|right)(?=\b|most|ward|hand)", re.IGNORECASE)


def with_mirrored(train: Split) -> Split:
    """Only the boxes are mirrored, and not their looks, so a question whose answer is a side is not."""
    mirrored = [
        example._replace(text=_SIDE.sub(_other_side, example.text), is_mirrored=True)
        for example in train.examples
        if not any(_SIDE.search(str(answer)) for answer in (example.answer, *example.references))
    ]
    return replace(train, examples=[*train.examples, *mirrored])


def _other_side(side: re.Match[str]) -> str:
    return OTHER_SIDE[side[0].lower()]
