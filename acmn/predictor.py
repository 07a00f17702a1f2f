"""A trained model with its parser and image input. This one answers questions; acmn.tasks has the others."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from acmn.answer import Answer
from acmn.build import build_model, check_design
from acmn.config import Config
from acmn.data.dataset import Dataset
from acmn.data.example import Example, Split
from acmn.data.parts import Parts
from acmn.data.pictures import Picture
from acmn.data.preparation import Preparation
from acmn.data.priors import guesses
from acmn.errors import AcmnError
from acmn.files import cache_dir, write_json
from acmn.hardware import to_device
from acmn.heads import Model, Output
from acmn.interventions import NodeName, Place, intervene
from acmn.model.batch import Batch, Cells
from acmn.run import RunFolder
from acmn.scoring import Result, score
from parsers import Parse, Tree, load_parser, make_tree

INFERENCE_BATCH = 512


class Prediction(NamedTuple):
    answer: str
    confidence: float


@dataclass
class Predictor:
    config: Config
    preparation: Preparation
    answers: list[str]
    model: Model

    build_model = staticmethod(build_model)
    needs_image: ClassVar[bool] = True

    @staticmethod
    def check(config: Config) -> None:
        """Refuse settings that cannot work together, before any time is spent."""
        check_design(config)

    @staticmethod
    def name_answers(config: Config, train: Split) -> list[str]:
        counts = Counter(str(example.answer) for example in train.examples)
        return [answer for answer, _ in counts.most_common(config.data.answers)]

    def ask(
        self,
        image: Picture | str,
        text: str = "",
        *,
        pin: Mapping[NodeName, Place] | None = None,
        silence: Iterable[NodeName] = (),
        tree: Tree | Parse | str | PathLike[str] | None = None,
    ) -> Answer:
        """Answer one question.

        `image` is a path, a PIL image or an array; for a run on scenes or boxes, a dict or a JSON file.
        `pin` moves a node's attention to (x, y), as fractions of the image, or to a scene's object.
        `silence` cuts off the subtrees under these nodes. A node is named by its number or its words.
        `tree` replaces the parser's: a Tree, a Parse or a CoNLL-U file.
        """
        split = self.alone(image, text)
        if isinstance(tree, Parse):
            tree = make_tree(tree, self.config.text.layout)
        elif not isinstance(tree, Tree):
            (tree,) = self.preparation.trees(split, None if tree is None else load_parser(str(tree)))
        dataset, only = self.preparation.dataset_of(split, [tree], self.answers), np.zeros(1, np.int64)
        batch = dataset.batch(only)
        output = self.forward(batch)
        if pin or silence:
            if output.reading.attention is None:
                raise AcmnError("this run's model has no tree to intervene in")
            edits = intervene(
                tree, dataset.node_rows(batch, 0, 0), output.reading.cells.shape, pin or {}, silence
            )
            output = self.forward(batch._replace(edits=edits))
        return next(self._answers(dataset, [tree], only, batch, output))

    def alone(self, image: Picture | str, text: str) -> Split:
        if image is None and self.needs_image:
            raise AcmnError("this run needs an image")
        picture = Path(image) if isinstance(image, str | PathLike) else image
        return Split("ask", "", [Example("0", 0, text)], [picture])

    def explain(self, split: Split) -> list[Answer]:
        """A whole `Answer` for each example of a small split, in its order."""
        trees = self.preparation.trees(split)
        dataset = self.preparation.dataset_of(split, trees, self.answers, cache_dir())
        answers: list[Answer] = []
        for examples in np.array_split(np.arange(len(trees)), -(-len(trees) // INFERENCE_BATCH)):
            batch = dataset.batch(examples)
            answers += self._answers(dataset, trees, examples, batch, self.forward(batch))
        return answers

    def prepare(self, split: Split) -> Dataset:
        return self.preparation.dataset(split, self.answers)

    def batches(self, dataset: Dataset) -> Iterator[tuple[np.ndarray, Output]]:
        plan = dataset.plan(INFERENCE_BATCH)
        for examples in tqdm(plan, desc=dataset.split.name, leave=False, delay=2, disable=None):
            yield examples, self.forward(dataset.batch(examples))

    def predict(self, dataset: Dataset) -> list[Prediction]:
        """One prediction for each example, in the split's order."""
        confidences, ids = torch.empty(len(dataset)), torch.empty(len(dataset), dtype=torch.long)
        for examples, output in self.batches(dataset):
            confidences[examples], ids[examples] = output.scores.float().softmax(-1).cpu().max(-1)
        pairs = zip(ids.tolist(), confidences.tolist(), strict=True)
        return [Prediction(self.answers[id], confidence) for id, confidence in pairs]

    def score(self, split: Split, answers: Sequence[str]) -> Result:
        return score(split, answers)

    def evaluate(self, dataset: Dataset, thorough: bool = False) -> Result:
        """Its `accuracy` chooses checkpoints. What is slow to measure waits for a `thorough` evaluation."""
        return self.score(dataset.split, [prediction.answer for prediction in self.predict(dataset)])

    def beside(self, parts: Parts, dataset: Dataset) -> dict[str, float]:
        """The figures that a score on the reported split must be read against."""
        if not parts.priors_change or "train" not in parts.labelled:
            return {}
        in_domain = self.evaluate(self.prepare(parts.in_domain))["metrics"]
        return {f"in_domain/{key}": value for key, value in in_domain.items()} | prior_baselines(
            parts.train, dataset.split
        )

    def finish(self, run: RunFolder, split: Split) -> None:
        """Leave something in the run to `ask` about."""
        example = max((e for e in split.examples if e.picture == 0), key=lambda e: len(e.text))
        sample = self.preparation.image_input.save_sample(split.pictures[example.picture], run.path)
        write_json(run.sample, {"image": sample.name, "question": example.text})

    def restore(self, run: RunFolder) -> None:
        """Read back anything else that `finish` left."""

    @torch.no_grad()
    def forward(self, batch: Batch) -> Output:
        if self.model.training:
            self.model.eval()
        return self.model(to_device(batch, self.device))

    @property
    def device(self) -> torch.device:
        return next(self.model.parameters()).device

    def region_of(self, picture: Picture, answer: str) -> dict[str, object] | None:
        """What the answer points to, for a head whose answers are regions."""
        return None

    def _answers(
        self, dataset: Dataset, trees: Sequence[Tree], examples: np.ndarray, batch: Batch, output: Output
    ) -> Iterator[Answer]:
        trace = output.reading
        likelihoods, ids = output.scores.float().softmax(-1).cpu().sort(descending=True, stable=True)
        maps = None
        if trace.attention is not None and trace.mask is not None:
            maps = spread(trace.attention, 0, batch, trace.cells), spread(trace.mask, 1, batch, trace.cells)
        for row, index in enumerate(examples.tolist()):
            example, tree = dataset.split.examples[index], trees[index]
            attention, masks, verdicts = dict[int, np.ndarray](), dict[int, np.ndarray](), {}
            for node, at in enumerate(dataset.node_rows(batch, row, index)):
                if maps:
                    attention[node], masks[node] = (m[at].reshape(trace.cells.shape) for m in maps)
                if output.node_scores is not None:
                    verdicts[node] = dict(
                        zip(self.answers, output.node_scores[at].softmax(-1).tolist(), strict=True)
                    )
            ranked = dict(
                zip((self.answers[id] for id in ids[row].tolist()), likelihoods[row].tolist(), strict=True)
            )
            picture = self.preparation.image_input.depict(
                dataset.split.pictures[example.picture], dataset.images[example.picture]
            )
            best, confidence = next(iter(ranked.items()))
            yield Answer(
                best,
                confidence,
                unknown_words=self.preparation.unknown(tree.parse.words),
                probabilities=ranked,
                example=example,
                picture=picture,
                layout=tree,
                attention=attention,
                masks=masks,
                node_probabilities=verdicts,
                region=self.region_of(picture, best),
            )


def prior_baselines(train: Split, split: Split) -> dict[str, float]:
    return {
        f"baseline/{name}": score(split, guesses(train, split, inverted))["metrics"]["accuracy"]
        for name, inverted in (("prior", False), ("inverted_prior", True))
    }


def spread(maps: Tensor, elsewhere: float, batch: Batch, cells: Cells) -> np.ndarray:
    """Put each node's values for the cells that the encoder kept back onto the input's whole grid."""
    whole = torch.full((len(maps), math.prod(cells.shape)), float(elsewhere))
    return whole.scatter_(1, cells.origin.cpu()[batch.forest.image], maps.float().cpu()).numpy()
