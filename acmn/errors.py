"""The one error for bad input, and wrappers that turn other errors into it."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

MAX_CAUSE_LENGTH = 300


class AcmnError(ValueError):
    """Bad input. The message is one line that names the cause."""


def warn(message: str) -> None:
    """Tell the user something that stops nothing."""
    print(f"acmn: warning: {message}", file=sys.stderr)


@contextmanager
def read_errors(source: object, *faults: type[Exception]) -> Iterator[None]:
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
        raise AcmnError(f"cannot read {source}: {cause[:MAX_CAUSE_LENGTH]}") from fault


@contextmanager
def write_errors(path: object) -> Iterator[None]:
    """Name the file that a full disk stopped, which the system does not."""
    try:
        yield
    except OSError as fault:
        fault.filename = fault.filename or str(path)
        raise


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around the imports of an optional part."""
    try:
        yield
    except ImportError as missing:
        raise AcmnError(f"this needs {missing.name}; install acmn[{extra}]") from None


@contextmanager
def memory_errors() -> Iterator[None]:
    """Name a lack of memory. Torch has an error of its own for a full GPU, but for the CPU only its words."""
    try:
        yield
    except (MemoryError, RuntimeError) as fault:
        if isinstance(fault, RuntimeError) and not re.search("out of memory|allocate memory", str(fault)):
            raise
        raise AcmnError("out of memory; try a smaller train.batch_size, model or image size") from None
