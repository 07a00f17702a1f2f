"""Finding the region that an expression names, and describing a region."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
import torch
from torch import Tensor

from acmn.build import DESIGNS, Sizes, build_trunk, check_design
from acmn.config import Config
from acmn.data.cleaning import NO_WORDS
from acmn.data.dataset import Dataset
from acmn.data.example import Split
from acmn.data.inputs.scenes import attributes_of, scene_regions
from acmn.data.pictures import MOST_REGIONS, Picture, Regions, from_pixels, is_json, open_image, open_regions
from acmn.errors import AcmnError, reading
from acmn.hardware import to_device
from acmn.heads import Model
from acmn.heads.listener import LogisticListener, SoftmaxListener
from acmn.heads.speaking import SPEAKERS, Likelihood
from acmn.model import speaker
from acmn.model.batch import Batch
from acmn.predictor import Predictor
from acmn.scoring import Result

REGION_INPUTS = ("auto", "scenes", "boxes", "labels")
SAMPLES = 100
RERANK_WEIGHT = 20.0
DESCRIBED_AT_ONCE = 16
MOST_DESCRIBED = 500


class Listener(Predictor):
    """An answer is a region's number."""

    @staticmethod
    def check(config: Config) -> None:
        check_design(config)
        if config.model.variant not in DESIGNS:
            raise AcmnError(f"a listener needs a tree, and so model.variant {' or '.join(DESIGNS)}")
        if config.image.input not in REGION_INPUTS:
            raise AcmnError(f"a listener needs regions, and so image.input {', '.join(REGION_INPUTS)}")

    @staticmethod
    def name_answers(config: Config, train: Split) -> list[str]:
        return [str(region) for region in range(MOST_REGIONS)]

    @staticmethod
    def build_model(config: Config, sizes: Sizes) -> Model:
        head = LogisticListener if config.head.listener == "logistic" else SoftmaxListener
        return Model(build_trunk(config, sizes), head(config.train.binding))

    def region_of(self, picture: Picture, answer: str) -> dict[str, object]:
        if isinstance(picture, Regions):
            return {"index": int(answer), "box": picture.box(int(answer))}
        return {"index": int(answer), **attributes_of(scene_regions(picture)[int(answer)])}


class Speaker(Listener):
    """`ask` is still the listener's."""

    model: Likelihood

    @staticmethod
    def check(config: Config) -> None:
        Listener.check(config)
        if not config.train.init or config.text.layout != "sequence" or config.text.encoder:
            raise AcmnError(
                "a speaker needs --init, a `refer` run with learnt embeddings and --text.layout sequence"
            )

    @staticmethod
    def build_model(config: Config, sizes: Sizes) -> Model:
        listener = Listener.build_model(config, sizes)
        network = speaker.Speaker(sizes.vocabulary, sizes.channels, config.head.speaker_width)
        return SPEAKERS[config.head.speaker](
            listener.trunk, listener.head, network, config.image.input == "boxes"
        )

    def describe(self, image: Picture | str, region: int | Sequence[float], rerank: bool = True) -> str:
        """Describe a region, given by its number or as a box: x, y, width and height in pixels."""
        split = self.alone(image, NO_WORDS)
        if isinstance(region, Sequence):
            regions = self._with_box(split.pictures[0], region)
            split, region = split.with_pictures([regions]), len(regions.boxes) - 1
        images = self.preparation.image_input.encode(split)
        if not 0 <= region < images.shape[1]:
            raise AcmnError(f"there is no region {region}; they are numbered from 0 to {images.shape[1] - 1}")
        asked = Split("describe", "", [split.examples[0]._replace(answer=str(region))], split.pictures)
        dataset = self.preparation.dataset_of(asked, self.preparation.trees(asked), self.answers)
        return self.describe_all(dataset, rerank)[0][0]

    def describe_all(self, dataset: Dataset, rerank: bool) -> list[tuple[str, bool]]:
        """For each example's region, an expression and whether the run's own listener follows it."""
        words, described = self.preparation.vocabulary.words, list[tuple[str, bool]]()
        at_once = DESCRIBED_AT_ONCE * (1 if rerank else SAMPLES)
        self.model.eval()
        with torch.no_grad(), torch.random.fork_rng():
            torch.manual_seed(0)
            for examples in np.split(np.arange(len(dataset)), range(at_once, len(dataset), at_once)):
                batch = to_device(dataset.batch(examples), self.device)
                tokens = (
                    self._rerank(batch)
                    if rerank
                    else self.model.speaker.say(self._subject(batch), greedy=True)
                )
                followed = self.model.hear(batch, batch.image_of_example, tokens).argmax(-1) == batch.answers
                texts = [" ".join(words[id - 1] for id in row if id) for row in tokens.tolist()]
                described += zip(texts, followed.tolist(), strict=True)
        return described

    def evaluate(self, dataset: Dataset, thorough: bool = False) -> Result:
        """Reranking optimises the very listener that judges here, so its figure flatters it."""
        subjects = self.prepare(distinct_subjects(dataset.split))
        ways = {"accuracy": False} | ({"accuracy/reranked": True} if thorough else {})
        metrics = {
            key: fmean(ok for _, ok in self.describe_all(subjects, rerank)) for key, rerank in ways.items()
        }
        return {"split": dataset.split.name, "count": len(subjects), "unit": "regions", "metrics": metrics}

    def _subject(self, batch: Batch) -> speaker.Subject:
        return self.model.speaker.subject(batch.images, batch.image_of_example, batch.answers)

    def _rerank(self, batch: Batch) -> Tensor:
        """Of many samples, the best by its log probability plus the listener's, weighted.

        The paper's mean over the words favours long chains, whose vague links a listener does not notice.
        """
        subject, examples = self._subject(batch), torch.arange(len(batch.answers), device=self.device)
        owners = examples.repeat_interleave(SAMPLES)
        samples = self.model.speaker.say(speaker.Subject._make(part[owners] for part in subject))
        distinct = torch.cat([owners[:, None], samples], 1).unique(dim=0)
        owners, tokens = distinct[:, 0], distinct[:, 1:]
        fluency = self.model.speaker.log_likelihood(
            speaker.Subject._make(part[owners] for part in subject), tokens
        )
        clarity = self.model.hear(batch, batch.image_of_example[owners], tokens).gather(
            1, batch.answers[owners, None]
        )
        merit = fluency.sum(1) + RERANK_WEIGHT * clarity[:, 0]
        return tokens[merit.where(owners == examples[:, None], -torch.inf).argmax(1)]

    def _with_box(self, picture: Picture, box: Sequence[float]) -> Regions:
        if self.config.image.input != "boxes":
            raise AcmnError(
                "this run knows regions by their annotations, so give a region's number and not a box"
            )
        known = open_regions(picture) if is_json(picture) or isinstance(picture, Regions) else None
        size = known.size if known else open_image(picture).size
        with reading("the box"):
            added = from_pixels([box], size)
        return Regions(
            np.vstack([known.boxes, added]) if known else added, size, (), known.image if known else picture
        )


def distinct_subjects(split: Split) -> Split:
    first = {(example.picture, example.answer): index for index, example in enumerate(split.examples)}
    return split.only_examples(list(first.values())[:MOST_DESCRIBED])
