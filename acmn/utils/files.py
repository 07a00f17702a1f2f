"""Small helpers for files that must survive a kill."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs

from acmn.errors import AcmnError, read_errors, write_errors

LOCK = ".lock"
SEARCH_DEPTH = 3


def cache_dir() -> Path:
    """Where parses and features are kept."""
    folder = Path(os.environ.get("ACMN_CACHE") or platformdirs.user_cache_dir("acmn")).expanduser()
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        raise AcmnError(
            f"cannot write to the cache {folder}; set ACMN_CACHE to a folder that you can write to"
        )
    return folder


def find(root: Path, name: str) -> Path | None:
    """In `root`, or in a folder up to two levels below it, as archives tend to unpack."""
    folders = [root]
    for _ in range(SEARCH_DEPTH):
        for folder in folders:
            if (folder / name).exists():
                return folder / name
        walks = (next(os.walk(folder), None) for folder in folders)
        folders = [Path(walk[0], inner) for walk in walks if walk for inner in sorted(walk[1])]
    return None


def digest(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    """A short hash of a file's bytes."""
    with read_errors(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a path to write to; `path` changes only once the writing has finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with write_errors(path):
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def is_taken(folder: Path) -> bool:
    """Whether it is a file, or a folder with something visible in it."""
    return folder.is_file() or any(folder.glob("[!.]*"))


@contextmanager
def lock_folder(folder: Path, kind: str, is_one: bool) -> Iterator[None]:
    """Be the only writer to `folder`, which must be new or empty unless it `is_one` of its kind already."""
    from filelock import FileLock, Timeout

    if not is_one and is_taken(folder):
        raise AcmnError(f"{folder} exists and is not a {kind} folder; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout:
        raise AcmnError(f"another process is training in {folder}") from None
    with lock:
        yield


def write_text(path: Path, text: str) -> None:
    """As UTF-8, and all or nothing."""
    with atomic_write(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object) -> None:
    """All or nothing."""
    write_text(path, json.dumps(value, indent=1) + "\n")


def read_json(path: Path) -> Any:
    """A whole file, with an error that names it."""
    with read_errors(path, RecursionError):
        return json.loads(path.read_bytes())
