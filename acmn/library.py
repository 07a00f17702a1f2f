"""The tree network for your own training loop: no config, run folder or W&B."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from acmn.build import Sizes, build_trunk
from acmn.config import Config
from acmn.data.collate import Corpus
from acmn.data.trees import parse_trees
from acmn.data.vocabulary import Vocabulary
from acmn.errors import AcmnError
from acmn.model.batch import Batch, Targets
from acmn.model.encoders.regions import REGION_HEADER
from acmn.model.trunk import Trunk
from acmn.utils.files import cache_dir
from parsers import Tree, load_parser


def parse(texts: Sequence[str], layout: str = "parse", parser: str = "bundled") -> list[Tree]:
    """A tree for each text. `layout` and `parser` are as the `text` options of the same names."""
    return list(parse_trees(texts, load_parser(parser, cache_dir()), layout, lambda index: f"text {index}"))


def tree_network(vocabulary_size: int, channels: int, **model_options: Any) -> Trunk:
    """An `nn.Module` from `collate`'s batches, whose features have these `channels`, to a `Reading`.

    Keywords are the `model` options without their prefix, such as `variant="paper"` or `state=128`.
    """
    settings = {f"model.{name}": value for name, value in model_options.items()}
    # Any input of regions has the encoder that `collate`'s rows are laid out for.
    config = Config({**settings, "image.input": "labels"})
    return build_trunk(config, Sizes(vocabulary_size, answers=0, channels=REGION_HEADER + channels))


def collate(
    trees: Sequence[Tree],
    features: Sequence[Tensor] | Tensor,
    vocabulary: Vocabulary,
    positions: Sequence[Tensor] | Tensor | None = None,
) -> Batch:
    """One batch, with a tree and features for each example. Gradients flow back into the features.

    features: for each example, rows columns channels, or cells channels with any number of cells
    positions: for each example, cells xy from -1 to 1; a grid's are its own
    """
    if len(trees) != len(features) or not len(trees):
        raise AcmnError(f"collate needs features for each tree, and has {len(features)} for {len(trees)}")
    places = [None] * len(trees) if positions is None else positions
    regions = [_as_regions(own, xy) for own, xy in zip(features, places, strict=True)]
    each = np.arange(len(trees))
    texts, forest = Corpus(trees, vocabulary.encode).collate(each, each)
    no_targets = Targets(torch.zeros(len(trees), 1, dtype=torch.long), torch.zeros(len(trees), 1))
    examples = torch.from_numpy(each)
    return Batch(pad_sequence(regions, batch_first=True), examples, texts, forest, no_targets, examples)


def _as_regions(features: Tensor, positions: Tensor | None) -> Tensor:
    if features.ndim not in (2, 3):
        raise AcmnError(
            f"an example's features must have 2 or 3 axes, and not the shape {tuple(features.shape)}"
        )
    if features.ndim == 3 and positions is None:
        y, x = ((2 * torch.arange(side) + 1) / side - 1 for side in features.shape[:2])
        positions = torch.cartesian_prod(y, x).flip(1)
    features = features.flatten(0, -2)
    if positions is None:
        positions = features.new_zeros(len(features), 2)
    return torch.cat([features.new_ones(len(features), 1), positions.to(features), features], 1)
