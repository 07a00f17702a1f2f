"""Putting a region into words."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from acmn.build import Sizes
from acmn.config import Config
from acmn.data.cleaning import NO_WORDS
from acmn.data.dataset import Dataset
from acmn.data.example import Split
from acmn.data.inputs import input_class
from acmn.data.pictures import Picture, Regions, from_pixels, is_json, open_image, open_regions
from acmn.errors import AcmnError, read_errors
from acmn.head import Model
from acmn.heads.referring.listener import SoftmaxListener
from acmn.heads.referring.listener_task import Listening, build_listening_trunk
from acmn.heads.referring.speaker import Speaker
from acmn.heads.referring.speaker_losses import Likelihood
from acmn.metrics import Result
from acmn.model.batch import Batch
from acmn.registry import SPEAKERS
from acmn.utils.device import private_randomness

SAMPLES = 100
RERANK_WEIGHT = 20.0
RERANKED_AT_ONCE = 16
MAX_DESCRIBED = 500


class Description(NamedTuple):
    """What the speaker said of one region."""

    text: str
    is_followed: bool  # whether the run's own listener finds the region from it


class Speaking(Listening):
    """`ask` is still the listener's."""

    model: Likelihood

    @staticmethod
    def check(config: Config) -> None:
        Listening.check(config)
        if not config.train.init or config.text.layout != "sequence" or config.text.encoder:
            raise AcmnError(
                "a speaker needs --init, a `refer` run with learnt embeddings and --text.layout sequence"
            )
        if input_class(config).shares_text_space:
            raise AcmnError("a speaker cannot talk to a listener on the open input; use --image.input boxes")

    @staticmethod
    def build_model(config: Config, sizes: Sizes) -> Model:
        trunk = build_listening_trunk(config, sizes)
        speaker = Speaker(sizes.vocabulary, sizes.channels, config.head.speaker_width)
        lone_boxes = input_class(config).takes_any_box
        return SPEAKERS[config.head.speaker](trunk, SoftmaxListener(binding=0), speaker, lone_boxes)

    def describe(self, image: Picture | str, region: int | Sequence[float], rerank: bool = True) -> str:
        """Describe a region, given by its number or as a box: x, y, width and height in pixels."""
        split = self.single_example(image, NO_WORDS)
        if isinstance(region, Sequence):
            regions = self._with_box(split.pictures[0], region)
            split = split.with_pictures([regions])
            region = len(regions.boxes) - 1
        split = replace(split, examples=[split.examples[0]._replace(answer=str(region))])
        dataset = self.preprocessor.dataset_of(split, self.preprocessor.trees(split), self.answers)
        count = dataset.images.shape[1]
        if not 0 <= region < count:
            raise AcmnError(f"there is no region {region}; they are numbered from 0 to {count - 1}")
        return self.describe_all(dataset, rerank)[0].text

    @torch.no_grad()
    def describe_all(self, dataset: Dataset, rerank: bool) -> list[Description]:
        """One for each example's region."""
        words = self.preprocessor.vocabulary.words
        at_once = RERANKED_AT_ONCE * (1 if rerank else SAMPLES)
        descriptions: list[Description] = []
        self.model.eval()
        with private_randomness(self.device):
            for examples in np.split(np.arange(len(dataset)), range(at_once, len(dataset), at_once)):
                batch = dataset.batch(examples).to(self.device)
                if rerank:
                    tokens = self._rerank(batch)
                else:
                    tokens = self.model.speaker.generate(self.model.context_of(batch), greedy=True)
                found = self.model.listener_log_probs(batch, batch.image_of_example, tokens).argmax(-1)
                texts = [" ".join(words[id - 1] for id in row if id) for row in tokens.tolist()]
                descriptions += map(Description, texts, (found == batch.answers).tolist())
        return descriptions

    def evaluate(self, dataset: Dataset, thorough: bool = False) -> Result:
        """Reranking optimises the very listener that judges here, so its figure flatters it."""
        regions = self.prepare(distinct_regions(dataset.split))
        metrics = {"accuracy": fmean(own.is_followed for own in self.describe_all(regions, rerank=False))}
        if thorough:
            metrics["accuracy/reranked"] = fmean(
                own.is_followed for own in self.describe_all(regions, rerank=True)
            )
        result: Result = {
            "split": dataset.split.name,
            "count": len(regions),
            "unit": "regions",
            "metrics": metrics,
        }
        if past_limit := len({(e.picture, e.answer) for e in dataset.split.examples}) - len(regions):
            result["left_out"] = {f"regions past the first {MAX_DESCRIBED}": past_limit}
        return result

    def _rerank(self, batch: Batch) -> Tensor:
        """Of many samples, the best by its log probability plus the listener's, weighted.

        The paper's mean over the words favours long chains, whose vague links a listener does not notice.
        """
        speaker = self.model.speaker
        context = self.model.context_of(batch)
        examples = torch.arange(len(batch.answers), device=self.device)
        owners = examples.repeat_interleave(SAMPLES)
        samples = speaker.generate(context.select(owners))
        distinct = torch.cat([owners[:, None], samples], 1).unique(dim=0)
        owners = distinct[:, 0]
        tokens = distinct[:, 1:]
        by_speaker = speaker.log_likelihood(context.select(owners), tokens).sum(1)
        log_probs = self.model.listener_log_probs(batch, batch.image_of_example[owners], tokens)
        by_listener = log_probs.gather(1, batch.answers[owners, None])[:, 0]
        merit = by_speaker + RERANK_WEIGHT * by_listener
        return tokens[merit.where(owners == examples[:, None], -torch.inf).argmax(1)]

    def _with_box(self, picture: Picture, box: Sequence[float]) -> Regions:
        if not self.preprocessor.image_input.takes_any_box:
            raise AcmnError(
                "this run knows regions by their annotations, so give a region's number and not a box"
            )
        known = open_regions(picture) if is_json(picture) or isinstance(picture, Regions) else None
        size = known.size if known else open_image(picture).size
        with read_errors("the box"):
            added = from_pixels([box], size)
        if known:
            return Regions(np.vstack([known.boxes, added]), size, (), known.image)
        return Regions(added, size, (), picture)


def distinct_regions(split: Split) -> Split:
    """One example for each region, up to a limit."""
    example_of = {(example.picture, example.answer): index for index, example in enumerate(split.examples)}
    return split.only_examples(list(example_of.values())[:MAX_DESCRIBED])
