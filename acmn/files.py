"""Small helpers for files that must survive a kill."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from acmn.errors import AcmnError, reading, writing

LOCK = ".lock"


def cache_dir() -> Path:
    return Path(os.environ.get("ACMN_CACHE") or platformdirs.user_cache_dir("acmn"))


def find(root: Path, name: str) -> Path | None:
    """In `root`, or in a folder up to two levels below it, as archives tend to unpack."""
    folders = [root]
    for _ in range(3):
        if found := next((folder / name for folder in folders if (folder / name).exists()), None):
            return found
        walks = (next(os.walk(folder), None) for folder in folders)
        folders = [Path(walk[0], inner) for walk in walks if walk for inner in sorted(walk[1])]
    return None


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to; `path` changes only once the writing has finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with writing(path):
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def claim(folder: Path, kind: str, is_one: bool) -> Iterator[None]:
    """Be the only writer to `folder`, which must be new or empty unless it `is_one` of its kind already."""
    from filelock import FileLock, Timeout

    if not is_one and (folder.is_file() or any(folder.glob("[!.]*"))):
        raise AcmnError(f"{folder} exists and is not a {kind} folder; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout:
        raise AcmnError(f"another process is training in {folder}") from None
    with lock:
        yield


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=1) + "\n")


def read_json(path: Path) -> Any:
    with reading(path, RecursionError):
        return json.loads(path.read_bytes())
