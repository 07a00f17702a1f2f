import re
from collections.abc import Iterator
from contextlib import contextmanager


class AcmnError(ValueError):
    """Bad input. The message is one line that names the cause."""


@contextmanager
def reading(source: object, *faults: type[Exception]) -> Iterator[None]:
    """Turn what goes wrong while reading `source` into an error that names it."""
    expected: tuple[type[Exception], ...] = (OSError, ValueError, KeyError, *faults)
    try:
        yield
    except AcmnError:
        raise
    except expected as fault:
        cause = getattr(fault, "strerror", None) or " ".join(str(fault).split())
        if isinstance(fault, KeyError):
            cause = f"it has no {cause}"
        raise AcmnError(f"cannot read {source}: {cause[:300]}") from fault


@contextmanager
def writing(path: object) -> Iterator[None]:
    """The system does not say which file a full disk stopped."""
    try:
        yield
    except OSError as fault:
        fault.filename = fault.filename or str(path)
        raise


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Around the imports of an optional part."""
    try:
        yield
    except ImportError as missing:
        raise AcmnError(f"this needs {missing.name}; install acmn[{extra}]") from None


@contextmanager
def within_memory() -> Iterator[None]:
    """Torch has an error of its own for a full GPU, but for the CPU only its words."""
    try:
        yield
    except (MemoryError, RuntimeError) as fault:
        if isinstance(fault, RuntimeError) and not re.search("out of memory|allocate memory", str(fault)):
            raise
        raise AcmnError("out of memory; try a smaller train.batch_size, model or image size") from None
