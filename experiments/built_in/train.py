"""Rebuilds `acmn:answer` or `acmn:refer`. Run it again to resume."""

import argparse
import json
import shutil
from pathlib import Path

import acmn
from acmn.run import RunFolder
from acmn.utils.built_in import BUILT_IN
from acmn.utils.files import read_json, write_json
from acmn.utils.tensors import load_tensors, save_tensors
from experiments.built_in import tables

# What belongs to the machine that trained, and what suits any machine in its place.
PORTABLE = {"data.path": None, "data.format": "auto", "image.precision": "auto", "wandb.mode": None}
# `eval` then scores a listener as it is meant to be used.
ON_BARE_PHOTOGRAPHS = {"data.given_boxes": False}


def write_table(name: str, coco: Path, vqa_text: Path, work: Path) -> Path:
    """Unless it is there."""
    table = work / f"{name}.jsonl"
    if not table.exists():
        work.mkdir(parents=True, exist_ok=True)
        rows = tables.answer_rows(coco, vqa_text, work) if name == "answer" else tables.refer_rows(coco)
        table.write_text("".join([json.dumps(row) + "\n" for row in rows]))
    return table


def pack(trained: RunFolder, packed: RunFolder) -> None:
    """Without the optimizer, the curves or a copy of the bundled parser, and with weights in float16."""
    shutil.rmtree(packed.path, ignore_errors=True)
    packed.path.mkdir(parents=True)
    manifest = read_json(trained.manifest)
    manifest["settings"] |= PORTABLE | (
        ON_BARE_PHOTOGRAPHS if manifest["settings"]["head.task"] == "refer" else {}
    )
    write_json(packed.manifest, manifest)
    packed.write_config(manifest["settings"])
    weights = load_tensors(trained.best)
    save_tensors(packed.best, {name: w.half() if w.is_floating_point() else w for name, w in weights.items()})
    shutil.copy(trained.data, packed.data)
    shutil.copy(trained.input_state, packed.input_state)
    if trained.calibration.exists():
        shutil.copy(trained.calibration, packed.calibration)


def main() -> None:
    """Writes the table and the run into WORK, and the packed run into the package."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=["answer", "refer"])
    parser.add_argument("coco", type=Path, help="photographs with instances.json and VQA v2's files")
    parser.add_argument("vqa_text", type=Path, help="more of VQA v2's questions and answers; no images")
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    name = arguments.name
    work = arguments.work.resolve()
    table = write_table(name, arguments.coco.resolve(), arguments.vqa_text.resolve(), work)
    acmn.train(Path(__file__).with_name(f"{name}.yaml"), {"data.path": table}, out=work / name)
    pack(RunFolder(work / name), RunFolder(BUILT_IN / name))


if __name__ == "__main__":
    main()
