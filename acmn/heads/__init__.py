"""One folder for each task. Each has its options, its head and its `Predictor`."""

from typing import TYPE_CHECKING

from acmn.utils.lazy import lazy_exports

if TYPE_CHECKING:
    from acmn.head import Head, Model, Output, cross_entropy, mlp

__all__ = ["Head", "Model", "Output", "cross_entropy", "mlp"]

# Lazily, so that a task's options can be read without torch.
__getattr__ = lazy_exports(**dict.fromkeys(__all__, "acmn.head"))
