"""Classifying posts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from acmn.build import Sizes, build_trunk
from acmn.config import Config
from acmn.data.dataset import Dataset
from acmn.data.example import Split
from acmn.data.inputs.base import SideLimits
from acmn.data.inputs.frozen import WORDS, Stream
from acmn.data.inputs.patches import PatchInput
from acmn.data.kinds import POSTS
from acmn.data.preprocess import Preprocessor
from acmn.data.splits import DataSplits
from acmn.data.vocabulary import Vocabulary
from acmn.errors import AcmnError
from acmn.head import Model
from acmn.heads.sentiment import streams
from acmn.heads.sentiment.additive import AdditiveSentiment
from acmn.heads.sentiment.head import Fusion, LinearHead, TreeSentiment
from acmn.heads.sentiment.probe import probe
from acmn.metrics import Result, confusion, f1_scores, score
from acmn.predictor import Predictor
from parsers import Parser

PROBE_METRICS = ("accuracy", "f1/weighted")


class Sentiment(Predictor):
    """A post may lack its text or its image."""

    reads = POSTS
    checks_faithfulness = False

    @staticmethod
    def check(config: Config) -> None:
        Predictor.check(config)
        if config.head.readout == "se-mlnn" and not streams.chosen_streams(config):
            raise AcmnError("head.readout se-mlnn needs at least one of the streams options")

    @staticmethod
    def build_streams(config: Config, device: torch.device) -> dict[str, Stream]:
        return streams.build_streams(config, device)

    @classmethod
    def build_preprocessor(
        cls, config: Config, parser: Parser, vocabulary: Vocabulary, device: torch.device
    ) -> Preprocessor:
        plain = super().build_preprocessor(config, parser, vocabulary, device)
        return replace(plain, frozen=plain.frozen._replace(by_word=streams.read_by_word(config)))

    @staticmethod
    def studies_with_parent(config: Config) -> bool:
        return config.head.readout == "additive"

    @staticmethod
    def usual_epochs(config: Config) -> int:
        """Beside a fitted regression, the tree has little left to learn."""
        return 2 if config.head.readout == "additive" and config.text.encoder else 8

    @staticmethod
    def stream_side_limits(config: Config) -> SideLimits | None:
        return PatchInput.side_limits if streams.chosen_streams(config) else None

    @staticmethod
    def build_model(config: Config, sizes: Sizes) -> Model:
        if config.head.readout == "additive" and sizes.frozen:
            by_word = streams.read_by_word(config)
            wholes = {
                name: None if name in by_word else own for name, own in sizes.frozen.items() if name != WORDS
            }
            return AdditiveSentiment(
                build_trunk(config, sizes), sizes.answers, sizes.frozen.get(WORDS, 0), wholes
            )
        widths = [width for name, width in sizes.frozen.items() if name != WORDS]
        fusion = Fusion(widths, config.model.dropout)
        fused = Model(fusion, LinearHead(fusion.summary_width, sizes.answers)) if widths else None
        if config.head.readout == "se-mlnn" and fused:
            return fused
        return TreeSentiment(build_trunk(config, sizes), sizes.answers, fused, len(widths))

    @staticmethod
    def tables(result: Result) -> dict[str, list[dict[str, Any]]]:
        """The confusion matrix, and each stream's probe."""
        metrics = result["metrics"]
        names = dict.fromkeys(key.split("/")[1] for key in metrics if key.startswith("stream/"))
        tables = {
            "confusion": [
                {"true": truth} | {f"predicted {label}": count for label, count in row.items()}
                for truth, row in result["confusion"].items()
            ],
            "streams": [
                {"stream": name} | {key: metrics[f"stream/{name}/{key}"] for key in PROBE_METRICS}
                for name in names
            ],
        }
        return {name: rows for name, rows in tables.items() if rows}

    def score(self, split: Split, answers: Sequence[str]) -> Result:
        """With F1 and the confusion matrix."""
        result = score(split, answers)
        matrix = confusion(split, answers)
        return result | {
            "unit": "posts",
            "metrics": result["metrics"] | f1_scores(matrix),
            "confusion": matrix,
        }

    def extra_metrics(self, splits: DataSplits, test: Dataset) -> dict[str, float]:
        """The majority class, and a probe on each stream."""
        if not splits.has_training_data:
            return {}
        ((majority, _),) = Counter(str(example.answer) for example in splits.train.examples).most_common(1)
        metrics = {"baseline/majority": score(test.split, [majority] * len(test))["metrics"]["accuracy"]}
        train = self.prepare(splits.train)
        validation = self.prepare(splits.validation)
        for name in test.streams:
            probed = self.score(test.split, probe(name, train, validation, test))["metrics"]
            metrics |= {f"stream/{name}/{key}": probed[key] for key in PROBE_METRICS}
        return metrics
