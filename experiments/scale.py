"""Memory and time for one epoch at a data set's full size, and at a tenth of it.

python -m experiments.scale {clevr,vqa2} FOLDER --out DIR

The folder's training questions are repeated to the size of the release. Each copy has its number in its
texts, so that none is parsed for free, and the image files grow with the questions, as in the release.
Each size starts from an empty cache. A CLEVR folder without images is read as scenes.
"""

import hashlib
import json
import math
import os
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from acmn.data.io.json_records import records
from acmn.data.pictures import open_image
from acmn.utils.files import find, read_json
from experiments.measuring import ACMN, arguments_of, cost_of

Record = dict[str, Any]
COPY_STEP = 10**7  # above any image's number
VQA_QUESTIONS_PER_IMAGE = 5.36


def repeat(source: Path, key: str, size: int, change: Callable[[Record, int], Record], out: Path) -> None:
    def copies() -> Iterator[Record]:
        return (change(record, copy) for copy in count() for record in records(source, key))

    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("w") as file:
        file.write(f'{{"{key}": [')
        file.writelines("," * bool(row) + json.dumps(r) for row, r in enumerate(islice(copies(), size)))
        file.write("]}")


def reworded(record: Record, copy: int) -> Record:
    return record | ({"question": f"{record['question']} ({copy})"} if copy and "question" in record else {})


def copy_image(source: Path, target: Path) -> None:
    """A copy with its name written into a few pixels, since equal images would count as one."""
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        pixels = np.array(open_image(source))
        pixels[0, :8] = np.frombuffer(hashlib.sha256(target.name.encode()).digest()[:24], np.uint8).reshape(
            8, 3
        )
        Image.fromarray(pixels).save(target, quality=95, compress_level=1)


def write_clevr(root: Path, questions: int, out: Path) -> str:
    has_images = (root / "images").is_dir()

    def renamed(record: Record, copy: int) -> Record:
        name = f"{copy}-{record['image_filename']}"
        if has_images:
            copy_image(root / "images" / "train" / record["image_filename"], out / "images" / "train" / name)
        return reworded(record, copy) | {"image_filename": name}

    asked = sum(1 for _ in records(root / "questions" / "CLEVR_train_questions.json", "questions"))
    scenes = sum(1 for _ in records(root / "scenes" / "CLEVR_train_scenes.json", "scenes"))
    for kind, size in (("questions", questions), ("scenes", scenes * math.ceil(questions / asked))):
        repeat(
            root / kind / f"CLEVR_train_{kind}.json",
            kind,
            size,
            renamed,
            out / kind / f"CLEVR_train_{kind}.json",
        )
        (out / kind / f"CLEVR_val_{kind}.json").symlink_to(root / kind / f"CLEVR_val_{kind}.json")
    if has_images:
        (out / "images" / "val").symlink_to(root / "images" / "val")
    return "clevr" if has_images else "clevr-scenes"


def write_vqa(root: Path, questions: int, out: Path) -> str:
    images = find(root, "train2014") or root
    copies = math.ceil(questions / VQA_QUESTIONS_PER_IMAGE / len(list(images.glob("*.jpg"))))

    def renumbered(record: Record, copy: int) -> Record:
        image = record["image_id"] + COPY_STEP * (copy % copies)
        old, new = (f"COCO_train2014_{id:012d}.jpg" for id in (record["image_id"], image))
        copy_image(images / old, out / "train2014" / new)
        return reworded(record, copy) | {"image_id": image, "question_id": f"{copy}-{record['question_id']}"}

    for key, name in (
        ("questions", "v2_OpenEnded_mscoco_train2014_questions.json"),
        ("annotations", "v2_mscoco_train2014_annotations.json"),
    ):
        repeat(find(root, name) or root / name, key, questions, renumbered, out / name)
    return "vqa2"


RELEASES = {"clevr": (write_clevr, 700_000), "vqa2": (write_vqa, 444_000)}


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("release", choices=list(RELEASES))
    parser.add_argument("path", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    parser.add_argument("--shares", nargs="+", type=float, default=[0.1, 1])
    arguments, options = parser.parse_known_args()
    write, full = RELEASES[arguments.release]
    print("| Questions | Seconds in all | Of which training | Peak MB | Unmapped |\n" + "|---" * 5 + "|")
    for share in arguments.shares:
        size = round(share * full)
        folder = arguments.out / str(size)
        preset = write(arguments.path.resolve(), size, folder / "data")
        os.environ["ACMN_CACHE"] = str(folder / "cache")
        where = "--data.path", folder / "data", "--out", folder / "run"
        cost = cost_of(*ACMN, "train", preset, *where, "--train.epochs=1", *options)
        training = read_json(folder / "run" / "result.json")["train_seconds"]
        figures = size, cost.seconds, training, cost.peak_mb, cost.unmapped_mb
        print("|", " | ".join(f"{figure:,.0f}" for figure in figures), "|", flush=True)


if __name__ == "__main__":
    main()
