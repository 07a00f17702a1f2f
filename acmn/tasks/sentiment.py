"""Classifying posts."""

from collections import Counter
from collections.abc import Sequence

import torch
from torch.nn import functional as F

from acmn.build import WORDS, Sizes, build_trunk, check_design
from acmn.config import Config
from acmn.data.dataset import Dataset
from acmn.data.example import Split
from acmn.data.parts import Parts
from acmn.errors import AcmnError
from acmn.heads import Model
from acmn.heads.sentiment import Fusion, LinearHead, TreeSentiment
from acmn.predictor import Predictor
from acmn.scoring import Result, confusion, f1_scores, score

PROBE_PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0)


class Sentiment(Predictor):
    needs_image = False

    @staticmethod
    def check(config: Config) -> None:
        check_design(config)
        if config.head.readout == "se-mlnn" and not any(model for _, model in config.streams):
            raise AcmnError("head.readout se-mlnn needs at least one of the streams options")

    @staticmethod
    def build_model(config: Config, sizes: Sizes) -> Model:
        widths = [width for name, width in sizes.frozen.items() if name != WORDS]
        fusion = Fusion(widths, config.model.dropout)
        streams = Model(fusion, LinearHead(fusion.summary_width, sizes.answers)) if widths else None
        if streams and config.head.readout == "se-mlnn":
            return streams
        return TreeSentiment(build_trunk(config, sizes), sizes.answers, streams, len(widths))

    def score(self, split: Split, answers: Sequence[str]) -> Result:
        result, matrix = score(split, answers), confusion(split, answers)
        return result | {
            "unit": "posts",
            "metrics": result["metrics"] | f1_scores(matrix),
            "confusion": matrix,
        }

    def beside(self, parts: Parts, dataset: Dataset) -> dict[str, float]:
        ((majority, _),) = Counter(str(example.answer) for example in parts.train.examples).most_common(1)
        metrics = {
            "baseline/majority": score(dataset.split, [majority] * len(dataset))["metrics"]["accuracy"]
        }
        train, selection = self.prepare(parts.train), self.prepare(parts.selection)
        for name in dataset.streams:
            probed = self.score(dataset.split, self._probe(name, train, selection, dataset))["metrics"]
            metrics |= {f"stream/{name}/{key}": probed[key] for key in ("accuracy", "f1/weighted")}
        return metrics

    def _probe(self, stream: str, train: Dataset, selection: Dataset, test: Dataset) -> list[str]:
        """What ridge regression makes of one stream alone. The selection split chooses its penalty."""
        known, choosing, unseen = (
            torch.from_numpy(d.streams[stream]).double() for d in (train, selection, test)
        )
        labels = F.one_hot(torch.from_numpy(train.target_ids[:, 0]), len(self.answers)).double()
        mean, base = known.mean(0), labels.mean(0)
        variances, axes = torch.linalg.eigh((known - mean).T @ (known - mean))
        along = axes.T @ ((known - mean).T @ labels)

        def guess(features: torch.Tensor, penalty: float) -> list[str]:
            weights = axes @ (along / (variances[:, None] + penalty * variances.mean() + 1e-9))
            return [self.answers[id] for id in ((features - mean) @ weights + base).argmax(1).tolist()]

        best = max(
            PROBE_PENALTIES, key=lambda p: score(selection.split, guess(choosing, p))["metrics"]["accuracy"]
        )
        return guess(unseen, best)
