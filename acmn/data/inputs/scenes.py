"""CLEVR's scene annotations as regions: one per object, with its attributes and its place on the floor."""

from pathlib import Path
from typing import Any

import numpy as np

from acmn.data.example import Split
from acmn.data.inputs import ImageInput, load_each
from acmn.data.pictures import MOST_REGIONS, Picture, is_json
from acmn.data.store import Rows
from acmn.errors import AcmnError
from acmn.files import read_json, write_json
from acmn.model.encoders.regions import REGION_HEADER

ATTRIBUTES = {
    "size": ("small", "large"),
    "color": ("gray", "red", "blue", "green", "brown", "purple", "cyan", "yellow"),
    "material": ("rubber", "metal"),
    "shape": ("cube", "sphere", "cylinder"),
}
FLOOR_RADIUS = 3.0
_COLUMNS = {
    pair: column
    for column, pair in enumerate(
        ((name, value) for name in ATTRIBUTES for value in ATTRIBUTES[name]), REGION_HEADER
    )
}


class SceneInput(ImageInput):
    identity = "clevr-scenes"

    def encode(self, split: Split, cache: Path | None = None) -> Rows:
        return load_each(split, scene_regions)

    def save_sample(self, picture: Picture, folder: Path) -> Path:
        write_json(folder / "sample.json", read_json(picture) if isinstance(picture, Path) else picture)
        return folder / "sample.json"


def scene_regions(picture: Picture) -> np.ndarray:
    """objects channels: 1, the place from left to right and from back to front, and one-hot attributes."""
    if isinstance(picture, Path) and not is_json(picture):
        raise AcmnError(f"{picture} is not a scene: this run was trained on scenes, and takes a .json file")
    scene = read_json(picture) if isinstance(picture, Path) else picture
    name = picture if isinstance(picture, Path) else "the scene"
    try:
        return _describe(scene)
    except KeyError as missing:
        raise AcmnError(f"{name} has no {missing}") from None
    except (TypeError, ValueError, IndexError) as fault:
        raise AcmnError(f"{name} is not a CLEVR scene: {fault}") from None


def attributes_of(region: np.ndarray) -> dict[str, str]:
    return {attribute: value for (attribute, value), column in _COLUMNS.items() if region[column]}


def _describe(scene: Any) -> np.ndarray:
    if not isinstance(scene, dict):
        raise TypeError("expected a JSON object with objects and directions")
    if "scenes" in scene:
        if len(scene["scenes"]) != 1:
            raise ValueError(f"it holds {len(scene['scenes'])} scenes, and one is needed")
        scene = scene["scenes"][0]
    objects = scene["objects"]
    if not 0 < len(objects) <= MOST_REGIONS:
        raise ValueError(f"it has {len(objects)} objects, and needs 1 to {MOST_REGIONS}")
    regions = np.zeros((len(objects), REGION_HEADER + len(_COLUMNS)), np.float32)
    regions[:, 0] = 1
    # CLEVR defines "left" and "front" along these axes, which differ a little from the picture's.
    axes = np.array([scene["directions"]["right"], scene["directions"]["behind"]], float) * [[1], [-1]]
    regions[:, 1:REGION_HEADER] = (
        np.array([item["3d_coords"] for item in objects], float) @ axes.T / FLOOR_RADIUS
    )
    for index, item in enumerate(objects):
        for attribute, values in ATTRIBUTES.items():
            value = str(item[attribute]).strip().lower()
            if value not in values:
                raise ValueError(
                    f"object {index} has the {attribute} {value!r}, not one of {', '.join(values)}"
                )
            regions[index, _COLUMNS[attribute, value]] = 1
    return regions
