"""The tables that the built-in runs learn from: VQA v2's questions, and text generated from COCO's boxes."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from PIL import Image

from acmn.config import resolve
from acmn.data.example import Example, Split
from acmn.data.formats import format_of
from acmn.data.generated.expressions import expressions
from acmn.data.generated.questions import questions
from acmn.data.generated.scene import Annotated, Scene, see
from acmn.data.inputs.open_vocabulary.input import OpenInput
from acmn.data.inputs.open_vocabulary.things import things
from acmn.data.pictures import from_pixels, image_size
from acmn.utils.files import cache_dir

Row = dict[str, Any]

# In percent of the photographs, by a hash of each one's id.
TEST_SHARE = 12
VALIDATION_SHARE = 7
BOXES = 32  # of the detector's, among which things are looked for
QUESTIONS_EACH = 4
EXPRESSIONS_EACH = 7
# COCO's categories that things.txt has under another name.
RENAMED = {
    "sports ball": "ball",
    "couch": "sofa",
    "dining table": "table",
    "tv": "television",
    "remote": "remote control",
    "mouse": "computer mouse",
    "hair drier": "hair dryer",
}
# As people answered in VQA, where that is not the name in things.txt.
AS_ANSWERED = {"sofa": "couch", "television": "tv", "remote control": "remote", "computer mouse": "mouse"}


def side_of(image_id: int) -> str:
    """train, val or test"""
    percentile = zlib.crc32(str(image_id).encode()) % 100
    return (
        "test"
        if percentile < TEST_SHARE
        else "val"
        if percentile < TEST_SHARE + VALIDATION_SHARE
        else "train"
    )


def id_of(image: object) -> int:
    """From a COCO file's name."""
    return int(Path(str(image)).stem.rsplit("_")[-1])


def scored_elsewhere(coco: Path) -> set[int]:
    """The photographs of RefCOCO's three sets and of COCO-QA's test, which nothing may learn from."""
    ids = set(map(int, (coco / "cocoqa/test/img_ids.txt").read_text().split()))
    for instances in coco.glob("refcoco*/instances.json"):
        ids |= {image["id"] for image in json.loads(instances.read_text())["images"]}
    return ids


def answer_rows(coco: Path, vqa_text: Path, folder: Path) -> Iterator[Row]:
    """People's questions with their photographs, generated ones, and people's others about a grey image."""
    withheld = scored_elsewhere(coco)
    seen = set()
    for example, image in _vqa(coco):
        seen.add(id_of(image))
        if side_of(id_of(image)) != "train" or id_of(image) not in withheld:
            yield _row(example, image, side_of(id_of(image)))

    # They teach which answers go with which questions.
    grey = folder / "grey.png"
    Image.new("RGB", (256, 256), "gray").save(grey)
    for example, image in _vqa(vqa_text):
        if id_of(image) not in seen and id_of(image) not in withheld:
            yield _row(example, grey, "train")

    for image, scene in scenes(coco, withheld, ("train",)):
        for question in islice(questions(scene, Random(id_of(image))), QUESTIONS_EACH):
            answer = AS_ANSWERED.get(question.spellings[0], question.spellings[0])
            yield {"image": str(image), "question": f"{question.text}?", "answer": answer, "split": "train"}


def refer_rows(coco: Path) -> Iterator[Row]:
    """Generated expressions alone."""
    for image, scene in scenes(coco, scored_elsewhere(coco), ("train", "val", "test")):
        side = side_of(id_of(image))
        width, height = image_size(image)
        for text, own in expressions(scene, EXPRESSIONS_EACH if side == "train" else 1, Random(id_of(image))):
            box = [
                own.left * width,
                own.top * height,
                (own.right - own.left) * width,
                (own.bottom - own.top) * height,
            ]
            yield {"image": str(image), "question": text, "box": [round(v, 1) for v in box], "split": side}


def scenes(coco: Path, withheld: set[int], sides: tuple[str, ...]) -> Iterator[tuple[Path, Scene]]:
    """Each photograph's annotated objects, with any other things that the detector is sure of."""
    instances = json.loads((coco / "instances.json").read_text())
    name_of = {own["id"]: RENAMED.get(own["name"], own["name"]) for own in instances["categories"]}
    annotations = defaultdict(list)
    for annotation in instances["annotations"]:
        annotations[annotation["image_id"]].append(annotation)
    records = [
        own for own in instances["images"] if own["id"] not in withheld and side_of(own["id"]) in sides
    ]
    files = [coco / own["file_name"].split("_")[1] / own["file_name"] for own in records]

    image_input = OpenInput(
        resolve("table", {"image.input": "open", "image.boxes": BOXES}), torch.device("cpu")
    )
    split = Split("COCO", "", [Example("", index, "") for index in range(len(files))], files)
    cells = image_input.encode(split, cache_dir() / "features")
    for index, (record, file) in enumerate(zip(records, files, strict=True)):
        own = annotations[record["id"]]
        size = record["width"], record["height"]
        boxes = from_pixels([box["bbox"] for box in own], size) if own else np.zeros((0, 4))
        annotated = Annotated(boxes, [name_of[box["category_id"]] for box in own], list(name_of.values()))
        yield file, see(cells[index], things(), image_input.thing_vectors, annotated)


def _vqa(root: Path) -> Iterator[tuple[Example, Path]]:
    config = resolve("vqa2", {"data.path": root})
    split = format_of(config).read(config, "train")
    return ((example, Path(str(split.pictures[example.picture]))) for example in split.examples)


def _row(example: Example, image: Path, side: str) -> Row:
    row = {"image": str(image), "question": example.text, "answers": example.references}
    return row | {"type": example.types[0], "id": example.id, "split": side}
