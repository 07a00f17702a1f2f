"""Every remedy against language priors under one protocol, as a table.

python -m experiments.priors experiments/sweeps/bases/shifted-looks.yaml --out FOLDER
python -m experiments.priors vqa-cp --out FOLDER --data.path=VQA --head.importance=maps.jsonl

Each remedy gets the same search: a third of its own strength, that strength, and three times it, at the first
seed. The search never sees the test. Run it again to resume.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from tabulate import tabulate

import acmn
from acmn.data.answers import answer_key
from acmn.data.example import Split
from acmn.data.splits import DataSplits
from acmn.heads.priors import REMEDIES, Remedy
from acmn.run import RunFolder
from acmn.training.diagnosis import diagnose
from experiments.measuring import arguments_of, paired_gain, percent, settings_from

FACTORS = (1 / 3, 3.0)
PLAIN: dict[str, dict[str, object]] = {"none": {}, "none-sigmoid": {"head.loss": "sigmoid"}}
VARIANTS: dict[str, dict[str, object]] = {
    "css-over-lmh": {"head.remedy": "css", "head.css_over": "learned-mixin-h"}
}
# A model with no prior scores alike on both sides. One this much better out of domain has inverted it.
INVERTED_BY = 0.05

Metrics = Mapping[str, float]


class Row(NamedTuple):
    """One method, at its chosen strength."""

    name: str
    strength: float | None
    by_seed: list[Metrics]

    def values(self, key: str) -> list[float]:
        return [metrics[key] for metrics in self.by_seed]


class Comparison(NamedTuple):
    """`source` is a preset or a config file, under changing priors."""

    source: str
    settings: Mapping[str, object]
    out: Path
    seeds: Sequence[int]

    def folder(self, name: str, strength: float | None, seed: int) -> Path:
        return self.out / "-".join([name, *([f"{strength:.3g}"] if strength else []), f"seed{seed}"])

    def train(self, name: str, strength: float | None, seed: int) -> Metrics:
        """With a strength of None, the remedy has its own."""
        remedy = VARIANTS.get(name, {"head.remedy": name})
        method = PLAIN.get(name, remedy | {"head.strength": strength})
        settings = {**self.settings, **method, "train.seed": seed, "wandb.mode": "disabled"}
        if not getattr(REMEDIES.get(name), "reads_maps", False):
            settings.pop("head.importance", None)
        return acmn.train(self.source, settings, out=self.folder(name, strength, seed))["metrics"]

    def own_strength(self, name: str) -> float | None:
        """None for a method with nothing to tune."""
        self.train(name, None, self.seeds[0])
        model = acmn.load(self.folder(name, None, self.seeds[0])).model
        return model.strength or None if isinstance(model, Remedy) else None

    def tuning_score(self, name: str, strength: float | None) -> float:
        """The mean of the held-out accuracy under the training's priors and under even ones."""
        self.train(name, strength, self.seeds[0])
        predictor = acmn.load(self.folder(name, strength, self.seeds[0]))
        held_out = DataSplits(predictor.config).validation
        predictions = predictor.predict(predictor.prepare(held_out))
        credits = [
            example.credit(prediction.answer)
            for example, prediction in zip(held_out.examples, predictions, strict=True)
        ]
        return (fmean(credits) + under_even_priors(held_out, credits)) / 2

    def row(self, name: str) -> Row:
        own = self.own_strength(name)
        chosen = None
        if own:
            strengths = [None, *(own * factor for factor in FACTORS)]
            chosen = max(strengths, key=lambda strength: self.tuning_score(name, strength))
        return Row(name, chosen or own, [self.train(name, chosen, seed) for seed in self.seeds])

    def table(self, remedies: Sequence[str]) -> str:
        """In Markdown. Each figure is a mean and a standard deviation over the seeds."""
        rows = [self.row(name) for name in (*PLAIN, *remedies)]
        plain_run = self.folder("none", None, self.seeds[0])
        plain = acmn.load(plain_run)
        controls = diagnose(RunFolder(plain_run), plain, {}, plain_run / "diagnosis")["metrics"]
        types = sorted({own.types[0] for own in DataSplits(plain.config).test.examples if own.types})
        lines = [
            ["The question alone", "", percent([controls["baseline/question_only"]])],
            ["The prior", "", percent([controls["baseline/prior"]])],
            ["The inverted prior", "", percent([controls["baseline/inverted_prior"]])],
            *(line_of(row, rows[0], types) for row in rows),
        ]
        headers = ["Method", "Strength", "Out of domain", "Gain, 95% interval", "In domain", *types]
        lines = [line + [""] * (len(headers) - len(line)) for line in lines]
        return tabulate(lines, headers, "github", disable_numparse=True)


def under_even_priors(split: Split, credits: Sequence[float]) -> float:
    """The accuracy if every answer of a question's type were as common: a second shift, with no new data."""
    by_answer = defaultdict(list)
    for example, credit in zip(split.examples, credits, strict=True):
        by_answer[example.group, answer_key(str(example.answer))].append(credit)
    by_type = defaultdict(list)
    for (type, _), own in by_answer.items():
        by_type[type].append(fmean(own))
    return fmean(fmean(by_type[example.group]) for example in split.examples)


def line_of(row: Row, plain: Row, types: Sequence[str]) -> list[str]:
    shifted = row.values("accuracy")
    in_domain = row.values("in_domain/accuracy")
    inverts = fmean(shifted) > fmean(in_domain) + INVERTED_BY
    return [
        f"`{row.name}`" + " (inverts the prior)" * inverts,
        f"{row.strength:.3g}" if row.strength else "",
        percent(shifted),
        "" if row is plain else paired_gain(shifted, plain.values("accuracy")),
        percent(in_domain),
        *(f"{100 * fmean(row.values(f'accuracy/{type}')):.1f}" for type in types),
    ]


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("source", help="a preset or a config file")
    parser.add_argument("--out", type=Path, required=True)
    remedies = sorted([*REMEDIES, *VARIANTS])
    parser.add_argument("--remedies", nargs="*", choices=remedies, default=remedies)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2, 3, 4])
    arguments, options = parser.parse_known_args()
    comparison = Comparison(arguments.source, settings_from(options), arguments.out, arguments.seeds)
    print(comparison.table(arguments.remedies))


if __name__ == "__main__":
    main()
