"""What every type of question about blocks is made from."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from acmn.data.generated.blocks.scenes import Block

Scene = Sequence[Block]
Question = tuple[str, str]  # a wording, with its choices still open, and the answer

ASKED = {"color": 5, "shape": 4, "material": 2, "size": 0.7}
NAMES = {
    "color": "color",
    "shape": "shape",
    "material": "(material|material|material|(texture|finish))",
    "size": "(size|size|size|height)",
}
HERE = "(|||| in the (image|picture|photo|scene)| in this (image|picture)| here)"


def some_attribute(random: Random) -> str:
    """As often as people ask about each."""
    return random.choices(list(ASKED), list(ASKED.values()))[0]


def values_of(blocks: Scene, name: str) -> Counter[str]:
    """How many blocks have each value of an attribute."""
    return Counter(getattr(block, name) for block in blocks)


def the_same(name: str) -> str:
    """What follows "is" or "are"."""
    return f"{'(|made of |made from )' if name == 'material' else ''}the same {NAMES[name]}"


def yes_or_no(holds: bool) -> str:
    """As an answer."""
    return "yes" if holds else "no"
