"""Answering questions: the classifier, under a remedy against priors or with lessons."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from acmn.build import Sizes, build_classifier
from acmn.config import Config
from acmn.data.example import Split
from acmn.data.splits import DataSplits
from acmn.errors import AcmnError
from acmn.head import Model
from acmn.heads.answer.lessons import Lessons
from acmn.heads.priors.base import Setting
from acmn.predictor import Predictor, Train
from acmn.registry import REMEDIES
from acmn.run import RunFolder

# A gentle pass over the lessons, among old examples that keep the old answers in place.
REHEARSAL = {
    "train.max_steps": None,
    "train.validate_every": None,
    "train.lr": 1e-3,
    "train.binding": 0,
    "data.answers": None,
    "data.folds": None,
    "data.fold": None,
}
# A small data set is passed over as often as this takes.
MIN_REHEARSAL_STEPS = 200


class Answering(Predictor):
    """Visual question answering."""

    @staticmethod
    def build_model(config: Config, sizes: Sizes) -> Model:
        plain = build_classifier(config, sizes)
        if config.head.remedy == "none":
            return Lessons(plain.trunk, plain.head) if config.data.lessons else plain
        if config.data.lessons:
            raise AcmnError(
                f"data.lessons and head.remedy {config.head.remedy} each need the loss to themselves"
            )
        return REMEDIES[config.head.remedy](plain, Setting(config, sizes.answers))

    def write_taught(
        self, run: RunFolder, lessons: Path, out: Path, overrides: Mapping[str, Any], train: Train
    ) -> Split:
        """Fine-tunes on a table of lessons."""
        if self.config.head.remedy != "none":
            raise AcmnError(
                f"a run with head.remedy {self.config.head.remedy} cannot be taught, since the lessons would "
                f"train without it; add them to the data and use `acmn train --init {run.path}`"
            )
        if lessons.is_dir():
            raise AcmnError(f"{lessons} is a folder, and a run that answers questions is taught from a table")
        source = {"train.init": str(run.path), "data.lessons": str(lessons)}
        config = self.config.changed(REHEARSAL | source).overridden(overrides)
        splits = DataSplits(config)
        assert splits.lessons
        self.prepare(splits.lessons)  # Names a bad row before any time is spent.
        if "train.epochs" not in overrides:
            steps = math.ceil(len(splits.train.examples) / config.train.batch_size)
            config = config.changed({"train.epochs": math.ceil(MIN_REHEARSAL_STEPS / steps)})
        train(config, out)
        return splits.lessons
