"""How much faster the batched network trains than the plain recursive one, on CLEVR's trees.

python -m experiments.batching CLEVR_FOLDER
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from acmn.build import Sizes, build_classifier
from acmn.config import resolve
from acmn.data.splits import DataSplits
from acmn.data.vocabulary import Vocabulary
from acmn.predictor import Predictor
from acmn.training.optimizers import build_optimizers
from acmn.utils.files import cache_dir
from experiments.measuring import arguments_of
from parsers import load_parser
from tests.recursive import recursive_scores

STEPS = 5


def compare(path: str, variant: str) -> tuple[float, float]:
    """Questions a second, batched and recursive, over the same batches with the same optimizer."""
    config = resolve("clevr-scenes", {"data.path": path, "model.variant": variant})
    split = DataSplits(config).test
    split = split.only_examples(range(min(len(split.examples), (STEPS + 1) * config.train.batch_size)))
    vocabulary = Vocabulary()
    parser = load_parser(cache_dir=cache_dir())
    preprocessor = Predictor.build_preprocessor(config, parser, vocabulary, torch.device("cpu"))
    answers = sorted({str(example.answer) for example in split.examples})
    dataset = preprocessor.dataset(split, answers, learn=True)
    trees = preprocessor.trees(split)
    images = [torch.from_numpy(dataset.images[example.picture]) for example in split.examples]
    model = build_classifier(config, Sizes(vocabulary.size, len(answers), dataset.images.shape[-1]))
    optimizers = build_optimizers(model, config.train)
    score_one = partial(recursive_scores, model, vocabulary)

    def rate(scores_of: Callable[[np.ndarray], Tensor]) -> float:
        rates = []
        for examples in dataset.plan(config.train.batch_size):
            targets, started = dataset.batch(examples).answers, time.perf_counter()
            F.cross_entropy(scores_of(examples), targets).backward()
            for optimizer in optimizers:
                optimizer.step()
                optimizer.zero_grad()
            rates.append(len(examples) / (time.perf_counter() - started))
        return float(np.median(rates))

    return (
        rate(lambda examples: model(dataset.batch(examples)).scores),
        rate(lambda examples: torch.stack([score_one(trees[index], images[index]) for index in examples])),
    )


if __name__ == "__main__":
    arguments = arguments_of(__doc__)
    arguments.add_argument("path")
    for variant in ("default", "paper"):
        batched, recursive = compare(arguments.parse_args().path, variant)
        print(
            f"{variant}: batched {batched:,.0f}/s, recursive {recursive:,.0f}/s, {batched / recursive:.1f}x"
        )
