"""VQA v2 (Goyal et al. 2017) and VQA-CP (Agrawal et al. 2018), as released."""

import sys
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from acmn.config import Config
from acmn.data.example import Example, Split
from acmn.data.records import as_name, checking, records
from acmn.data.vqa_score import tidy
from acmn.errors import AcmnError
from acmn.files import find


class Release(NamedTuple):
    questions: str  # file names, with a place for the subset
    annotations: str
    subsets: dict[str, str]
    is_bare: bool  # whether the files are lists with no header

    def holds(self, path: Path) -> bool:
        return any(find(path, self.questions.format(subset)) for subset in self.subsets.values())

    def labelled(self, config: Config) -> list[str]:
        return self._having(config, self.annotations)

    def names(self, config: Config) -> list[str]:
        return self._having(config, self.questions)

    def _having(self, config: Config, file: str) -> list[str]:
        return [
            name for name, subset in self.subsets.items() if find(config.data.located(), file.format(subset))
        ]

    def read(self, config: Config, name: str) -> Split:
        root, subset = config.data.located(), self.subsets.get(name, name)
        path = find(root, self.questions.format(subset))
        if not path:
            raise AcmnError(f"{root} has no {self.questions.format(subset)}")
        answers_path = find(root, self.annotations.format(subset))
        labels = self._labels(answers_path) if answers_path else {}
        images_root = Path(config.data.images).expanduser() if config.data.images else root
        folder_of = cache(
            lambda part: find(images_root, part) or images_root / ("" if config.data.images else part)
        )

        pictures: dict[tuple[str, int], int] = {}
        examples = []
        for row, record in enumerate(records(path, "" if self.is_bare else "questions")):
            with checking(path, "question", row):
                id, part = (
                    as_name(record["question_id"]),
                    record.get("coco_split", subset).replace("-dev", ""),
                )
                picture = pictures.setdefault((part, int(record["image_id"])), len(pictures))
                text = record["question"].strip()
            if answers_path and id not in labels:
                raise AcmnError(f"{path}, question {row}: {answers_path.name} has no question_id {id}")
            answer, types, references = labels.get(id, (None, (), ()))
            examples.append(Example(id, picture, text, answer, types, row, references))
        if not examples:
            raise AcmnError(f"{path} holds no questions")
        files = [folder_of(part) / f"COCO_{part}_{id:012d}.jpg" for part, id in pictures]
        return Split(name, str(path), examples, files, unit="question")

    def _labels(self, path: Path) -> dict[str, Any]:
        labels, shared = {}, cache(lambda value: value)
        for row, record in enumerate(records(path, "" if self.is_bare else "annotations")):
            with checking(path, "annotation", row):
                labels[as_name(record["question_id"])] = (
                    sys.intern(tidy(record["multiple_choice_answer"])),
                    shared((as_name(record["answer_type"]), as_name(record["question_type"]))),
                    tuple(sys.intern(tidy(given["answer"])) for given in record["answers"]),
                )
        return labels


V2 = Release(
    "v2_OpenEnded_mscoco_{}_questions.json",
    "v2_mscoco_{}_annotations.json",
    {"train": "train2014", "val": "val2014", "test": "test2015", "test-dev": "test-dev2015"},
    is_bare=False,
)
CP = Release(
    "vqacp_v2_{}_questions.json",
    "vqacp_v2_{}_annotations.json",
    {"train": "train", "test": "test"},
    is_bare=True,
)
