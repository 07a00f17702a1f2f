"""Names that a package offers without importing them."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_exports(**modules: str) -> Callable[[str], Any]:
    """A module's `__getattr__`, which finds each name in the module that is given for it."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(name)
        return getattr(import_module(modules[name]), name)

    return find
