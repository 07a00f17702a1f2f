"""Classifying images from a few examples of each class."""

import shutil
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from acmn.answer import Answer
from acmn.build import Sizes, build_trunk
from acmn.config import Config
from acmn.data.classes import read_support
from acmn.data.cleaning import NO_WORDS
from acmn.data.dataset import Dataset
from acmn.data.episodes import EpisodeSampler, members_of
from acmn.data.example import Split
from acmn.data.pictures import open_image
from acmn.files import write_json
from acmn.heads import Model
from acmn.heads.few_shot import METHODS
from acmn.heads.few_shot.base import Episodic, divide, embed
from acmn.predictor import Predictor
from acmn.run import RunFolder
from acmn.scoring import Result

WAYS, SHOTS = (5, 20), (1, 5)
QUERIES = 5
VALIDATION_EPISODES = 200
EPISODES_AT_ONCE = 50
MOST_SHOTS = 20


class FewShot(Predictor):
    """An image has no text, so its tree is one node. `ask` chooses among the classes of the support set."""

    model: Episodic

    @staticmethod
    def build_model(config: Config, sizes: Sizes) -> Model:
        trunk = build_trunk(config, sizes)
        return Episodic(
            trunk, METHODS[config.episodes.method](trunk.summary_width, sizes.answers), config.episodes
        )

    def teach(self, support: Split | Path | str) -> None:
        """Choose from now on among these classes: a folder with a folder of images for each."""
        split = support if isinstance(support, Split) else read_support(Path(support))
        members, embedded = members_of(split), self.embed(self.prepare(split))
        shots = min(MOST_SHOTS, max(map(len, members.values())))
        self.model.head.support = embedded[
            torch.tensor([list(islice(cycle(own), shots)) for own in members.values()])
        ]
        self.answers = list(members)

    def embed(self, dataset: Dataset) -> Tensor:
        examples, embedded = zip(
            *((chosen, embed(out.reading)) for chosen, out in self.batches(dataset)), strict=True
        )
        return torch.cat(embedded)[np.argsort(np.concatenate(examples))]

    def evaluate(self, dataset: Dataset, thorough: bool = False) -> Result:
        """`accuracy` is the hardest setting that the split has the classes for."""
        embedded, metrics = self.embed(dataset), {}
        episodes = (
            self.config.episodes.count if thorough else min(self.config.episodes.count, VALIDATION_EPISODES)
        )
        second_largest = sorted(map(len, members_of(dataset.split).values()))[-2]
        for shots in SHOTS if thorough else SHOTS[:1]:
            if shots > 1 and second_largest <= shots:
                continue
            sampler = EpisodeSampler(dataset.split, max(shots + 1, min(shots + QUERIES, second_largest)))
            for ways in [ways for ways in WAYS if ways <= sampler.classes] or [sampler.classes]:
                drawn = torch.from_numpy(sampler.draw(episodes, ways, np.random.default_rng(0)))
                right = torch.cat(
                    [self._accuracies(embedded[some], shots) for some in drawn.split(EPISODES_AT_ONCE)]
                )
                metrics[f"accuracy/{ways}-way-{shots}-shot"] = right.mean().item()
                metrics[f"interval/{ways}-way-{shots}-shot"] = 1.96 * right.std().item() / episodes**0.5
                if shots == 1:
                    metrics["accuracy"] = right.mean().item()
        return {
            "split": dataset.split.name,
            "count": episodes,
            "unit": "episodes",
            "metrics": dict(sorted(metrics.items())),
        }

    def explain(self, split: Split) -> list[Answer]:
        if not len(self.model.head.support):
            return []  # Until training has finished, there are no classes to choose among.
        return super().explain(split)

    def finish(self, run: RunFolder, split: Split) -> None:
        """The run starts with a few of the unseen classes as its support."""
        members = list(members_of(split).values())[:: max(1, len(members_of(split)) // WAYS[-1])][: WAYS[-1]]
        save_support(
            split.only_examples(i for own in members for i in own[: min(SHOTS[-1], len(own) - 1) or 1]), run
        )
        open_image(split.pictures[split.examples[members[0][-1]].picture]).save(run.path / "sample.png")
        write_json(run.sample, {"image": "sample.png", "question": NO_WORDS})

    def restore(self, run: RunFolder) -> None:
        self.teach(run.support)

    @torch.no_grad()
    def _accuracies(self, episodes: Tensor, shots: int) -> Tensor:
        support, queries, truth = divide(episodes, shots)
        return (self.model.head.classify(support, queries).argmax(-1) == truth).float().mean(1)


def save_support(split: Split, run: RunFolder) -> None:
    shutil.rmtree(run.support, ignore_errors=True)
    for number, example in enumerate(split.examples):
        folder = run.support / str(example.answer).replace("/", "-").replace("\\", "-").lstrip(".")
        folder.mkdir(parents=True, exist_ok=True)
        open_image(split.pictures[example.picture]).save(folder / f"{number}.png")
