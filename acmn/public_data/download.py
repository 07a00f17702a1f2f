"""Fetches and unpacks a data set, and carries on from wherever it was stopped."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Sequence
from http import HTTPStatus
from pathlib import Path

import requests
from filelock import FileLock
from tqdm import tqdm

from acmn.errors import AcmnError, write_errors

CHUNK_BYTES = 2**16
TIMEOUT_SECONDS = 60


def download_set(urls: Sequence[str], folder: Path) -> None:
    """`folder` appears only when all of it is there. One that exists is left as it is."""
    work = folder.with_name(f".{folder.name}.part")
    with write_errors(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if folder.exists():
            return
        unpacked = work / "unpacked"
        shutil.rmtree(unpacked, ignore_errors=True)
        unpacked.mkdir(parents=True)
        files = [work / url.rsplit("/", 1)[1] for url in urls]
        for url, file in zip(urls, files, strict=True):
            if not file.exists():
                download_file(url, file)
        for file in files:
            unpack(file, unpacked)
        _without_wrapper(unpacked).rename(folder)
        shutil.rmtree(work)


def download_file(url: str, path: Path) -> None:
    """`path` appears only when it has the size that the server gave."""
    draft = path.with_name(f"{path.name}.part")
    start = draft.stat().st_size if draft.exists() else 0
    # The last byte is asked for again, since a range that starts past the end is an error.
    start = max(0, start - 1)
    headers = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"}
    try:
        with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            if response.status_code != HTTPStatus.PARTIAL_CONTENT:
                start = 0
            _append(response, draft, start, path.name)
    except requests.RequestException as fault:
        raise AcmnError(f"cannot download {url} ({fault}); the same command carries on") from None
    draft.replace(path)


def _append(response: requests.Response, draft: Path, start: int, name: str) -> None:
    """Requests raises an error if fewer bytes come than were announced."""
    announced = response.headers.get("Content-Length")
    total = start + int(announced) if announced else None
    progress = tqdm(desc=name, initial=start, total=total, unit="B", unit_scale=True, disable=None)
    with draft.open("ab") as file, progress:
        file.truncate(start)
        for chunk in response.iter_content(CHUNK_BYTES):
            with write_errors(draft):
                file.write(chunk)
            progress.update(len(chunk))


def unpack(file: Path, folder: Path) -> None:
    """No member can land outside `folder`. A damaged archive is deleted, so that it is fetched again."""
    if file.suffix == ".tar" and not hasattr(tarfile, "data_filter"):
        raise AcmnError(f"unpacking {file.name} safely needs Python 3.11.4 or later")
    try:
        with write_errors(folder):
            if file.suffix == ".zip":
                with zipfile.ZipFile(file) as zipped:
                    zipped.extractall(folder)
            elif file.suffix == ".tar":
                with tarfile.open(file) as archive:
                    archive.extractall(folder, filter="data")
            else:
                shutil.copy(file, folder)
    except (zipfile.BadZipFile, zlib.error, tarfile.TarError) as fault:
        file.unlink()
        raise AcmnError(f"cannot unpack {file.name}: {fault}") from None


def _without_wrapper(folder: Path) -> Path:
    """An archive often holds one folder, such as CLEVR_v1.0, and nothing beside it."""
    inside = [path for path in folder.iterdir() if path.name != "__MACOSX"]
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder
