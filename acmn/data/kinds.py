"""The kinds of data that a task can read and a format can give."""

from typing import NamedTuple

from acmn.config import Config
from acmn.registry import TASKS


class DataKind(NamedTuple):
    """How shared code must treat such examples."""

    name: str
    shared_part: str = "an image"  # what two examples have in common when they overlap
    has_text: bool = True
    parts_are_optional: bool = False  # an example may lack its text or its image
    wording_repeats_example: bool = False  # equal texts are one example, as retweets are
    splits_by_class: bool = False  # a class in both training and the test is an overlap


QUESTIONS = DataKind("questions")
POSTS = DataKind("posts", "an image or their wording", parts_are_optional=True, wording_repeats_example=True)
EXPRESSIONS = DataKind("expressions")
CLASSES = DataKind("images by class", "a class or an image", has_text=False, splits_by_class=True)


def kind_of(config: Config) -> DataKind:
    """What the config's task reads."""
    return TASKS[config.head.task].reads
