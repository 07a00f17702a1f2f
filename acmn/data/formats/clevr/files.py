"""Where a split's questions, scenes and images are."""

from pathlib import Path
from typing import Any

from acmn.config import Config
from acmn.errors import AcmnError

_SCENE_KEYS = ("objects", "directions", "image_filename")


def root_of(config: Config) -> Path:
    """The data set's folder."""
    if config.data.path is None:
        raise AcmnError("CLEVR needs --data.path, the folder that holds questions/ and images/ or scenes/")
    return config.data.located()


def released_name(config: Config, kind: str, split: str) -> str:
    """CoGenT's train, val and test are those of its condition A. `kind` is questions or scenes."""
    folder = root_of(config) / kind
    present = [path.name.split("_")[1] for path in sorted(folder.glob(f"CLEVR_*_{kind}.json"))]
    for name in present:
        if name.lower() == split.lower():
            return name
    if f"{split}A" in present:
        return f"{split}A"
    others = f"; its splits are {', '.join(present)}" if present else ""
    raise AcmnError(f"{folder} has no CLEVR_{split}_{kind}.json{others}")


def file_of(config: Config, kind: str, split: str) -> Path:
    """The JSON file of a split's questions or scenes."""
    return root_of(config) / kind / f"CLEVR_{released_name(config, kind, split)}_{kind}.json"


def bare_scene(scene: dict[str, Any]) -> dict[str, Any]:
    """Only what a model may see."""
    return {key: scene[key] for key in _SCENE_KEYS if key in scene}
