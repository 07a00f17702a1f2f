"""RefCOCO, RefCOCO+ and RefCOCOg (Yu et al. 2016; Mao et al. 2016), as released."""

import pickle
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from acmn.config import Config
from acmn.data.example import Example, Split
from acmn.data.formats.base import Format
from acmn.data.formats.instances import read_boxes
from acmn.data.inputs import input_class
from acmn.data.io.json_records import as_name, record_errors, records
from acmn.data.kinds import EXPRESSIONS
from acmn.data.pictures import Regions, from_pixels, image_size
from acmn.errors import AcmnError, read_errors

# Of a folder's several divisions, these keep each image in one split.
PREFERRED = ("refs(unc).p", "refs(umd).p")
IMAGE_FOLDERS = (".", "images", "train2014", "../train2014", "../images/mscoco/images/train2014")
PICKLE_FAULTS = (
    pickle.UnpicklingError,
    EOFError,
    TypeError,
    AttributeError,
    IndexError,
    MemoryError,
    OverflowError,
)


class Place(NamedTuple):
    """Where an annotation is among a split's pictures."""

    picture: int
    box: int


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it would load {module}.{name}, and only plain data is read")


def detect(path: Path) -> bool:
    """A file of refs, or a folder that holds one."""
    return path.suffix == ".p" or any(path.glob("refs(*).p"))


def labelled(config: Config) -> set[str]:
    """With testA and testB as one."""
    return {"test" if ref["split"].startswith("test") else ref["split"] for ref in _refs(_refs_file(config))}


def read(config: Config, name: str) -> Split:
    """`test` joins testA and testB, which are then its types. An answer is a box's number in its image."""
    path = _refs_file(config)
    refs = {row: ref for row, ref in enumerate(_refs(path)) if name in (ref["split"], ref["split"][:4])}
    if not refs:
        raise AcmnError(f"{path} has no split {name}")
    wanted = {ref["ann_id"] for ref in refs.values()}
    pictures, places = _regions(path.with_name("instances.json"), wanted, config.data.image_folder())
    examples = []
    empty = 0
    for row, ref in refs.items():
        if ref["ann_id"] not in places:
            raise AcmnError(f"{path}, ref {row}: instances.json has no annotation {ref['ann_id']}")
        place = places[ref["ann_id"]]
        types = (ref["split"],) if ref["split"] != name else ()
        with record_errors(path, "ref", row):
            for sentence in ref["sentences"]:
                if text := sentence["sent"].strip():
                    id = as_name(sentence["sent_id"])
                    examples.append(Example(id, place.picture, text, str(place.box), types, row))
                else:
                    empty += 1
    if not examples:
        raise AcmnError(f"{path} has no expression in the split {name}")
    split = Split(name, str(path), examples, pictures, unit="ref")
    if not config.data.given_boxes:
        split = _without_boxes(split, pictures, config)
    return split.counting(f"empty expressions in {name}", empty)


def _without_boxes(split: Split, pictures: list[Regions], config: Config) -> Split:
    """Bare photographs, with the right box in pixels as each answer."""
    if not input_class(config).shares_text_space:
        raise AcmnError(f"data.given_boxes false needs image.input open, and not {config.image.input}")
    if pictures[0].image is None:
        raise AcmnError(f"the images of {split.source} are missing; give --data.images")
    examples = []
    for example in split.examples:
        regions = pictures[example.picture]
        # The file may be a smaller copy of the image that was annotated.
        own = regions._replace(size=image_size(regions.image))
        examples.append(example._replace(answer=", ".join(map(str, own.box(int(str(example.answer)))))))
    return replace(split, examples=examples, pictures=[regions.image for regions in pictures])


def _refs_file(config: Config) -> Path:
    path = config.data.located()
    if path.is_file():
        return path
    preferred = [path / name for name in PREFERRED if (path / name).exists()]
    files = preferred[:1] or sorted(path.glob("refs(*).p"))
    if len(files) != 1:
        raise AcmnError(f"{path} has {len(files)} files named refs(*).p; give one of them as data.path")
    return files[0]


def _refs(path: Path) -> list[dict[str, Any]]:
    with read_errors(path, *PICKLE_FAULTS), path.open("rb") as file:
        refs = list(_DataOnly(file, encoding="utf-8", errors="replace").load())
    for row, ref in enumerate(refs):
        with record_errors(path, "ref", row):
            ref["split"] = as_name(ref["split"])
            ref["ann_id"] = as_name(ref["ann_id"])
    return refs


def _regions(path: Path, wanted: set[str], folder: Path | None) -> tuple[list[Regions], dict[str, Place]]:
    """Every annotated box of each image that has a wanted one, and each box's place by its id."""
    boxes_by_image = read_boxes(path)
    pictures: list[Regions] = []
    places: dict[str, Place] = {}
    for row, record in enumerate(records(path, "images")):
        with record_errors(path, "image", row):
            boxes = boxes_by_image[as_name(record["id"])]
            if not any(box.id in wanted for box in boxes):
                continue
            if not pictures and not folder:
                nearby = (path.parent / name for name in IMAGE_FOLDERS)
                folder = next((own for own in nearby if (own / record["file_name"]).exists()), None)
            size = float(record["width"]), float(record["height"])
            places |= {box.id: Place(len(pictures), number) for number, box in enumerate(boxes)}
            labels = tuple(box.category for box in boxes)
            image = folder / record["file_name"] if folder else None
            pictures.append(Regions(from_pixels([box.pixels for box in boxes], size), size, labels, image))
    return pictures, places


FORMAT = Format(read, labelled, gives=(EXPRESSIONS,), detect=detect, default_input=lambda config: "boxes")
