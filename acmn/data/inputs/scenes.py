"""CLEVR's scene annotations as regions: one per object, with its attributes and its place on the floor."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.inputs.base import ImageInput, load_each
from acmn.data.io.feature_cache import RaggedArray
from acmn.data.pictures import MAX_REGIONS, Picture, is_json
from acmn.errors import AcmnError
from acmn.model.encoders.regions import REGION_HEADER
from acmn.utils.files import read_json, write_json

ATTRIBUTES = {
    "size": ("small", "large"),
    "color": ("gray", "red", "blue", "green", "brown", "purple", "cyan", "yellow"),
    "material": ("rubber", "metal"),
    "shape": ("cube", "sphere", "cylinder"),
}
FLOOR_RADIUS = 3.0
_VALUES = [(attribute, value) for attribute, values in ATTRIBUTES.items() for value in values]
_COLUMNS = {pair: column for column, pair in enumerate(_VALUES, REGION_HEADER)}


class SceneInput(ImageInput):
    """It needs no images."""

    accepts = ("scene",)
    cells_are_objects = True

    def __init__(self, config: Config, device: torch.device) -> None:
        super().__init__(config, device)
        self.identity = "clevr-scenes"

    def encode(self, split: Split, cache: Path | None = None) -> RaggedArray:
        return load_each(split, scene_regions)

    def depict(self, picture: Picture, encoded: np.ndarray) -> Picture:
        return picture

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
    """The size, colour, material and shape in one row of `scene_regions`."""
    return {attribute: value for (attribute, value), column in _COLUMNS.items() if region[column]}


def _describe(scene: Any) -> np.ndarray:
    if not isinstance(scene, dict):
        raise TypeError("expected a JSON object with objects and directions")
    if "scenes" in scene:
        if len(scene["scenes"]) != 1:
            raise ValueError(f"it holds {len(scene['scenes'])} scenes, and one is needed")
        scene = scene["scenes"][0]
    objects = scene["objects"]
    if not 0 < len(objects) <= MAX_REGIONS:
        raise ValueError(f"it has {len(objects)} objects, and needs 1 to {MAX_REGIONS}")
    regions = np.zeros((len(objects), REGION_HEADER + len(_COLUMNS)), np.float32)
    regions[:, 0] = 1
    # CLEVR defines "left" and "front" along these axes, which differ a little from the picture's.
    axes = np.array([scene["directions"]["right"], scene["directions"]["behind"]], float) * [[1], [-1]]
    coordinates = np.array([item["3d_coords"] for item in objects], float)
    regions[:, 1:REGION_HEADER] = coordinates @ axes.T / FLOOR_RADIUS
    for index, item in enumerate(objects):
        for attribute, values in ATTRIBUTES.items():
            value = str(item[attribute]).strip().lower()
            if value not in values:
                raise ValueError(
                    f"object {index} has the {attribute} {value!r}, not one of {', '.join(values)}"
                )
            regions[index, _COLUMNS[attribute, value]] = 1
    return regions
