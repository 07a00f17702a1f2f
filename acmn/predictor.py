"""A task: how its model is built, and a trained one with its parser and image input."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from acmn.answer import Answer
from acmn.build import Sizes, build_classifier, build_input
from acmn.build.tree import check_ablation
from acmn.calibration import Calibration
from acmn.config import Config
from acmn.data.answers import answer_key, count_answers
from acmn.data.cleaning import cleaner
from acmn.data.dataset import Dataset
from acmn.data.example import Example, Split
from acmn.data.inputs.base import ImageInput, SideLimits
from acmn.data.inputs.frozen import FrozenEncoders, Stream
from acmn.data.inputs.text_model import TextModel
from acmn.data.kinds import QUESTIONS, DataKind
from acmn.data.pictures import Picture
from acmn.data.preprocess import Preprocessor
from acmn.data.splits import DataSplits
from acmn.data.vocabulary import Vocabulary
from acmn.errors import AcmnError
from acmn.explain.node_maps import NodeMaps
from acmn.explain.reasoning import Intervention
from acmn.head import Model, Output
from acmn.metrics import Result, prior_baselines, score
from acmn.model.batch import Batch
from acmn.model.tree.interventions import NodeName, Place, find_node, intervene
from acmn.run import RunFolder
from acmn.utils.files import cache_dir, write_json
from parsers import Parse, Parser, Tree, load_parser, make_tree

INFERENCE_BATCH = 512

Train = Callable[[Config, Path], Result]
Augmentation = Callable[[Split, Sequence[str]], Split]


class Prediction(NamedTuple):
    """One row of `predict`."""

    answer: str
    confidence: float
    box: list[float] | None = None  # from a listener on photographs: x, y, width and height in pixels


@dataclass
class Predictor:
    """As it stands, it chooses one of the training answers. Each task overrides what differs."""

    config: Config
    preprocessor: Preprocessor
    answers: list[str]
    model: Model
    calibration: Calibration | None = None

    #: The kind of data that it learns from.
    reads: ClassVar[DataKind] = QUESTIONS
    #: Whether `eval` checks its attention, and whether `diagnose` can train it blind.
    checks_faithfulness: ClassVar[bool] = True
    is_diagnosable: ClassVar[bool] = True
    #: The share of its lessons that `teach` must get right.
    min_lessons_right: ClassVar[float] = 0.9
    preprocessor_class: ClassVar[type[Preprocessor]] = Preprocessor

    @staticmethod
    def check(config: Config) -> None:
        """Refuse settings that cannot work together, before any time is spent."""
        check_ablation(config)

    @staticmethod
    def name_answers(config: Config, train: Split) -> list[str]:
        """What each of the model's scores stands for."""
        counts = count_answers(str(example.answer) for example in train.examples)
        return [answer for answer, _ in counts.most_common(config.data.answers)]

    @staticmethod
    def build_model(config: Config, sizes: Sizes) -> Model:
        """With fresh weights."""
        return build_classifier(config, sizes)

    @staticmethod
    def suits_open_input(config: Config) -> bool:
        """Whether `image.input auto` may mean the open input, where the images are photographs."""
        return False

    @staticmethod
    def build_streams(config: Config, device: torch.device) -> dict[str, Stream]:
        """Frozen models that each give one vector for an example, in `Batch.streams`."""
        return {}

    @staticmethod
    def stream_side_limits(config: Config) -> SideLimits | None:
        """Set if a stream resizes images to `image.width` and `image.height`."""
        return None

    @staticmethod
    def studies_with_parent(config: Config) -> bool:
        """Whether `Model.study` needs the weights of `--init`, and so needs them on resuming too."""
        return bool(config.data.lessons)

    @staticmethod
    def usual_epochs(config: Config) -> int | None:
        """What an open `train.epochs` means, if it does not go by the size of the data."""
        return None

    @staticmethod
    def batch_size(config: Config) -> int:
        """The examples in a training step."""
        return config.train.batch_size

    @staticmethod
    def kept_together(config: Config) -> int | None:
        """The most examples about one image that a step takes together."""
        return config.train.per_image

    @classmethod
    def build_preprocessor(
        cls, config: Config, parser: Parser, vocabulary: Vocabulary, device: torch.device
    ) -> Preprocessor:
        """With every frozen model loaded."""
        words = TextModel(config.text.encoder, device) if config.text.encoder else None
        frozen = FrozenEncoders(words, cls.build_streams(config, device))
        image_input = build_input(config, device)
        has_only_learnt_words = cls.reads.has_text and not (words or image_input.text_space)
        guesses_words = has_only_learnt_words and config.text.unknown == "nearest"
        return cls.preprocessor_class(
            cleaner(config),
            parser,
            config.text.layout,
            vocabulary,
            image_input,
            frozen,
            guesses_words,
            config.text.nominals,
        )

    @staticmethod
    def build_augmentation(config: Config, image_input: ImageInput) -> Augmentation:
        """What adds made examples to the training split. It is given that split and the answers."""
        return lambda train, answers: train

    @staticmethod
    def tables(result: Result) -> dict[str, list[dict[str, Any]]]:
        """Tables of a finished run for W&B, by name."""
        return {}

    @property
    def device(self) -> torch.device:
        """Where the model is."""
        return next(self.model.parameters()).device

    def before_training(self) -> None:
        """Give a new model whatever it needs of the answers or the frozen models. Also called on resuming."""

    def calibrate(self, run: RunFolder, train: Dataset, held_out: Dataset) -> None:
        """Fit the confidence, with the best weights, and store it. By default it is the plain softmax."""

    def unlearnt(self, train: Dataset) -> dict[str, int]:
        """What is left out because the model has no score for its answer, by cause."""
        pairs = zip(train.split.examples, train.soft_targets[:, 0].tolist(), strict=True)
        answers = [answer_key(str(own.answer)) for own, credit in pairs if not (credit or own.is_mirrored)]
        if not answers:
            return {}
        kept = f"{len(train.answers):,} commonest (data.answers)"
        return {
            f"rare answers, past the {kept}": len(set(answers)),
            "training rows with one of those answers": len(answers),
        }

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
        split = self.single_example(image, text)
        if tree is None:
            (given,) = self.preprocessor.trees(split)
        elif isinstance(tree, Tree):
            given = tree
        elif isinstance(tree, Parse):
            given = make_tree(tree, self.preprocessor.layout, self.preprocessor.nominals)
        else:
            (given,) = self.preprocessor.trees(split, load_parser(str(tree)))
        dataset = self.preprocessor.dataset_of(split, [given], self.answers)
        batch = dataset.batch(np.arange(1))
        output = self.forward(batch)
        plain = next(self._answers(dataset, [given], batch, output))
        if not (pin or silence or tree):
            return plain

        silenced = [find_node(given, name) for name in ([silence] if isinstance(silence, str) else silence)]
        pinned = {find_node(given, name): place for name, place in (pin or {}).items()}
        before = self.ask(image, text) if tree and text.strip() else plain
        intervention = Intervention(pinned, silenced, tree is not None, before.answer, before.confidence)
        if not (pinned or silenced):
            return replace(plain, intervention=intervention)
        if output.reading.attention is None:
            raise AcmnError("this run's model has no tree to intervene in")
        edits = intervene(given, dataset.node_rows(batch, 0, 0), output.reading.cells.shape, pinned, silenced)
        batch = batch._replace(edits=edits)
        edited = next(self._answers(dataset, [given], batch, self.forward(batch)))
        return replace(edited, intervention=intervention)

    def among(self, choices: Sequence[str]) -> "Predictor":
        """The same model, choosing among these answers. They may be any that it has never seen."""
        raise AcmnError("choices need a tree that answers questions on the open input, as acmn:answer does")

    def single_example(self, image: Picture | str, text: str) -> Split:
        """What `ask` was given, as a split."""
        if image is None and not self.reads.parts_are_optional:
            raise AcmnError("this run needs an image")
        picture = Path(image) if isinstance(image, str | PathLike) else image
        return Split("ask", "", [Example("0", 0, text)], [picture])

    def explain(self, split: Split) -> list[Answer]:
        """A whole `Answer` for each example of a small split, in its order."""
        trees = self.preprocessor.trees(split)
        dataset = self.preprocessor.dataset_of(split, trees, self.answers, cache_dir())
        answers: list[Answer] = []
        for examples in np.array_split(np.arange(len(trees)), math.ceil(len(trees) / INFERENCE_BATCH)):
            batch = dataset.batch(examples)
            answers += self._answers(dataset, trees, batch, self.forward(batch))
        return answers

    def prepare(self, split: Split) -> Dataset:
        """Parse its texts and encode its pictures, through the caches."""
        return self.preprocessor.dataset(split, self.answers)

    @torch.no_grad()
    def forward(self, batch: Batch) -> Output:
        """In evaluation mode, on the model's device."""
        if self.model.training:
            self.model.eval()
        return self.model(batch.to(self.device))

    def outputs(self, dataset: Dataset) -> Iterator[tuple[Tensor, Output]]:
        """Batch by batch: where its examples stand in the split, and the model's output."""
        loader = dataset.loader(dataset.plan(INFERENCE_BATCH), self.device)
        for batch in tqdm(loader, desc=dataset.split.name, leave=False, delay=2, disable=None):
            yield batch.examples, self.forward(batch)

    def predict(self, dataset: Dataset) -> list[Prediction]:
        """One prediction for each example, in the split's order."""
        confidences = torch.empty(len(dataset))
        ids = torch.empty(len(dataset), dtype=torch.long)
        probabilities_of = self._probabilities_in(dataset)
        for examples, output in self.outputs(dataset):
            ids[examples] = output.scores.argmax(-1).cpu()
            confidences[examples] = probabilities_of(examples, output).amax(-1)
        pairs = zip(ids.tolist(), confidences.tolist(), strict=True)
        return [Prediction(self.answers[id], confidence) for id, confidence in pairs]

    def score(self, split: Split, answers: Sequence[str]) -> Result:
        """The metrics of these answers, one for each example."""
        return score(split, answers)

    def evaluate(self, dataset: Dataset, thorough: bool = False) -> Result:
        """Its `accuracy` chooses checkpoints. What is slow to measure waits for a `thorough` evaluation."""
        return self.score(dataset.split, [prediction.answer for prediction in self.predict(dataset)])

    def extra_metrics(self, splits: DataSplits, test: Dataset) -> dict[str, float]:
        """The figures that a score on the reported split must be read against."""
        if not splits.priors_change or not splits.has_training_data:
            return {}
        in_domain = self.evaluate(self.prepare(splits.in_domain))["metrics"]
        metrics = {f"in_domain/{key}": value for key, value in in_domain.items()}
        return metrics | prior_baselines(splits.train, test.split)

    def save_artifacts(self, run: RunFolder, split: Split) -> None:
        """Leave something of the test split in a finished run, to `ask` about."""
        example = max((e for e in split.examples if e.picture == 0), key=lambda e: len(e.text))
        sample = self.preprocessor.image_input.save_sample(split.pictures[example.picture], run.path)
        write_json(run.sample, {"image": sample.name, "question": example.text})

    def restore(self, run: RunFolder) -> None:
        """Read back anything else that `save_artifacts` left."""

    def write_taught(
        self, run: RunFolder, lessons: Path, out: Path, overrides: Mapping[str, Any], train: Train
    ) -> Split:
        """Make `out` a run that has learnt the lessons, and return them."""
        raise AcmnError(
            f"a run of head.task {self.config.head.task} cannot be taught; "
            f"fine-tune it with `acmn train --init {run.path}`"
        )

    def describe(self, image: Picture | str, region: int | Sequence[float], rerank: bool = True) -> str:
        """Put a region into words."""
        raise AcmnError("this run has no speaker; train one with `acmn train speak --init LISTENER`")

    def region_of(self, picture: Picture, answer: str) -> dict[str, object] | None:
        """What the answer points to, for a head whose answers are regions."""
        return None

    def _probabilities_in(self, dataset: Dataset) -> Callable[[Tensor, Output], Tensor]:
        """A function from some of the dataset's examples, and their output, to examples answers."""
        calibration = self.calibration
        if calibration is None:
            return lambda examples, output: output.scores.float().softmax(-1).cpu()
        novelty = calibration.novelty(dataset)
        return lambda examples, output: calibration.probabilities(
            output.scores.float().cpu(), novelty[examples]
        )

    def _answers(
        self, dataset: Dataset, trees: Sequence[Tree], batch: Batch, output: Output
    ) -> Iterator[Answer]:
        reading = output.reading
        ids = output.scores.cpu().argsort(descending=True, stable=True)
        probabilities = self._probabilities_in(dataset)(batch.examples, output).gather(1, ids)
        maps = NodeMaps(batch, reading)
        answer_maps = self.model.head.read_map(reading)
        node_probabilities = None if output.node_scores is None else output.node_scores.softmax(-1).tolist()

        for position, index in enumerate(batch.examples.tolist()):
            example = dataset.split.examples[index]
            tree = trees[index]
            rows = dataset.node_rows(batch, position, index).tolist()
            names = [self.answers[id] for id in ids[position].tolist()]
            ranked = dict(zip(names, probabilities[position].tolist(), strict=True))
            picture = dataset.split.pictures[example.picture]
            picture = self.preprocessor.image_input.depict(picture, dataset.images[example.picture])
            attention, masks, unmatched = maps.of_tree(tree, rows)
            yield Answer(
                answer=names[0],
                confidence=ranked[names[0]],
                unknown_words=self.preprocessor.unknown(tree.parse.words),
                read_as=self.preprocessor.read_as(tree.parse.words),
                probabilities=ranked,
                example=example,
                picture=picture,
                layout=tree,
                attention=attention,
                masks=masks,
                node_probabilities={
                    node: dict(zip(self.answers, node_probabilities[row], strict=True))
                    for node, row in enumerate(rows)
                    if node_probabilities
                },
                region=self.region_of(picture, names[0]),
                answer_map=None if answer_maps is None else answer_maps[position].detach().cpu().numpy(),
                unmatched_nodes=unmatched,
                parts={
                    name: _lead(own[position], ids[position]) for name, own in (output.parts or {}).items()
                },
            )


def _lead(scores: Tensor, ranking: Tensor) -> float:
    """answers, answers: the score of the answer that ranks first, less that of the second"""
    first, second = ranking[0], ranking[min(1, len(ranking) - 1)]
    return float(scores[first] - scores[second])
