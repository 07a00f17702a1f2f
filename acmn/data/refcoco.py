"""RefCOCO, RefCOCO+ and RefCOCOg (Yu et al. 2016; Mao et al. 2016), as released."""

import pickle
from collections import defaultdict
from pathlib import Path
from typing import Any, NoReturn

from acmn.config import Config
from acmn.data.example import Example, Split
from acmn.data.pictures import Regions, from_pixels
from acmn.data.records import as_name, checking, records
from acmn.errors import AcmnError, reading

# Of a folder's several divisions, these keep each image in one split.
PREFERRED = ("refs(unc).p", "refs(umd).p")
IMAGE_FOLDERS = (".", "images", "train2014", "../train2014", "../images/mscoco/images/train2014")


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it would load {module}.{name}, and only plain data is read")


def holds(path: Path) -> bool:
    return path.suffix == ".p" or any(path.glob("refs(*).p"))


def labelled(config: Config) -> set[str]:
    return {"test" if ref["split"].startswith("test") else ref["split"] for ref in _refs(_refs_file(config))}


def read(config: Config, name: str) -> Split:
    """`test` joins testA and testB, which are then its types. An answer is a box's number in its image."""
    path = _refs_file(config)
    refs = [(row, ref) for row, ref in enumerate(_refs(path)) if name in (ref["split"], ref["split"][:4])]
    if not refs:
        raise AcmnError(f"{path} has no split {name}")
    pictures, places = _regions(config, path.with_name("instances.json"), {r["ann_id"] for _, r in refs})
    examples = []
    for row, ref in refs:
        if ref["ann_id"] not in places:
            raise AcmnError(f"{path}, ref {row}: instances.json has no annotation {ref['ann_id']}")
        picture, box = places[ref["ann_id"]]
        types = (ref["split"],) if ref["split"] != name else ()
        with checking(path, "ref", row):
            for sentence in ref["sentences"]:
                if text := sentence["sent"].strip():
                    examples.append(
                        Example(as_name(sentence["sent_id"]), picture, text, str(box), types, row)
                    )
    return Split(name, str(path), examples, pictures, unit="ref")


def _refs_file(config: Config) -> Path:
    path = config.data.located()
    if path.is_file():
        return path
    files = [path / name for name in PREFERRED if (path / name).exists()][:1] or sorted(
        path.glob("refs(*).p")
    )
    if len(files) != 1:
        raise AcmnError(f"{path} has {len(files)} files named refs(*).p; give one of them as data.path")
    return files[0]


def _refs(path: Path) -> list[dict[str, Any]]:
    faults = (
        pickle.UnpicklingError,
        EOFError,
        TypeError,
        AttributeError,
        IndexError,
        MemoryError,
        OverflowError,
    )
    with reading(path, *faults), path.open("rb") as file:
        refs = list(_DataOnly(file, encoding="utf-8", errors="replace").load())
    for row, ref in enumerate(refs):
        with checking(path, "ref", row):
            ref["split"], ref["ann_id"] = as_name(ref["split"]), as_name(ref["ann_id"])
    return refs


def _regions(
    config: Config, path: Path, wanted: set[str]
) -> tuple[list[Regions], dict[str, tuple[int, int]]]:
    """Every annotated box of each image that has a wanted one, and each box's picture and number."""
    boxes = defaultdict(list)
    for row, record in enumerate(records(path, "annotations")):
        with checking(path, "annotation", row):
            boxes[as_name(record["image_id"])].append(
                (as_name(record["id"]), record["bbox"], as_name(record["category_id"]))
            )
    categories = {}
    for row, record in enumerate(records(path, "categories")):
        with checking(path, "category", row):
            categories[as_name(record["id"])] = as_name(record["name"])
    pictures, places = list[Regions](), dict[str, tuple[int, int]]()
    folder = Path(config.data.images).expanduser() if config.data.images else None
    for row, record in enumerate(records(path, "images")):
        with checking(path, "image", row):
            own = boxes[as_name(record["id"])]
            if not any(id in wanted for id, _, _ in own):
                continue
            if not pictures and not folder:
                nearby = (path.parent / name for name in IMAGE_FOLDERS)
                folder = next((f for f in nearby if (f / record["file_name"]).exists()), None)
            size = float(record["width"]), float(record["height"])
            places |= {id: (len(pictures), number) for number, (id, _, _) in enumerate(own)}
            labels = tuple(categories.get(category, category) for _, _, category in own)
            image = folder / record["file_name"] if folder else None
            pictures.append(Regions(from_pixels([box for _, box, _ in own], size), size, labels, image))
    return pictures, places
