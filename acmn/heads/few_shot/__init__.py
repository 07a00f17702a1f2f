"""Few-shot learning: one method for each value of `episodes.method`."""

from typing import TYPE_CHECKING

from acmn.registry import METHODS
from acmn.utils.lazy import lazy_exports

if TYPE_CHECKING:
    from acmn.heads.few_shot.base import Method

__all__ = ["METHODS", "Method"]

__getattr__ = lazy_exports(Method="acmn.heads.few_shot.base")
