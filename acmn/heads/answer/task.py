"""Answering questions: the classifier, under a remedy against priors or with lessons."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from acmn.build import Sizes, build_classifier, build_trunk
from acmn.build.tree import has_causal_maps
from acmn.calibration import Calibration
from acmn.config import Config
from acmn.data.answers import answer_key
from acmn.data.dataset import Dataset
from acmn.data.example import Split
from acmn.data.inputs import ImageInput, input_class
from acmn.data.splits import DataSplits
from acmn.errors import AcmnError
from acmn.head import AnswerHead, Classifier, Model
from acmn.heads.answer.counting import CountingClassifier
from acmn.heads.answer.lessons import Lessons
from acmn.heads.answer.mirroring import with_mirrored
from acmn.heads.answer.mixing import can_generate_for, with_generated
from acmn.heads.answer.open_answers import OpenAnswers
from acmn.heads.answer.paraphrases import with_paraphrases, without_wordings, wordings_in
from acmn.heads.priors.base import Setting
from acmn.model.answer_losses import ANSWER_LOSSES
from acmn.model.encoders.detections import key_width
from acmn.predictor import Augmentation, Predictor, Train
from acmn.registry import REMEDIES
from acmn.run import RunFolder
from acmn.utils.files import cache_dir

# A gentle pass over the lessons, among old examples that keep the old answers in place.
REHEARSAL = {
    "train.max_steps": None,
    "train.validate_every": None,
    "train.lr": 1e-3,
    "train.binding": 0,
    "train.curriculum": 0,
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
        plain = build_answerer(config, sizes)
        assert isinstance(plain.head, AnswerHead)
        plain.head.answer_loss = ANSWER_LOSSES[_loss_of(config)]
        if config.head.remedy == "none":
            return Lessons(plain.trunk, plain.head) if config.data.lessons else plain
        if config.data.lessons:
            raise AcmnError(
                f"data.lessons and head.remedy {config.head.remedy} each need the loss to themselves"
            )
        return REMEDIES[config.head.remedy](plain, Setting(config, sizes.answers))

    @staticmethod
    def suits_open_input(config: Config) -> bool:
        return True

    @staticmethod
    def build_augmentation(config: Config, image_input: ImageInput) -> Augmentation:
        share = config.data.paraphrases
        generated = config.data.generated if can_generate_for(image_input) else 0
        mirrors = image_input.shares_text_space and config.data.mirror
        banned = wordings_in(Path(config.data.without_texts)) if config.data.without_texts else set()

        def augment(train: Split, answers: Sequence[str]) -> Split:
            train = with_generated(train, answers, image_input, generated) if generated else train
            train = with_paraphrases(train, answers, share) if share else train
            train = with_mirrored(train) if mirrors else train
            return without_wordings(train, banned) if banned else train

        return augment

    def before_training(self) -> None:
        if isinstance(self.model.head, OpenAnswers):
            # A parent's answers came with its weights, and would take minutes to read again.
            inherited = self.model.head.answer_vectors[self.model.head.answer_vectors.flatten(1).any(1)]
            self._read_answers(self.model.head, inherited.cpu(), cache_dir() / "features")
        for module in self.model.modules():  # A remedy keeps the head inside itself.
            if isinstance(module, CountingClassifier):
                module.know_answers(self.answers)

    def calibrate(self, run: RunFolder, train: Dataset, held_out: Dataset) -> None:
        scores = torch.empty(len(held_out), len(self.answers))
        for examples, output in self.outputs(held_out):
            scores[examples] = output.scores.float().cpu()
        self.calibration = Calibration.fit(train, held_out, scores)
        self.calibration.save(run.calibration)

    def among(self, choices: Sequence[str]) -> Predictor:
        if not isinstance(self.model.head, OpenAnswers):
            return super().among(choices)
        answers = list({answer_key(choice): choice.strip() for choice in choices if choice.strip()}.values())
        if len(answers) < 2:
            raise AcmnError("give at least two different choices")
        id_of = {answer_key(answer): id for id, answer in enumerate(self.answers)}
        head = self.model.head.among([id_of.get(answer_key(answer)) for answer in answers])
        narrowed = replace(self, answers=answers, model=Model(self.model.trunk, head).eval())
        narrowed._read_answers(head, head.answer_vectors[:0].cpu(), None)
        return narrowed

    def _read_answers(self, head: OpenAnswers, vectors: torch.Tensor, cache: Path | None) -> None:
        """`vectors` (answers towers channels) are those of the first answers, which need no reading."""
        text_space = self.preprocessor.image_input.text_space
        assert text_space
        if unread := self.answers[len(vectors) :]:
            vectors = torch.cat([vectors, torch.from_numpy(text_space.read_answers(unread, cache))])
        last_words = [answer.replace("_", " ").rsplit(" ")[-1] for answer in self.answers]
        head.know_answers(vectors, torch.tensor(self.preprocessor.vocabulary.encode(last_words)))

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


def _loss_of(config: Config) -> str:
    if config.head.loss != "auto":
        return config.head.loss
    return "softmax" if config.head.remedy == "none" else REMEDIES[config.head.remedy].authors_loss


def build_answerer(config: Config, sizes: Sizes) -> Model:
    """A tree on the open input matches each answer's text. Any other trunk gets the paper's classifier."""
    if not input_class(config).shares_text_space:
        counts = config.model.variant == "default" and has_causal_maps(config)
        return build_classifier(config, sizes, CountingClassifier if counts else Classifier)
    trunk = build_trunk(config, sizes)
    model = config.model
    if not trunk.has_attention:
        return Model(
            trunk, Classifier(trunk.summary_width, model.classifier, sizes.answers, 0, model.dropout)
        )
    widths = trunk.summary_width, trunk.text_encoder.width, model.cell, trunk.evidence_channels
    return Model(
        trunk, OpenAnswers(*widths, key_width(sizes.channels), model.classifier, sizes.answers, model.dropout)
    )
