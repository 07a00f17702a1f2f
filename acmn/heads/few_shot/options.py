"""The options of few-shot learning."""

from typing import Literal

from acmn.options import Section, Traits, option
from acmn.registry import METHODS


class EpisodeOptions(Section):
    method: str = option("prototypical", "of few-shot learning", Traits(choices=METHODS))
    ways: int = option(60, "classes in a few-shot training episode", ge=2)
    shots: int = option(1, "labelled examples of each class of an episode", ge=1)
    queries: int = option(1, "examples of each class of an episode to classify", ge=1)
    jitter: float = option(0.0, "how far an episode's pixels are shifted and turned", ge=0, le=1)
    warp: float = option(0.0, "how far they are bent", Traits(if_not_stored=(0.0,)), ge=0, le=1)
    mirror: bool = option(
        False, "in training, the mirror images of a class are one more class", Traits(if_not_stored=(False,))
    )
    relation: Literal["maps", "vectors"] = option(
        "maps",
        "what the relation network compares on a grid: maps by a CNN, or vectors by an MLP",
        Traits(if_not_stored=("vectors",)),
    )
    count: int = option(1000, "episodes behind each few-shot score", ge=2)


SECTIONS = {"episodes": EpisodeOptions}
