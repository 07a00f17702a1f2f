"""A trained model with its parser and image input."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from accelerate.utils import send_to_device
from torch import Tensor
from tqdm import tqdm

from acmn.answer import Answer
from acmn.build import build_input, build_model
from acmn.config import Config
from acmn.data.corpus import Corpus
from acmn.data.dataset import Dataset, parse_split
from acmn.data.example import Example, Picture, Split
from acmn.data.inputs import ImageInput
from acmn.data.texts import parse_trees
from acmn.data.vocabulary import Vocabulary
from acmn.errors import AcmnError, reading
from acmn.files import cache_dir
from acmn.hardware import choose_device
from acmn.heads import Model, Output
from acmn.interventions import NodeName, Place, intervene
from acmn.model.batch import Batch, Cells
from acmn.run import RunFolder
from acmn.tensors import load_tensors
from parsers import Parse, Parser, Tree, load_parser, make_tree

INFERENCE_BATCH = 512


class Prediction(NamedTuple):
    answer: str
    confidence: float


@dataclass
class Predictor:
    config: Config
    parser: Parser
    image_input: ImageInput
    vocabulary: Vocabulary
    answers: list[str]
    model: Model

    @classmethod
    def open(cls, path: str | PathLike[str], device: str = "cpu") -> "Predictor":
        run = RunFolder(Path(path))
        manifest = run.read_manifest()
        config = manifest.config
        if not run.best.exists():
            raise AcmnError(
                f"{run.best} is missing; the command that began this run will carry on training it"
            )
        parser = run.load_parser(config)
        image_input = build_input(config.image, choose_device(device))
        for part, stored, found in (
            ("parser", manifest.parser, parser.identity),
            ("image input", manifest.image_input, image_input.identity),
        ):
            if stored != found:
                raise AcmnError(f"{run.path} was trained with the {part} '{stored}', but finds '{found}'")
        image_input.state = load_tensors(run.input_state)
        vocabulary = Vocabulary(manifest.vocabulary)
        with torch.random.fork_rng(devices=[]):
            model = build_model(config, vocabulary.size, len(manifest.answers), manifest.channels)
        with reading(run.best, RuntimeError):
            model.load_state_dict(load_tensors(run.best))
        model.to(choose_device(device)).eval()
        return cls(config, parser, image_input, vocabulary, manifest.answers, model)

    def ask(
        self,
        image: Picture | str,
        text: str,
        *,
        pin: Mapping[NodeName, Place] | None = None,
        silence: Iterable[NodeName] = (),
        tree: Tree | Parse | str | PathLike[str] | None = None,
    ) -> Answer:
        """Answer one question.

        `image` is a path, a PIL image or an array; for a run on scenes, a scene's dict or JSON file.
        `pin` moves a node's attention to (x, y), as fractions of the image, or to a scene's object.
        `silence` cuts off the subtrees under these nodes. A node is named by its number or its words.
        `tree` replaces the parser's: a Tree, a Parse or a CoNLL-U file.
        """
        picture = Path(image) if isinstance(image, str | PathLike) else image
        split = Split("ask", "", [Example("0", 0, text)], [picture])
        images = self.image_input.encode(split)
        if isinstance(tree, Parse):
            tree = make_tree(tree, self.config.text.layout)
        elif not isinstance(tree, Tree):
            parser = self.parser if tree is None else load_parser(str(tree))
            (tree,) = parse_trees([text], parser, self.config.text.layout, split.locate)
        dataset, only = self._dataset(split, [tree], images), np.zeros(1, np.int64)
        batch = dataset.batch(only)
        output = self.forward(batch)
        if pin or silence:
            if output.reading.attention is None:
                raise AcmnError(f"the {self.config.model.variant} baseline has no tree to intervene in")
            edits = intervene(
                tree, dataset.node_rows(batch, 0, 0), output.reading.cells.shape, pin or {}, silence
            )
            output = self.forward(batch._replace(edits=edits))
        return next(self._answers(dataset, [tree], only, batch, output))

    def explain(self, split: Split) -> list[Answer]:
        """A whole `Answer` for each example of a small split, in its order."""
        trees = self.trees(split)
        dataset = self._dataset(split, trees, self.image_input.encode(split))
        answers: list[Answer] = []
        for examples in np.array_split(np.arange(len(trees)), -(-len(trees) // INFERENCE_BATCH)):
            batch = dataset.batch(examples)
            answers += self._answers(dataset, trees, examples, batch, self.forward(batch))
        return answers

    def trees(self, split: Split) -> list[Tree]:
        texts = [example.text for example in split.examples]
        return list(parse_trees(texts, self.parser, self.config.text.layout, split.locate))

    def prepare(self, split: Split) -> Dataset:
        corpus, trees = parse_split(split, self.parser, self.config.text.layout, self.vocabulary.encode)
        images = self.image_input.encode(split, cache_dir() / "images")
        return Dataset(split, corpus, trees, images, self.answers)

    def predict(self, dataset: Dataset) -> list[Prediction]:
        """One prediction for each example, in the split's order."""
        plan = dataset.plan(INFERENCE_BATCH)
        batches = tqdm(plan, desc=dataset.split.name, leave=False, delay=2, disable=None)
        best = [
            self.forward(dataset.batch(examples)).scores.float().softmax(-1).max(-1) for examples in batches
        ]
        order = np.argsort(np.concatenate(plan))
        confidences, ids = (torch.cat(column).cpu()[order].tolist() for column in zip(*best, strict=True))
        return [
            Prediction(self.answers[id], confidence) for id, confidence in zip(ids, confidences, strict=True)
        ]

    @torch.inference_mode()
    def forward(self, batch: Batch) -> Output:
        return self.model.eval()(send_to_device(batch, next(self.model.parameters()).device))

    def _dataset(self, split: Split, trees: Sequence[Tree], images: np.ndarray) -> Dataset:
        return Dataset(
            split, Corpus(trees, self.vocabulary.encode), np.arange(len(trees)), images, self.answers
        )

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
            attention, masks = dict[int, np.ndarray](), dict[int, np.ndarray]()
            if maps:
                for node, at in enumerate(dataset.node_rows(batch, row, index)):
                    attention[node], masks[node] = (m[at].reshape(trace.cells.shape) for m in maps)
            ranked = dict(
                zip((self.answers[id] for id in ids[row].tolist()), likelihoods[row].tolist(), strict=True)
            )
            yield Answer(
                *next(iter(ranked.items())),
                unknown_words=self.vocabulary.unknown(tree.parse.words),
                probabilities=ranked,
                example=example,
                picture=dataset.split.pictures[example.picture],
                layout=tree,
                attention=attention,
                masks=masks,
            )


def spread(maps: Tensor, elsewhere: float, batch: Batch, cells: Cells) -> np.ndarray:
    """Put each node's values for the cells that the encoder kept back onto the input's whole grid."""
    whole = torch.full((len(maps), math.prod(cells.shape)), float(elsewhere))
    return whole.scatter_(1, cells.origin.cpu()[batch.forest.image], maps.float().cpu()).numpy()
