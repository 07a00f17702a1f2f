from collections.abc import Iterator
from contextlib import contextmanager


class AcmnError(ValueError):
    """Bad input. The message is one line that names the cause."""


@contextmanager
def reading(source: object, *faults: type[Exception]) -> Iterator[None]:
    """Turn what goes wrong while reading `source` into an error that names it."""
    expected: tuple[type[Exception], ...] = (OSError, ValueError, *faults)
    try:
        yield
    except AcmnError:
        raise
    except expected as fault:
        cause = getattr(fault, "strerror", None) or " ".join(str(fault).split())
        raise AcmnError(f"cannot read {source}: {cause[:300]}") from fault
