"""What an example can be about, and how to open it."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from acmn.errors import AcmnError, reading
from acmn.files import read_json, write_json

MOST_PIXELS = 80_000_000
MOST_REGIONS = 256
BLANK = Image.new("RGB", (64, 64), "gray")


class Regions(NamedTuple):
    """Boxes in an image, which may be absent."""

    boxes: np.ndarray  # cells 4: left, top, right and bottom, as fractions of the image
    size: tuple[float, float]  # the image's width and height
    labels: tuple[str, ...] = ()
    image: "Picture" = None

    def box(self, index: int) -> list[float]:
        """x, y, width and height in pixels, as in COCO."""
        left, top, right, bottom = (self.boxes[index] * (*self.size, *self.size)).tolist()
        return [round(value, 2) for value in (left, top, right - left, bottom - top)]


class Caption(NamedTuple):
    text: str


# A file, pixels in memory, a scene's annotations, boxes, a text in the image's place, or nothing.
Picture = Path | np.ndarray | Image.Image | dict[str, Any] | Regions | Caption | None


def open_image(picture: Picture) -> Image.Image:
    """Return the picture as a viewer shows it: upright, in RGB, with white behind any transparency."""
    if isinstance(picture, Regions):
        return open_image(picture.image)
    if picture is None:
        return BLANK.copy()
    if isinstance(picture, dict | Caption):
        raise AcmnError("this run was trained on images, and cannot take a scene or a caption")
    name = picture if isinstance(picture, Path) else "the image"
    with reading(name, Image.DecompressionBombError, SyntaxError, TypeError):
        if isinstance(picture, Path):
            with Image.open(picture) as image:
                return _as_rgb(image)
        return _as_rgb(Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture)


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.width * image.height > MOST_PIXELS:
        raise ValueError(f"it has {image.width} x {image.height} pixels; the limit is {MOST_PIXELS:,}")
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):  # Pillow's own conversion clips these at 255.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def is_json(picture: Picture) -> bool:
    return isinstance(picture, dict) or (isinstance(picture, Path) and picture.suffix.lower() == ".json")


def from_pixels(boxes: Any, size: tuple[float, float]) -> np.ndarray:
    """From COCO's x, y, width and height. A box that reaches outside the image is cut to it."""
    if not 0 < len(boxes) <= MOST_REGIONS:
        raise ValueError(f"it has {len(boxes)} regions, and needs 1 to {MOST_REGIONS}")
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
    with reading(name, TypeError, AttributeError):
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
    record: dict[str, Any] = {"width": regions.size[0], "height": regions.size[1]}
    if regions.image is not None:
        open_image(regions).save(path.with_suffix(".png"))
        record["image"] = path.with_suffix(".png").name
    boxes = [regions.box(index) for index in range(len(regions.boxes))]
    write_json(path, record | {"boxes": boxes, "labels": regions.labels})
