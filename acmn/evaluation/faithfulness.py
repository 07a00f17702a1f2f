"""Are the pictures true? Checks of the attention: where it points, and what the answer depends on."""

import math
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F

from acmn.data.dataset import Dataset
from acmn.data.example import Grounding
from acmn.data.splits import DataSplits
from acmn.errors import AcmnError
from acmn.evaluation.boxed_maps import score_on_boxes
from acmn.evaluation.true_maps import Grounded, score_maps, score_pins
from acmn.head import Output
from acmn.model.batch import ABSENT, Batch
from acmn.model.tree.maps import finds_nothing, has_no_map, scatter_to_grid
from acmn.predictor import INFERENCE_BATCH, Predictor

MAX_QUESTIONS = 20_000
MAX_DELETIONS = 2_000  # each needs its own pass through the image encoder
MAX_PINS = 2_000
DELETION_BATCH = 64
# A node attends to the cells that have at least this share of its peak.
ATTENDED = 0.5


def check_attention(
    predictor: Predictor, splits: DataSplits, dataset: Dataset, instances: Path | None
) -> dict[str, float]:
    """Every check that the run and the data allow. `instances` is by default the data's own."""
    checks = {}
    if predictor.checks_faithfulness:
        checks = faithfulness(predictor, dataset, splits.groundings(dataset.split))
    if not (predictor.preprocessor.image_input.shares_text_space and predictor.model.trunk.has_attention):
        if instances:
            raise AcmnError("--boxes needs a run with a tree, on image.input open")
        return checks
    if instances is None:
        own = _own_instances(splits.config.data.path)
        return checks | score_on_boxes(predictor, dataset.split, own) if own else checks
    on_boxes = score_on_boxes(predictor, dataset.split, instances)
    if not on_boxes:
        raise AcmnError(
            f"no noun of {dataset.split.source} names a category that {instances} has in its image"
        )
    return checks | on_boxes


def faithfulness(
    predictor: Predictor, dataset: Dataset, groundings: Mapping[int, Grounding]
) -> dict[str, float]:
    """Empty for a baseline, which has no attention to check."""
    random = np.random.default_rng(0)
    pin_random = np.random.default_rng(1)
    outcomes: dict[str, list[float]] = defaultdict(list)
    for examples in dataset.plan(INFERENCE_BATCH, random)[: math.ceil(MAX_QUESTIONS / INFERENCE_BATCH)]:
        batch = dataset.batch(examples)
        output = predictor.forward(batch)
        if output.reading.attention is None:
            return {}
        attention = scatter_to_grid(output.reading.attention, 0, batch, output.reading.cells)
        if questions := _grounded(predictor, dataset, batch, groundings):
            shape = output.reading.cells.shape
            is_drawn = ~(has_no_map(batch, output.reading) | finds_nothing(batch, output.reading))
            for key, own in score_maps(questions, attention, is_drawn, shape).items():
                outcomes[key] += own
            if len(outcomes["pins/followed"]) < MAX_PINS:
                outcomes["pins/followed"] += score_pins(predictor, batch, questions, shape, pin_random)
        if len(outcomes["deletion/attended"]) < MAX_DELETIONS:
            for name, deleted in _deletions(batch, output, attention, random).items():
                answers = _answers_without(predictor, dataset, examples, batch, deleted)
                outcomes[f"deletion/{name}"] += (answers != output.scores.argmax(-1)).tolist()
    return {key: float(np.mean(values)) for key, values in sorted(outcomes.items()) if values}


def _own_instances(data: str | None) -> Path | None:
    if data is None:
        return None
    path = Path(data).expanduser()
    instances = (path if path.is_dir() else path.parent) / "instances.json"
    return instances if instances.exists() else None


def _grounded(
    predictor: Predictor, dataset: Dataset, batch: Batch, groundings: Mapping[int, Grounding]
) -> list[Grounded]:
    if not groundings:
        return []
    indices = batch.examples.tolist()
    split = dataset.split.only_examples(indices)
    trees = predictor.preprocessor.trees(split)
    return [
        Grounded(at, tree, dataset.node_rows(batch, at, indices[at]), example.answer, groundings[example.row])
        for at, (example, tree) in enumerate(zip(split.examples, trees, strict=True))
        if example.row in groundings
    ]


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
