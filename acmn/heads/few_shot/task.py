"""Classifying images from a few examples of each class."""

import shutil
from collections.abc import Mapping
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from acmn.answer import Answer
from acmn.build import Sizes, build_trunk
from acmn.config import Config
from acmn.data.cleaning import NO_WORDS
from acmn.data.dataset import Dataset
from acmn.data.example import Split
from acmn.data.formats.class_folders import read_support
from acmn.data.inputs import input_class
from acmn.data.kinds import CLASSES
from acmn.data.pictures import open_image
from acmn.errors import AcmnError
from acmn.head import Model
from acmn.heads.few_shot.base import Episodes, Episodic, embed, support_and_queries
from acmn.heads.few_shot.episodes import EpisodeSampler, members_of
from acmn.metrics import Result
from acmn.predictor import Predictor, Train
from acmn.registry import METHODS
from acmn.run import RunFolder
from acmn.utils.files import LOCK, write_json

WAYS = (5, 20)
SHOTS = (1, 5)
QUERIES = 5
VALIDATION_EPISODES = 200
EPISODES_AT_ONCE = 50
MAX_SHOTS = 20
SUPPORT = "support"


class FewShot(Predictor):
    """An image has no text, so its tree is one node. `ask` chooses among the classes of the support set."""

    model: Episodic

    reads = CLASSES
    checks_faithfulness = False
    is_diagnosable = False
    min_lessons_right = 0.0  # The lessons are the support set, and nothing is trained on them.

    @staticmethod
    def check(config: Config) -> None:
        Predictor.check(config)
        if config.train.curriculum:
            raise AcmnError("train.curriculum cannot act: a few-shot batch is an episode")

    @staticmethod
    def name_answers(config: Config, train: Split) -> list[str]:
        """Every training class, the largest first."""
        members = members_of(train)
        return sorted(members, key=lambda label: -len(members[label]))

    @staticmethod
    def build_model(config: Config, sizes: Sizes) -> Model:
        trunk = build_trunk(config, sizes)
        options = config.episodes
        episodes = Episodes(options.ways, options.shots, options.queries, options.count)
        if input_class(config).gives_pixels:
            episodes = episodes._replace(
                jitter=options.jitter,
                warp=options.warp,
                mirrored_from=sizes.answers if options.mirror else 0,
            )
        classes = sizes.answers + episodes.mirrored_from
        return Episodic(trunk, METHODS[options.method].build(config, trunk, classes), episodes)

    @staticmethod
    def batch_size(config: Config) -> int:
        """One episode."""
        return config.episodes.ways * (config.episodes.shots + config.episodes.queries)

    @staticmethod
    def kept_together(config: Config) -> int | None:
        """An episode is drawn by class."""
        return None

    def teach(self, support: Split | Path | str) -> None:
        """Choose from now on among these classes: a folder with a folder of images for each."""
        split = support if isinstance(support, Split) else read_support(Path(support))
        members = members_of(split)
        shots = min(MAX_SHOTS, max(map(len, members.values())))
        chosen = [list(islice(cycle(own), shots)) for own in members.values()]
        self.model.head.support = self.embed(self.prepare(split))[torch.tensor(chosen)]
        self.answers = list(members)

    def embed(self, dataset: Dataset) -> Tensor:
        """examples width"""
        positions = []
        embedded = []
        for examples, output in self.outputs(dataset):
            positions.append(examples)
            embedded.append(embed(output.reading))
        return torch.cat(embedded)[torch.cat(positions).argsort()]

    def evaluate(self, dataset: Dataset, thorough: bool = False) -> Result:
        """`accuracy` is the hardest setting that the split has the classes for."""
        embedded = self.embed(dataset)
        count = (
            self.model.episodes.per_score
            if thorough
            else min(self.model.episodes.per_score, VALIDATION_EPISODES)
        )
        second_largest = sorted(map(len, members_of(dataset.split).values()))[-2]
        metrics = {}
        left_out = {}
        for shots in SHOTS if thorough else SHOTS[:1]:
            if shots > 1 and second_largest <= shots:
                continue
            sampler = EpisodeSampler(dataset.split, max(shots + 1, min(shots + QUERIES, second_largest)))
            if sampler.too_small:
                left_out[f"classes of under {sampler.each} images, from the {shots}-shot episodes"] = (
                    sampler.too_small
                )
            for ways in [ways for ways in WAYS if ways <= sampler.classes] or [sampler.classes]:
                drawn = torch.from_numpy(sampler.draw(count, ways, np.random.default_rng(0)))
                accuracies = torch.cat(
                    [self._accuracies(embedded[some], shots) for some in drawn.split(EPISODES_AT_ONCE)]
                )
                metrics[f"accuracy/{ways}-way-{shots}-shot"] = accuracies.mean().item()
                metrics[f"interval/{ways}-way-{shots}-shot"] = 1.96 * accuracies.std().item() / count**0.5
                if shots == 1:
                    metrics["accuracy"] = accuracies.mean().item()
        result = {
            "split": dataset.split.name,
            "count": count,
            "unit": "episodes",
            "metrics": dict(sorted(metrics.items())),
        }
        return result | ({"left_out": left_out} if left_out else {})

    def explain(self, split: Split) -> list[Answer]:
        """Empty until training has finished, since there are no classes to choose among."""
        return super().explain(split) if len(self.model.head.support) else []

    def save_artifacts(self, run: RunFolder, split: Split) -> None:
        """The run starts with a few of the unseen classes as its support."""
        classes = list(members_of(split).values())
        classes = classes[:: max(1, len(classes) // WAYS[-1])][: WAYS[-1]]
        # Each class's last image stays out, as something to ask about.
        support = [index for own in classes for index in own[: min(SHOTS[-1], len(own) - 1) or 1]]
        _save_support(split.only_examples(support), run.path / SUPPORT)
        open_image(split.pictures[split.examples[classes[0][-1]].picture]).save(run.path / "sample.png")
        write_json(run.sample, {"image": "sample.png", "question": NO_WORDS})

    def restore(self, run: RunFolder) -> None:
        """The support set."""
        self.teach(run.path / SUPPORT)

    def write_taught(
        self, run: RunFolder, lessons: Path, out: Path, overrides: Mapping[str, Any], train: Train
    ) -> Split:
        """Copies the run, with the folder of class folders as its support."""
        if not lessons.is_dir():
            raise AcmnError(
                f"{lessons} is a file, and a few-shot run is taught from a folder of class folders"
            )
        if overrides:
            raise AcmnError(f"{min(overrides)} cannot act: teaching a few-shot run trains nothing")
        if out.exists():
            raise AcmnError(f"{out} exists; choose another --out")
        split = read_support(lessons)
        self.teach(split)
        kept = [path for path in run.path.iterdir() if path.name not in ("wandb", SUPPORT, LOCK)]
        files = [file for path in kept for file in (path, *path.rglob("*")) if file.is_file()]
        for file in files:  # Not with their permissions, since the run may be read-only.
            copy = out / file.relative_to(run.path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        _save_support(split, out / SUPPORT)
        return split

    @torch.no_grad()
    def _accuracies(self, episodes: Tensor, shots: int) -> Tensor:
        support, queries, truth = support_and_queries(episodes, shots)
        return (self.model.head.classify(support, queries).argmax(-1) == truth).float().mean(1)


def _save_support(split: Split, support: Path) -> None:
    shutil.rmtree(support, ignore_errors=True)
    for number, example in enumerate(split.examples):
        folder = support / str(example.answer).replace("/", "-").replace("\\", "-").lstrip(".")
        folder.mkdir(parents=True, exist_ok=True)
        open_image(split.pictures[example.picture]).save(folder / f"{number}.png")
