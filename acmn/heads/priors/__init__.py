"""Remedies against language priors: debiasing methods, one for each value of `head.remedy`."""

from typing import TYPE_CHECKING

from acmn.registry import REMEDIES
from acmn.utils.lazy import lazy_exports

if TYPE_CHECKING:
    from acmn.heads.priors.base import Remedy

__all__ = ["REMEDIES", "Remedy"]

__getattr__ = lazy_exports(Remedy="acmn.heads.priors.base")
