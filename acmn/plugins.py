"""Outside code that adds rows to the registry. Only the user loads it: a run or a sweep file never does."""

import importlib.util
import sys
import traceback
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from pydantic import BaseModel

from acmn.errors import AcmnError, read_errors
from acmn.registry import TABLES
from acmn.utils.files import file_digest, read_json

ENTRY_POINT_GROUP = "acmn.plugins"

#: The files that `load_plugin` has run, each with a hash of its code.
LOADED_FILES: dict[Path, str] = {}
_has_loaded_installed = False


class Need(BaseModel):
    """A row that a run took from outside code."""

    kind: str
    name: str
    file: str  # its name alone
    code: str | None = None  # the hash, for a file that `load_plugin` ran


def load_plugin(file: str | PathLike[str]) -> None:
    """Run a Python file, once, as `--plugin FILE` does."""
    path = Path(file).expanduser().resolve()
    if path in LOADED_FILES:
        return
    name = f"acmn_plugin_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise AcmnError(f"the plug-in {file} {'is not a .py file' if path.exists() else 'does not exist'}")
    sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))  # so that it can import its neighbours
    try:
        spec.loader.exec_module(sys.modules[name])
    except Exception as fault:
        lines = [
            frame.lineno for frame in traceback.extract_tb(fault.__traceback__) if frame.filename == str(path)
        ]
        where = f", line {lines[-1]}" if lines else ""
        raise AcmnError(f"cannot load the plug-in {file}{where}: {type(fault).__name__}: {fault}") from fault
    LOADED_FILES[path] = file_digest(path)


def load_installed() -> None:
    """Import the modules that installed packages name under the entry point group, once."""
    global _has_loaded_installed
    if _has_loaded_installed:
        return
    _has_loaded_installed = True
    from importlib.metadata import entry_points

    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry_point.load()
        except Exception as fault:
            raise AcmnError(f"cannot load the installed plug-in {entry_point.value}: {fault!r}") from fault


def origins_of(rows: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """For those of these rows, each a kind and a name, that outside code added: the file that did."""
    return {(kind, name): TABLES[kind].origins[name] for kind, name in rows if name in TABLES[kind].origins}


def needs_of(rows: Iterable[tuple[str, str]]) -> list[Need]:
    """What a run that was built from these rows must record."""
    return [
        Need(kind=kind, name=name, file=Path(file).name, code=LOADED_FILES.get(Path(file)))
        for (kind, name), file in sorted(origins_of(rows).items())
    ]


def read_needs(run: Path) -> list[Need]:
    """What a run folder has recorded, or a cross-validation's first fold."""
    for manifest in (run / "run.json", run / "fold-0" / "run.json"):
        if manifest.is_file():
            with read_errors(manifest, AttributeError, TypeError):
                return [Need.model_validate(need) for need in read_json(manifest).get("plugins", [])]
    return []


def require(needs: Iterable[Need], run: Path) -> None:
    """Refuse a run whose outside rows have not been added in this process."""
    for need in needs:
        load_installed()
        if need.kind not in TABLES or need.name not in TABLES[need.kind].origins:
            raise AcmnError(
                f"{run} needs the {need.kind} {need.name} from the plug-in {need.file}; "
                f"pass --plugin {need.file}, or import it first"
            )
