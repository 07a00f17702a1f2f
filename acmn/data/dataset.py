"""A split that is ready for the model: parsed, encoded, and cut into batches image by image."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from acmn.data.corpus import Corpus
from acmn.data.example import Split
from acmn.data.texts import parse_trees
from acmn.errors import AcmnError
from acmn.model.batch import Batch
from parsers import Parser


class Dataset:
    def __init__(
        self,
        split: Split,
        corpus: Corpus,
        tree_of_example: np.ndarray,
        images: np.ndarray,
        answers: Sequence[str],
    ) -> None:
        self.split = split
        self.corpus = corpus
        self.images = images
        self._trees = tree_of_example
        self._pictures = np.array([example.picture for example in split.examples])
        ids: dict[str | None, int] = {answer: id for id, answer in enumerate(answers)}
        self._answers = np.array([ids.get(example.answer, -1) for example in split.examples], np.int64)

    def __len__(self) -> int:
        return len(self._pictures)

    def plan(self, batch_size: int, random: np.random.Generator | None = None) -> list[np.ndarray]:
        """Cut the examples into batches that keep an image's questions together, shuffled if `random`."""
        if random is None:
            order = np.argsort(self._pictures, kind="stable")
        else:
            order = np.lexsort(
                (random.random(len(self)), random.permutation(len(self.images))[self._pictures])
            )
        return np.split(order, range(batch_size, len(order), batch_size))

    def batch(self, examples: np.ndarray) -> Batch:
        pictures, image_of_example = np.unique(self._pictures[examples], return_inverse=True)
        images = torch.from_numpy(np.asarray(self.images[pictures]))
        if images.is_floating_point():
            broken = ~images.flatten(1).sum(1, dtype=torch.float32).isfinite()
            if broken.any():
                where = self.split.locate_picture(pictures[broken.numpy()][0])
                raise AcmnError(f"{where}: its image's features are infinite or not numbers")
        return self._assemble(examples, images, image_of_example)

    def batch_on(self, examples: np.ndarray, images: torch.Tensor) -> Batch:
        """The examples' questions, each about its own row of `images`."""
        return self._assemble(examples, images, np.arange(len(examples)))

    def _assemble(self, examples: np.ndarray, images: torch.Tensor, image_of_example: np.ndarray) -> Batch:
        texts, forest = self.corpus.schedule(self._trees[examples], image_of_example)
        return Batch(
            images,
            torch.from_numpy(image_of_example),
            texts,
            forest,
            torch.from_numpy(self._answers[examples]),
        )

    def node_rows(self, batch: Batch, position: int, example: int) -> np.ndarray:
        """The forest's row for each node of `example`, which stands at `position` in the batch."""
        rows = np.flatnonzero(batch.forest.example.numpy() == position)
        return rows[np.argsort(self.corpus.node_order(self._trees[example]))]


def parse_split(
    split: Split, parser: Parser, layout: str, encode: Callable[[Sequence[str]], list[int]]
) -> tuple[Corpus, np.ndarray]:
    """Parse each distinct text once. Returns the trees, and each example's index into them."""
    distinct: dict[str, int] = {}
    tree_of_example = np.array(
        [distinct.setdefault(example.text, len(distinct)) for example in split.examples]
    )

    def locate(text: int) -> str:
        return split.locate(int(np.argmax(tree_of_example == text)))

    return Corpus(parse_trees(list(distinct), parser, layout, locate), encode), tree_of_example
