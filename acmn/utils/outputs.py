"""The one way to write a file that a user asked for. It replaces only what acmn itself wrote."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from acmn.errors import AcmnError
from acmn.utils.files import atomic_write, cache_dir, file_digest


@dataclass(frozen=True)
class OutputFile:
    """Making one checks it, so that a refusal comes before the work.

    What acmn wrote is known by its content's hash, so a file that was edited since counts as the user's.
    """

    path: Path
    overwrite: bool = False
    #: Whether the hashes are kept beside it, as suits a folder of acmn's own, and not in the cache.
    in_own_folder: bool = False

    def __post_init__(self) -> None:
        if self.path.is_dir():
            raise AcmnError(f"cannot write {self.path}: it is a folder")
        if not self.overwrite and self._is_foreign():
            raise AcmnError(
                f"{self.path} exists, and acmn did not write it as it stands; "
                "choose another --out, or pass --overwrite"
            )

    def spare(self, inputs: Iterable[object]) -> None:
        """Refuse if it is one of these files, or a file of the user's in one of these folders."""
        if not self.path.exists():
            return
        own = self.path.stat()
        for path in inputs:
            if not isinstance(path, Path) or not path.exists():
                continue
            is_inside = path.is_dir() and self.path.resolve().is_relative_to(path.resolve())
            if os.path.samestat(own, path.stat()) or (is_inside and self._is_foreign()):
                raise AcmnError(f"--out would overwrite {self.path}, which is an input of this command")

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a path to write to, as `atomic_write` does."""
        with atomic_write(self.path) as draft:
            yield draft
            marker = self._marker(draft)
            marker.parent.mkdir(exist_ok=True)
            marker.touch()

    def write_text(self, text: str) -> None:
        """As UTF-8."""
        with self.writing() as draft:
            draft.write_text(text, encoding="utf-8")

    def _is_foreign(self) -> bool:
        if not self.path.exists() or not self.path.stat().st_size:
            return False
        return not self._marker(self.path).exists()

    def _marker(self, content: Path) -> Path:
        folder = self.path.parent / ".written" if self.in_own_folder else cache_dir() / "written"
        return folder / file_digest(content)
