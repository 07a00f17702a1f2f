"""Train a speaker in each way, and judge its expressions by two means that it was not trained against.

python -m experiments.speakers CLEVR_FOLDER --out DIR [--section.key=value ...]

One judge is a listener with another seed and another layout than the speaker's own. The other reads the
expression against the scene. Running it again does only what is missing.
"""

from pathlib import Path
from statistics import fmean
from typing import Any

from tabulate import tabulate

import acmn
from acmn.config import resolve
from acmn.data.example import Split
from acmn.data.formats.clevr.expressions import Scene
from acmn.data.splits import DataSplits
from acmn.heads.referring.speaker_task import Speaking, distinct_regions
from acmn.predictor import Predictor
from acmn.registry import SPEAKERS
from acmn.training.train import train
from acmn.utils.files import read_json, write_json
from experiments.measuring import arguments_of, percent, settings_from

GUIDE_SEED = 100
COLUMNS = ("listener", "scene", "reranked, listener", "reranked, scene")


def judge(speaker: Speaking, listener: Predictor, subjects: Split) -> dict[str, float]:
    figures, scenes = {}, [Scene(picture) for picture in subjects.pictures]
    for prefix, rerank in (("", False), ("reranked, ", True)):
        described = speaker.describe_all(speaker.prepare(subjects), rerank)
        said = [e._replace(text=text) for e, (text, _) in zip(subjects.examples, described, strict=True)]
        heard = listener.evaluate(listener.prepare(Split("said", "", said, subjects.pictures)))
        figures[f"{prefix}listener"] = heard["metrics"]["accuracy"]
        figures[f"{prefix}scene"] = fmean(str(scenes[e.picture].picks_out(e.text)) == e.answer for e in said)
    return figures


def compare(out: Path, settings: dict[str, Any], seeds: list[int]) -> str:
    train(resolve("refer", settings), out / "judge")
    train(resolve("refer", settings | {"text.layout": "sequence", "train.seed": GUIDE_SEED}), out / "guide")
    listener, rows = acmn.load(out / "judge"), []
    subjects = distinct_regions(DataSplits(listener.config).test)
    for way in SPEAKERS:
        runs = [out / f"{way}-{seed}" for seed in seeds]
        for seed, run in zip(seeds, runs, strict=True):
            if not (run / "judged.json").exists():
                own = {"train.init": str(out / "guide"), "head.speaker": way, "train.seed": seed}
                seconds = train(resolve("speak", settings | own), run)["train_seconds"]
                speaker = acmn.load(run)
                assert isinstance(speaker, Speaking)
                write_json(run / "judged.json", judge(speaker, listener, subjects) | {"seconds": seconds})
        judged = [read_json(run / "judged.json") for run in runs]
        figures = [percent(own[column] for own in judged) for column in COLUMNS]
        rows.append([way, *figures, round(fmean(own["seconds"] for own in judged))])
    return tabulate(rows, ["speaker", *COLUMNS, "seconds"], "github", disable_numparse=True)


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("path", help="a folder in CLEVR's layout, with scenes")
    parser.add_argument("--out", type=Path, default=Path("runs/speakers"))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    arguments, options = parser.parse_known_args()
    print(compare(arguments.out, {"data.path": arguments.path} | settings_from(options), arguments.seeds))


if __name__ == "__main__":
    main()
