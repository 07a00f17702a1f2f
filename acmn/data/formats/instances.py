"""COCO's instances file: each image's annotated boxes."""

from collections import defaultdict
from collections.abc import Set
from pathlib import Path
from typing import Any, NamedTuple

from acmn.data.io.json_records import as_name, record_errors, records
from acmn.data.pictures import Regions, from_pixels


class Box(NamedTuple):
    """One annotation of instances.json."""

    id: str
    pixels: Any  # x, y, width and height
    category: str


def read_boxes(path: Path) -> dict[str, list[Box]]:
    """By the id of their image."""
    categories = {}
    for row, record in enumerate(records(path, "categories")):
        with record_errors(path, "category", row):
            categories[as_name(record["id"])] = as_name(record["name"])
    boxes = defaultdict(list)
    for row, record in enumerate(records(path, "annotations")):
        with record_errors(path, "annotation", row):
            # SUN-Spot has a list where a box has no category, or several.
            given = record["category_id"]
            category = str(given) if isinstance(given, list) else as_name(given)
            box = Box(as_name(record["id"]), record["bbox"], categories.get(category, category))
            boxes[as_name(record["image_id"])].append(box)
    return boxes


def read_regions(path: Path, names: Set[str]) -> dict[str, Regions]:
    """By file name, for those of these images that have any box."""
    boxes_by_image = read_boxes(path)
    regions = {}
    for row, record in enumerate(records(path, "images")):
        with record_errors(path, "image", row):
            name = Path(record["file_name"]).name
            boxes = boxes_by_image[as_name(record["id"])]
            if name in names and boxes:
                size = float(record["width"]), float(record["height"])
                labels = tuple(box.category.lower() for box in boxes)
                regions[name] = Regions(from_pixels([box.pixels for box in boxes], size), size, labels)
    return regions
