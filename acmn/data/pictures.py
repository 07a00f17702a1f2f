"""What an example can be about, and how to open it."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from acmn.data.io.images import read_image, upright_size
from acmn.errors import AcmnError, read_errors
from acmn.utils.files import read_json, write_json

MAX_REGIONS = 256
BLANK = Image.new("RGB", (64, 64), "gray")


class Regions(NamedTuple):
    """Boxes in an image, which may be absent."""

    boxes: np.ndarray  # cells 4: left, top, right and bottom, as fractions of the image
    size: tuple[float, float]  # the image's width and height
    labels: tuple[str, ...] = ()
    image: "Picture" = None
    given: int | None = None  # how many of the boxes came with the image, if the others are a detector's

    def box(self, index: int) -> list[float]:
        """x, y, width and height in pixels, as in COCO."""
        left, top, right, bottom = (self.boxes[index] * (*self.size, *self.size)).tolist()
        return [round(value, 2) for value in (left, top, right - left, bottom - top)]


class Caption(NamedTuple):
    """A text in the image's place."""

    text: str


# A file, pixels in memory, a scene's annotations, boxes, a text, or nothing.
Picture = Path | np.ndarray | Image.Image | dict[str, Any] | Regions | Caption | None


def open_image(picture: Picture) -> Image.Image:
    """The picture as a viewer shows it: upright, in RGB, with white behind any transparency."""
    if isinstance(picture, Regions):
        return open_image(picture.image)
    if picture is None:
        return BLANK.copy()
    if isinstance(picture, dict | Caption):
        raise AcmnError("this run was trained on images, and cannot take a scene or a caption")
    return read_image(picture)


def image_size(picture: Picture) -> tuple[int, int]:
    """The width and height of `open_image`'s result. A file's pixels are not decoded."""
    return upright_size(picture) if isinstance(picture, Path) else open_image(picture).size


def is_json(picture: Picture) -> bool:
    """Whether it is a scene or boxes, as a dict or in a file."""
    return isinstance(picture, dict) or (isinstance(picture, Path) and picture.suffix.lower() == ".json")


def has_regions(picture: Picture) -> bool:
    """Whether its objects come with it."""
    return isinstance(picture, Regions) or is_json(picture)


def is_text_file(picture: Picture) -> bool:
    """Whether it is a description in a file."""
    return isinstance(picture, Path) and picture.suffix.lower() == ".txt"


def from_pixels(boxes: Any, size: tuple[float, float]) -> np.ndarray:
    """cells 4, from COCO's x, y, width and height. A box that reaches outside the image is cut to it."""
    if not 0 < len(boxes) <= MAX_REGIONS:
        raise ValueError(f"it has {len(boxes)} regions, and needs 1 to {MAX_REGIONS}")
    corners = np.array(boxes, np.float64).reshape(len(boxes), 4)
    if not (np.isfinite(corners).all() and all(0 < side < math.inf for side in size)):
        raise ValueError("its boxes must be finite, and its width and height above 0")
    corners[:, 2:] = corners[:, :2] + corners[:, 2:].clip(0)
    return (corners / (*size, *size)).clip(0, 1)


def open_regions(picture: Picture) -> Regions:
    """Regions as they are, or from JSON: `boxes`, any `labels`, and `image` or `width` and `height`."""
    if isinstance(picture, Regions):
        return picture
    name = picture if isinstance(picture, Path) else "the picture"
    if not is_json(picture):
        raise AcmnError(f"{name} has no boxes: this run takes a .json file like its own sample.json")
    record: Any = read_json(picture) if isinstance(picture, Path) else picture
    with read_errors(name, TypeError, AttributeError):
        folder = picture.parent if isinstance(picture, Path) else Path()
        image = folder / record["image"] if record.get("image") else None
        size = (float(record["width"]), float(record["height"])) if "width" in record else None
        if not size and not image:
            raise ValueError("it needs an image, or a width and a height")
        size = size or open_image(image).size
        labels = tuple(map(str, record.get("labels", ())))
        if labels and len(labels) != len(record["boxes"]):
            raise ValueError("it needs one label for each box")
        return Regions(from_pixels(record["boxes"], size), size, labels, image)


def save_regions(regions: Regions, path: Path) -> None:
    """As `open_regions` reads them, with any image beside the file."""
    record: dict[str, Any] = {"width": regions.size[0], "height": regions.size[1]}
    if regions.image is not None:
        open_image(regions).save(path.with_suffix(".png"))
        record["image"] = path.with_suffix(".png").name
    boxes = [regions.box(index) for index in range(len(regions.boxes))]
    write_json(path, record | {"boxes": boxes, "labels": regions.labels})


def files_of(picture: Picture) -> list[Path]:
    """The files that the picture is read from."""
    if isinstance(picture, Regions):
        return files_of(picture.image)
    if not isinstance(picture, Path):
        return []
    if is_json(picture):
        try:
            return [picture, *files_of(open_regions(picture))]
        except AcmnError:  # A scene, which has no image.
            return [picture]
    return [picture]
