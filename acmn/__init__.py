"""Visual reasoning on dependency trees."""

from typing import TYPE_CHECKING

from acmn.errors import AcmnError
from acmn.utils.lazy import lazy_exports

if TYPE_CHECKING:
    from acmn.answer import Answer
    from acmn.api import load, train
    from acmn.data.vocabulary import Vocabulary
    from acmn.library import collate, parse, tree_network
    from acmn.plugins import load_plugin
    from acmn.predictor import Predictor

__all__ = [
    "AcmnError",
    "Answer",
    "Predictor",
    "Vocabulary",
    "collate",
    "load",
    "load_plugin",
    "parse",
    "train",
    "tree_network",
]

# Each is imported when first used, so that `acmn --help` needs no torch.
__getattr__ = lazy_exports(
    Answer="acmn.answer",
    Predictor="acmn.predictor",
    Vocabulary="acmn.data.vocabulary",
    collate="acmn.library",
    load="acmn.api",
    load_plugin="acmn.plugins",
    parse="acmn.library",
    train="acmn.api",
    tree_network="acmn.library",
)
