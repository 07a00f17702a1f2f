"""A split that is ready for the model: parsed, encoded, and cut into batches image by image."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from acmn.data.corpus import Corpus
from acmn.data.example import Example, Split
from acmn.data.store import Rows
from acmn.errors import AcmnError
from acmn.model.batch import Batch, Targets


class Dataset:
    def __init__(
        self,
        split: Split,
        corpus: Corpus,
        tree_of_example: np.ndarray,
        images: Rows | np.ndarray,
        answers: Sequence[str],
        streams: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        self.split = split
        self.corpus = corpus
        self.images = images
        self.answers = answers
        self.streams = streams or {}
        self.target_ids, self.target_credits = _targets(split.examples, answers)
        self._trees = tree_of_example
        self._pictures = np.array([example.picture for example in split.examples])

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
        images = torch.from_numpy(self.images[pictures])
        if images.is_floating_point():
            broken = ~images.flatten(1).sum(1, dtype=torch.float32).isfinite()
            if broken.any():
                where = self.split.locate_picture(pictures[broken.numpy()][0]) or "the input"
                raise AcmnError(f"{where}: its image's features are infinite or not numbers")
        return self._assemble(examples, images, image_of_example)

    def batch_on(self, examples: np.ndarray, images: torch.Tensor) -> Batch:
        """The examples' questions, each about its own row of `images`."""
        return self._assemble(examples, images, np.arange(len(examples)))

    def _assemble(self, examples: np.ndarray, images: torch.Tensor, image_of_example: np.ndarray) -> Batch:
        texts, forest = self.corpus.schedule(self._trees[examples], image_of_example)
        ids, credits = (torch.from_numpy(part[examples]) for part in (self.target_ids, self.target_credits))
        return Batch(
            images,
            torch.from_numpy(image_of_example),
            texts,
            forest,
            Targets(ids, credits),
            torch.from_numpy(examples),
            tuple(torch.from_numpy(stream[examples]).float() for stream in self.streams.values()),
        )

    def node_rows(self, batch: Batch, position: int, example: int) -> np.ndarray:
        """The forest's row for each node of `example`, which stands at `position` in the batch."""
        rows = np.flatnonzero(batch.forest.example.numpy() == position)
        return rows[np.argsort(self.corpus.node_order(self._trees[example]))]


def _targets(examples: Sequence[Example], answers: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """examples references: the known answers that earn credit, the best first, and what each earns."""
    id_of = {answer: id for id, answer in enumerate(answers)}
    width = 1 + max(len(example.references) for example in examples)
    ids, credits = np.zeros((len(examples), width), np.int64), np.zeros((len(examples), width), np.float32)
    for row, example in enumerate(examples):
        earned = [(example.credit(a), id_of[a]) for a in {example.answer, *example.references} if a in id_of]
        for place, (credit, id) in enumerate(sorted(earned, reverse=True)):
            credits[row, place], ids[row, place] = credit, id
    return ids, credits
