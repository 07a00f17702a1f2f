"""VQA v2 (Goyal et al. 2017) and VQA-CP (Agrawal et al. 2018), as released."""

import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from acmn.config import Config
from acmn.data.example import Example, Split
from acmn.data.formats.base import Format
from acmn.data.io.json_records import as_name, record_errors, records
from acmn.data.vqa_score import tidy
from acmn.errors import AcmnError
from acmn.utils.files import find


class Annotation(NamedTuple):
    """What people answered to one question."""

    answer: str | None = None
    types: tuple[str, ...] = ()
    references: tuple[str, ...] = ()


class Release(NamedTuple):
    """The names of one release's files."""

    questions: str  # with a place for the subset
    annotations: str
    subsets: dict[str, str]  # by the name of the split
    is_bare: bool  # whether the files are lists with no header

    def as_format(self, shifts_priors: bool) -> Format:
        """Its row for the registry."""
        return Format(
            self.read,
            labelled=lambda config: self._having(config.data.located(), self.annotations),
            names=lambda config: self._having(config.data.located(), self.questions),
            detect=lambda path: bool(self._having(path, self.questions)),
            submission=".json",
            shifts_priors=shifts_priors,
        )

    def read(self, config: Config, name: str) -> Split:
        """A split, with its answers if their file is there."""
        root = config.data.located()
        subset = self.subsets.get(name, name)
        path = find(root, self.questions.format(subset))
        if not path:
            raise AcmnError(f"{root} has no {self.questions.format(subset)}")
        answers_path = find(root, self.annotations.format(subset))
        annotations = self._annotations(answers_path) if answers_path else {}

        pictures: dict[tuple[str, int], int] = {}
        examples = []
        for row, record in enumerate(records(path, "" if self.is_bare else "questions")):
            with record_errors(path, "question", row):
                id = as_name(record["question_id"])
                coco_split = record.get("coco_split", subset).replace("-dev", "")
                picture = pictures.setdefault((coco_split, int(as_name(record["image_id"]))), len(pictures))
                text = record["question"].strip()
            if answers_path and id not in annotations:
                raise AcmnError(f"{path}, question {row}: {answers_path.name} has no question_id {id}")
            answer, types, references = annotations.get(id, Annotation())
            examples.append(Example(id, picture, text, answer, types, row, references))
        if not examples:
            raise AcmnError(f"{path} holds no questions")
        files = [coco_image(config, coco_split, id) for coco_split, id in pictures]
        _coco_folder.cache_clear()
        return Split(name, str(path), examples, files, unit="question")

    def _having(self, root: Path, file: str) -> list[str]:
        return [name for name, subset in self.subsets.items() if find(root, file.format(subset))]

    def _annotations(self, path: Path) -> dict[str, Annotation]:
        annotations = {}
        shared = cache(lambda value: value)  # One tuple for each pair of types, and not for each question.
        for row, record in enumerate(records(path, "" if self.is_bare else "annotations")):
            with record_errors(path, "annotation", row):
                id = as_name(record["question_id"])
                if id in annotations:
                    raise ValueError(f"the question_id {id} comes twice")
                annotations[id] = Annotation(
                    _answer(record["multiple_choice_answer"]),
                    shared((as_name(record["answer_type"]), as_name(record["question_type"]))),
                    tuple(_answer(given["answer"]) for given in record["answers"]),
                )
        return annotations


def coco_image(config: Config, coco_split: str, id: int) -> Path:
    """Where an image of train2014 or the like is, under `data.images` or `data.path`."""
    return _coco_folder(config.data.images, config.data.path, coco_split) / f"COCO_{coco_split}_{id:012d}.jpg"


@cache
def _coco_folder(images: str | None, path: str, coco_split: str) -> Path:
    root = Path(images or path).expanduser()
    return find(root, coco_split) or (root if images else root / coco_split)


def _answer(value: object) -> str:
    return sys.intern(tidy(as_name(value)))


VQA_V2 = Release(
    "v2_OpenEnded_mscoco_{}_questions.json",
    "v2_mscoco_{}_annotations.json",
    {"train": "train2014", "val": "val2014", "test": "test2015", "test-dev": "test-dev2015"},
    is_bare=False,
).as_format(shifts_priors=False)
VQA_CP = Release(
    "vqacp_v2_{}_questions.json",
    "vqacp_v2_{}_annotations.json",
    {"train": "train", "test": "test"},
    is_bare=True,
).as_format(shifts_priors=True)
