"""How one thing stands to another, going by their boxes, and the words for it."""

from collections.abc import Callable
from typing import NamedTuple

from acmn.data.generated.scene import Thing

# As shares of the image: things further apart are not near, and a smaller difference of place is none.
NEAR = 0.06
CLEAR = 0.07
RIDDEN = ("vehicle", "animal", "toy")
HELD = ("belonging", "device", "stationery", "kitchenware", "toiletry", "tool", "food", "produce", "toy")


class Relation(NamedTuple):
    """`holds(a, b)` is whether "a WORDING b" is true."""

    wordings: tuple[str, ...]
    holds: Callable[[Thing, Thing], bool]


def inside(a: Thing, b: Thing) -> float:
    """The share of a's box that lies in b's."""
    return max(0.0, across(a, b)) * max(0.0, down(a, b)) / max(a.area, 1e-6)


def across(a: Thing, b: Thing) -> float:
    """The width over which the two overlap, or minus the gap between them."""
    return min(a.right, b.right) - max(a.left, b.left)


def down(a: Thing, b: Thing) -> float:
    """The same for heights."""
    return min(a.bottom, b.bottom) - max(a.top, b.top)


def _left_of(a: Thing, b: Thing) -> bool:
    return a.x < b.left + CLEAR / 2 and a.right < b.right and b.x - a.x > CLEAR and down(a, b) > -NEAR


def _right_of(a: Thing, b: Thing) -> bool:
    return a.x > b.right - CLEAR / 2 and a.left > b.left and a.x - b.x > CLEAR and down(a, b) > -NEAR


def _above(a: Thing, b: Thing) -> bool:
    return a.y < b.top and a.bottom < b.y and across(a, b) > 0


def _below(a: Thing, b: Thing) -> bool:
    return a.y > b.bottom - CLEAR and a.top > b.y and across(a, b) > 0


def _on(a: Thing, b: Thing) -> bool:
    is_carried = b.left < a.x < b.right and b.top - NEAR / 3 < a.bottom < b.bottom + NEAR / 3
    return is_carried and a.area < b.area and b.kind != "person"


def _in(a: Thing, b: Thing) -> bool:
    return inside(a, b) > 0.9 and 2 * a.area < b.area and b.kind != "person"


def _next_to(a: Thing, b: Thing) -> bool:
    return across(a, b) > -NEAR and down(a, b) > 0 and max(inside(a, b), inside(b, a)) < 0.6


def _in_front_of(a: Thing, b: Thing) -> bool:
    return across(a, b) > 0 and down(a, b) > -NEAR and a.bottom > b.bottom + CLEAR and inside(b, a) < 0.9


def _has(a: Thing, b: Thing) -> bool:
    return inside(b, a) > 0.6 and 2 * b.area < a.area


def _holds(a: Thing, b: Thing) -> bool:
    return a.kind == "person" and b.kind in HELD and inside(b, a) > 0.15 and b.area < a.area


def _wears(a: Thing, b: Thing) -> bool:
    return a.kind == "person" and b.kind == "clothing" and inside(b, a) > 0.8 and b.area > 0.02 * a.area


def _rides(a: Thing, b: Thing) -> bool:
    return (
        a.kind == "person"
        and b.kind in RIDDEN
        and b.left < a.x < b.right
        and a.y < b.y
        and down(a, b) > 0
        and b.area > a.area / 8
    )


def _sits_on(a: Thing, b: Thing) -> bool:
    return (
        a.kind in ("person", "animal")
        and b.kind in ("furniture", "structure")
        and max(inside(a, b), inside(b, a)) > 0.4
    )


PLACES = (
    Relation(
        ("to the left of", "left of", "on the left of", "on the left side of", "at the left of"), _left_of
    ),
    Relation(
        ("to the right of", "right of", "on the right of", "on the right side of", "at the right of"),
        _right_of,
    ),
    Relation(("above", "over"), _above),
    Relation(("below", "under", "beneath", "underneath"), _below),
    Relation(("on", "on", "on top of"), _on),
    Relation(("in", "inside"), _in),
    Relation(("next to", "beside", "near", "by", "close to"), _next_to),
    Relation(("in front of",), _in_front_of),
    Relation(("behind",), lambda a, b: _in_front_of(b, a)),
)
HAVING = Relation(("with", "with", "that has"), _has)
WEARING = Relation(("wearing",), _wears)
DOINGS = (
    WEARING,
    Relation(("holding", "holding", "carrying", "using"), _holds),
    Relation(("riding", "riding on"), _rides),
    Relation(("sitting on", "lying on", "resting on"), _sits_on),
)
