"""Are the pictures true? Two checks of the attention, each beside what chance would give."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch.nn import functional as F

from acmn.data.dataset import Dataset
from acmn.data.example import Grounding
from acmn.head import Output
from acmn.model.batch import ABSENT, Batch
from acmn.predictor import INFERENCE_BATCH, Predictor, scatter_to_grid
from parsers import Tree

MAX_QUESTIONS = 20_000
MAX_DELETIONS = 2_000  # each needs its own pass through the image encoder
DELETION_BATCH = 64
# A node attends to the cells that have at least this share of its peak.
ATTENDED = 0.5


def faithfulness(
    predictor: Predictor, dataset: Dataset, groundings: Mapping[int, Grounding]
) -> dict[str, float]:
    """Empty for a baseline, which has no attention to check."""
    random = np.random.default_rng(0)
    outcomes: dict[str, list[float]] = defaultdict(list)
    for examples in dataset.plan(INFERENCE_BATCH, random)[: math.ceil(MAX_QUESTIONS / INFERENCE_BATCH)]:
        batch = dataset.batch(examples)
        output = predictor.forward(batch)
        if output.reading.attention is None:
            return {}
        attention = scatter_to_grid(output.reading.attention, 0, batch, output.reading.cells)
        if groundings:
            trees = predictor.preprocessor.trees(dataset.split.only_examples(examples.tolist()))
            known = [groundings.get(dataset.split.examples[index].row) for index in examples]
            for hit, chance in _point(
                dataset, examples, trees, known, batch, attention, output.reading.cells.shape
            ):
                outcomes["pointing/accuracy"].append(hit)
                outcomes["pointing/chance"].append(chance)
        if len(outcomes["deletion/attended"]) < MAX_DELETIONS:
            for name, deleted in _deletions(batch, output, attention, random).items():
                answers = _answers_without(predictor, dataset, examples, batch, deleted)
                outcomes[f"deletion/{name}"] += (answers != output.scores.argmax(-1)).tolist()
    return {key: float(np.mean(values)) for key, values in sorted(outcomes.items())}


def _point(
    dataset: Dataset,
    examples: np.ndarray,
    trees: Sequence[Tree],
    groundings: Sequence[Grounding | None],
    batch: Batch,
    attention: np.ndarray,
    shape: tuple[int, ...],
) -> Iterator[tuple[bool, float]]:
    """For each noun that names one object: is that the object nearest to its node's peak?"""
    peaks = attention.argmax(1)
    for position, (index, tree, grounding) in enumerate(zip(examples, trees, groundings, strict=True)):
        if grounding is None:
            continue
        rows = dataset.node_rows(batch, position, index)
        for word, named in grounding.referents(tree.parse.words).items():
            pointed = peaks[rows[tree.owners[word]]]
            if len(shape) == 2:
                row, column = divmod(pointed, shape[1])
                pointed = (
                    np.square(grounding.places * shape[::-1] - (column + 0.5, row + 0.5)).sum(1).argmin()
                )
            yield pointed == named, 1 / len(grounding.places)


def _deletions(
    batch: Batch, output: Output, attention: np.ndarray, random: np.random.Generator
) -> dict[str, torch.Tensor]:
    """Per example, the cells that one of its nodes attends to, and as many drawn in proportion to presence.

    Drawing by presence keeps the control fair: on a grid it removes objects too, and not just background.
    """
    cells = output.reading.cells
    example = batch.forest.example.numpy()
    chosen = np.zeros(len(batch.examples), np.int64)
    shuffled = random.permutation(len(example))
    chosen[example[shuffled]] = shuffled
    attended = attention[chosen] >= ATTENDED * attention[chosen].max(1, keepdims=True)
    log_presence = scatter_to_grid(cells.log_presence[batch.forest.image], ABSENT, batch, cells)[chosen]
    ranks = (-(log_presence + random.gumbel(size=attended.shape))).argsort(1).argsort(1)
    drawn = ranks < attended.sum(1, keepdims=True)
    return {
        name: torch.from_numpy(deleted).unflatten(1, cells.shape)
        for name, deleted in (("attended", attended), ("random", drawn))
    }


def _answers_without(
    predictor: Predictor, dataset: Dataset, examples: np.ndarray, batch: Batch, deleted: torch.Tensor
) -> torch.Tensor:
    answers = []
    for part in np.array_split(np.arange(len(examples)), math.ceil(len(examples) / DELETION_BATCH)):
        images = _erase(batch.images[batch.image_of_example[part]], deleted[part])
        answers.append(predictor.forward(dataset.batch_on(examples[part], images)).scores.argmax(-1))
    return torch.cat(answers)


def _erase(images: torch.Tensor, deleted: torch.Tensor) -> torch.Tensor:
    """Regions become padding. Grid cells and their neighbours, which see alike, take the image's median."""
    if deleted.ndim == 2:
        return images * ~deleted[..., None]
    widened = F.max_pool2d(deleted[:, None].float(), 3, stride=1, padding=1)
    erased = F.interpolate(widened, images.shape[1:3], mode="nearest-exact")[:, 0, ..., None] > 0
    return torch.where(erased, images.flatten(1, 2).median(1).values[:, None, None], images)
