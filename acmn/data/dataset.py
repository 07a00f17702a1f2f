"""A split that is ready for the model: parsed, encoded, and cut into batches image by image."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils import data

from acmn.data.answers import answer_key
from acmn.data.collate import Corpus, rank_within
from acmn.data.example import Example, Split
from acmn.data.inputs.base import mirrored
from acmn.data.inputs.frozen import WORDS
from acmn.data.io.feature_cache import RaggedArray
from acmn.errors import AcmnError
from acmn.model.batch import Batch, Targets

# The questions about an image with more than this are spread over the epoch.
MAX_KEPT_TOGETHER = 1000


class Dataset(data.Dataset[Batch]):
    """Indexed by an array of examples, it gives their `Batch`.

    target_ids, soft_targets: examples references
    """

    def __init__(
        self,
        split: Split,
        corpus: Corpus,
        tree_of_example: np.ndarray,
        images: RaggedArray | np.ndarray,
        answers: Sequence[str],
        streams: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        """`images` has an item for each of the split's pictures, and each stream is examples channels."""
        self.split = split
        self.corpus = corpus
        self.images = images
        self.answers = answers
        self.streams = streams or {}
        self.target_ids, self.soft_targets = _targets(split.examples, answers)
        self.tree_of_example = tree_of_example
        #: A shuffled plan keeps at most this many of an image's questions together.
        self.kept_together: int | None = None
        # A picture's mirror image is one more picture, after all the others.
        self._pictures = np.array([e.picture + len(images) * e.is_mirrored for e in split.examples])

    def __len__(self) -> int:
        return len(self._pictures)

    def __getitem__(self, examples: np.ndarray) -> Batch:
        return self.batch(examples)

    def frozen_widths(self) -> dict[str, int]:
        """The channels of each stream, and of any frozen word vectors."""
        arrays = {WORDS: self.corpus.vectors, **self.streams}
        return {name: array.shape[-1] for name, array in arrays.items() if array is not None}

    def plan(self, batch_size: int, random: np.random.Generator | None = None) -> list[np.ndarray]:
        """Cut the examples into batches that keep an image's questions together, shuffled if `random`."""
        if random is None:
            order = np.argsort(self._pictures, kind="stable")
        elif self.kept_together:
            order = self._in_shuffled_groups(self.kept_together, random)
        else:
            within_image = random.random(len(self))
            count = max(len(self.images), self._pictures.max() + 1)
            rank = random.permutation(count)[self._pictures]
            # Or many steps in a row would learn from one image.
            is_crowded = np.bincount(self._pictures)[self._pictures] > MAX_KEPT_TOGETHER
            rank[is_crowded] = random.integers(count, size=is_crowded.sum())
            order = np.lexsort((within_image, rank))
        return np.split(order, range(batch_size, len(order), batch_size))

    def _in_shuffled_groups(self, size: int, random: np.random.Generator) -> np.ndarray:
        shuffled = random.permutation(len(self))
        pictures = self._pictures[shuffled]
        _, group = np.unique(pictures * len(self) + rank_within(pictures) // size, return_inverse=True)
        return shuffled[np.argsort(random.permutation(group.max() + 1)[group], kind="stable")]

    def loader(self, plan: Iterable[np.ndarray], device: torch.device) -> data.DataLoader[Batch]:
        """The batches of a plan, in pinned memory if they are bound for a GPU."""
        return data.DataLoader(
            self,
            sampler=plan,
            batch_size=None,
            collate_fn=_as_it_is,
            pin_memory=device.type == "cuda",
            generator=torch.Generator(),  # With the global one, a resumed run would drift.
        )

    def batch(self, examples: np.ndarray) -> Batch:
        """These examples, with each of their images once."""
        pictures, image_of_example = np.unique(self._pictures[examples], return_inverse=True)
        is_mirrored = pictures >= len(self.images)
        pictures = pictures % len(self.images)
        rows = self.images[pictures]
        if is_mirrored.any():
            rows[is_mirrored] = mirrored(rows[is_mirrored])
        images = torch.from_numpy(rows)
        if images.is_floating_point():
            is_broken = ~images.flatten(1).sum(1, dtype=torch.float32).isfinite()
            if is_broken.any():
                where = self.split.locate_picture(pictures[is_broken.numpy()][0]) or "the input"
                raise AcmnError(f"{where}: its image's features are infinite or not numbers")
        return self._assemble(examples, images, image_of_example)

    def batch_on(self, examples: np.ndarray, images: Tensor) -> Batch:
        """The examples' questions, each about its own row of `images`."""
        return self._assemble(examples, images, np.arange(len(examples)))

    def node_rows(self, batch: Batch, position: int, example: int) -> np.ndarray:
        """The forest's row for each node of `example`, which stands at `position` in the batch."""
        rows = np.flatnonzero(batch.forest.example.numpy() == position)
        return rows[np.argsort(self.corpus.node_order(self.tree_of_example[example]))]

    def _assemble(self, examples: np.ndarray, images: Tensor, image_of_example: np.ndarray) -> Batch:
        texts, forest = self.corpus.collate(self.tree_of_example[examples], image_of_example)
        targets = Targets(
            torch.from_numpy(self.target_ids[examples]), torch.from_numpy(self.soft_targets[examples])
        )
        return Batch(
            images=images,
            image_of_example=torch.from_numpy(image_of_example),
            texts=texts,
            forest=forest,
            targets=targets,
            examples=torch.from_numpy(examples),
            streams=tuple(torch.from_numpy(stream[examples]).float() for stream in self.streams.values()),
        )


def _as_it_is(batch: Any) -> Batch:
    return batch


def _targets(examples: Sequence[Example], answers: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """examples references: the known answers that earn credit, the best first, and what each earns."""
    id_of_spelling = {answer: id for id, answer in enumerate(answers)}
    id_of_key = {answer_key(answer): id for answer, id in reversed(id_of_spelling.items())}

    @lru_cache(maxsize=4096)
    def earned(
        answer: str | None, references: tuple[str, ...], accepted: tuple[str, ...]
    ) -> list[tuple[float, int]]:
        example = Example("", 0, "", answer, references=references, accepted=accepted)
        known = {
            id_of_spelling.get(a, id_of_key.get(answer_key(a)))
            for a in (answer, *references, *accepted)
            if a is not None
        }
        return sorted(((example.credit(answers[id]), id) for id in known if id is not None), reverse=True)

    width = 1 + max(len(example.references or example.accepted) for example in examples)
    ids = np.zeros((len(examples), width), np.int64)
    soft_targets = np.zeros((len(examples), width), np.float32)
    for row, example in enumerate(examples):
        for place, (credit, id) in enumerate(earned(example.answer, example.references, example.accepted)):
            ids[row, place] = id
            soft_targets[row, place] = credit
    return ids, soft_targets
