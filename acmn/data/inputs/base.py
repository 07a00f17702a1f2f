"""What every image input offers, and helpers for writing one."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import ClassVar, NamedTuple, TypeVar

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.identity import file_stamp, hash_in_memory, identify
from acmn.data.inputs.open_vocabulary.phrases import TextSpace
from acmn.data.io.feature_cache import Compute, RaggedArray, cached_features, compute_all
from acmn.data.pictures import Picture, Regions, is_json, open_image
from acmn.errors import AcmnError
from acmn.model.encoders.regions import RegionEncoder

Loaded = TypeVar("Loaded")

RECENT_IMAGES = 8


class SideLimits(NamedTuple):
    """For an image size that goes by the data."""

    least: int  # of the longer side
    most: int
    multiple: int  # that both sides are rounded to


class ImageInput:
    """A subclass writes `encode`. By default its cells are regions, as `region_rows` lays them out."""

    #: Whether `encode` gives rows columns channels for each picture, and not cells channels.
    is_grid: ClassVar[bool] = False
    #: Whether those channels are the image's own, as bytes.
    gives_pixels: ClassVar[bool] = False
    #: What it takes in place of a plain image, where the data has it: "scene", "boxes" or "caption".
    accepts: ClassVar[tuple[str, ...]] = ()
    #: Whether its cells are objects, with any annotated ones first, so that one of them can be an answer.
    cells_are_objects: ClassVar[bool] = False
    #: Whether its cells are parts of the picture, which causal maps can find and count. Words are not.
    cells_are_places: ClassVar[bool] = True
    #: Whether texts can be scored against its cells before any training. It then has a `text_space`.
    shares_text_space: ClassVar[bool] = False
    text_space: TextSpace | None = None
    #: Whether it can make a cell of any box that it is given.
    takes_any_box: ClassVar[bool] = False
    #: Whether `image.input auto` takes the open input in its place, if the images are photographs.
    gives_way_on_photographs: ClassVar[bool] = False
    needs_images: ClassVar[bool] = True
    #: Set if it resizes images to `image.width` and `image.height`.
    side_limits: ClassVar[SideLimits | None] = None
    #: For a run that leaves `train.epochs` and `train.weight_decay` open.
    enough_steps: ClassVar[int] = 2500
    weight_decay: ClassVar[float] = 0.05

    def __init__(self, config: Config, device: torch.device) -> None:
        #: What the array depends on besides the pictures. A run refuses an input with another identity.
        self.identity = type(self).__name__
        #: What `fit` learnt, which a run stores.
        self.state: dict[str, Tensor] = {}

    @classmethod
    def is_asked_for(cls, config: Config) -> bool:
        """Whether an option of its own is set, so that `image.input auto` must mean this input."""
        return False

    @classmethod
    def build_encoder(cls, config: Config, channels: int, finds_objects: bool) -> nn.Module:
        """The module from what `encode` gives to `Cells`. `finds_objects` asks a grid for presence."""
        return RegionEncoder(channels, config.model.cell)

    def fit(self, split: Split, cache: Path) -> None:
        """Learn from the training pictures whatever the input needs to."""

    def encode(self, split: Split, cache: Path | None = None) -> RaggedArray:
        """An item for each of the split's pictures."""
        raise NotImplementedError

    def depict(self, picture: Picture, encoded: np.ndarray) -> Picture:
        """What to draw the attention over. `encoded` is the picture's own item."""
        return picture if self.is_grid else Regions(boxes_in(encoded), open_image(picture).size, (), picture)

    def save_sample(self, picture: Picture, folder: Path) -> Path:
        """Write a picture in the form that `ask` takes."""
        open_image(picture).save(folder / "sample.png")
        return folder / "sample.png"


def image_size(config: Config) -> tuple[int, int]:
    """Width and height."""
    assert config.image.width and config.image.height, "resolved before training"
    return config.image.width, config.image.height


def region_rows(boxes: np.ndarray, features: np.ndarray) -> np.ndarray:
    """cells 4, cells width -> cells channels: 1, the centre from -1 to 1, the box, its area, the features"""
    centres = boxes[:, :2] + boxes[:, 2:] - 1
    area = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    return np.column_stack([np.ones(len(boxes)), centres, boxes, area, features]).astype(np.float16)


def mirrored(rows: np.ndarray) -> np.ndarray:
    """... cells channels -> the same, with left and right exchanged in what `region_rows` laid out"""
    is_real, x, left, right = (rows[..., column] for column in (0, 1, 3, 5))
    turned = rows.copy()
    turned[..., 1] = -x
    turned[..., 3] = is_real - right
    turned[..., 5] = is_real - left
    return turned


def boxes_in(rows: np.ndarray) -> np.ndarray:
    """cells channels -> cells 4: the boxes that `region_rows` was given"""
    return rows[:, 3:7].astype(float)


def load_picture(split: Split, index: int, load: Callable[[Picture], Loaded]) -> Loaded:
    """`load` one picture, with an error that names its row."""
    try:
        return load(split.pictures[index])
    except AcmnError as fault:
        if not split.source:
            raise
        raise AcmnError(f"{split.locate_picture(index)}: {fault}") from None


def load_each(split: Split, load: Callable[[Picture], np.ndarray]) -> RaggedArray:
    """For an input that is cheaper to make than to cache."""
    return RaggedArray.of(load_picture(split, index, load) for index in range(len(split.pictures)))


def extract(split: Split, compute: Compute, identity: str, cache: Path | None) -> RaggedArray:
    """Run `compute` over the split's pictures. With a `cache`, those in files are kept by their content."""
    if cache is None and len(split.pictures) == 1 and (name := _passing_name(split.pictures[0])):
        slot = _recent(identity, name)
        if not slot:
            slot.append(compute_all(1, compute))
        return slot[0]
    keys = cache_keys(split) if cache else None
    if keys is None:
        return compute_all(len(split.pictures), compute)
    return cached_features(keys, compute, identity, cache, f"{split.name} images")


@lru_cache(maxsize=RECENT_IMAGES)
def _recent(identity: str, picture: object) -> list[RaggedArray]:
    """A slot for one image's features. `ask` keeps nothing on disk, and images are asked about again."""
    return []


def _passing_name(picture: Picture) -> object:
    """The same for as long as an image stays the same, and cheaper to get than its features."""
    if isinstance(picture, Path):
        return None if is_json(picture) else file_stamp(picture)
    return hash_in_memory(picture) if isinstance(picture, np.ndarray | Image.Image) else None


def cache_keys(split: Split) -> list[str] | None:
    """A name for each picture's content, or None if any is in memory, and so not worth a place on disk."""
    images = (picture.image if isinstance(picture, Regions) else picture for picture in split.pictures)
    if not all(isinstance(image, Path | None) for image in images):
        return None
    return [f"{key.image:x} {key.annotations:x}" for key in identify(split).keys]
