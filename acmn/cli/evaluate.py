"""The commands that give scores or predictions: eval, predict, score and diagnose."""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from acmn.cli.arguments import Arguments, Commands, add_out, overrides_in
from acmn.config import Config, resolve
from acmn.errors import AcmnError
from acmn.evaluation.export import check_suffix, write_predictions
from acmn.plugins import LOADED_FILES
from acmn.schema import add_flags, all_traits
from acmn.utils.built_in import is_built_in
from acmn.utils.outputs import OutputFile

if TYPE_CHECKING:
    from acmn.data.example import Split
    from acmn.predictor import Prediction, Predictor
    from acmn.run import RunFolder

DATA_OPTIONS = ("data.path", "data.images", "data.skip_unreadable", "data.given_boxes")


def add_commands(commands: Commands) -> None:
    """With their arguments."""
    command = commands.add("eval", evaluate, opens_run=True)
    add_flags(command, (*DATA_OPTIONS, "image.regions"))
    command.add_argument(
        "--split", help="the data's own, or held-out, unseen or all; by default the one reported"
    )
    add_out(command, "also write the predictions: .jsonl, .csv, VQA's .json, or .txt for answers only")
    command.add_argument(
        "--boxes", type=Path, help="COCO's instances file, to check the attention on photographs against"
    )
    command.add_argument("--no-faithfulness", action="store_true", help="skip the checks of the attention")
    command.add_argument("--json", action="store_true")

    command = commands.add("predict", predict, opens_run=True)
    command.add_argument(
        "table", type=Path, help="CSV, TSV, JSON, JSON Lines or xlsx, with image and question columns"
    )
    add_flags(command, ("data.images", "image.regions"))
    add_out(command, "a .jsonl or .csv file", required=True)

    command = commands.add("score", score)
    command.add_argument("predictions", type=Path)
    add_flags(command, ("data.path",))
    command.add_argument("--json", action="store_true")

    command = commands.add("diagnose", diagnose, opens_run=True)
    add_flags(command, DATA_OPTIONS)
    add_out(command, "a folder; by default RUN/diagnosis")
    command.add_argument("--json", action="store_true")


def evaluate(arguments: Arguments) -> None:
    """Score a run on a split."""
    from acmn.data.remembered import ALL, UNSEEN
    from acmn.evaluation.choice import chosen_split
    from acmn.evaluation.faithfulness import check_attention
    from acmn.evaluation.results import assess, over_folds
    from acmn.run import RunFolder

    whole = RunFolder(arguments.run)
    if arguments.out:
        check_suffix(arguments.out)
    output = None
    results = []
    rows = []
    for run in whole.members():
        predictor = open_predictor(arguments, run.path)
        splits, split = chosen_split(run, predictor.config, overrides_in(arguments, "data."), arguments.split)
        if arguments.out:
            output = guarded(arguments, inputs_of(whole, splits.config, *splits.already_read()))
        elif all(example.answer is None for example in split.examples):
            # There is nothing to score, and the predictions are the whole result.
            path = _folder_for_results(whole.path) / f"answers-{split.name}{splits.format.submission}"
            output = OutputFile(path, arguments.overwrite, in_own_folder=True)
        dataset = predictor.prepare(split)
        result = assess(predictor, splits, dataset, splits.remembered, splits.is_test(split))
        is_checked = result["metrics"] and not arguments.no_faithfulness
        if is_checked and (checks := check_attention(predictor, splits, dataset, arguments.boxes)):
            result["faithfulness"] = checks
        results.append(result)
        if output:
            rows += _rows(split, predictor.predict(dataset))
        if split.name in (ALL, UNSEEN):
            break  # Data that no fold was cut from gets the first fold's model, as in `predict`.
    if output:
        _export(output, rows)
    _print(over_folds(results) if len(results) > 1 else results[0], arguments)


def predict(arguments: Arguments) -> None:
    """Answer every row of a table."""
    from acmn.data.formats.table import read_table
    from acmn.run import RunFolder

    check_suffix(arguments.out)
    predictor = open_predictor(arguments, arguments.run)
    images = Config(overrides_in(arguments, "data.")).data.image_folder()
    table = read_table(arguments.table, predictor.config, images)
    output = guarded(
        arguments, [arguments.table, *inputs_of(RunFolder(arguments.run), predictor.config, table)]
    )
    for what, count in table.left_out.items():
        print(f"Left out {count:,} {what}", file=sys.stderr)
    _export(output, _rows(table, predictor.predict(predictor.prepare(table))))


def score(arguments: Arguments) -> None:
    """Score predictions in VQA's submission format."""
    from acmn.data.formats import format_of
    from acmn.evaluation.submission import score_submission

    config = resolve("table", overrides_in(arguments) | {"image.input": "none"})
    format = format_of(config)
    splits = [format.read(config, name) for name in sorted(format.labelled(config))]
    _print(score_submission(arguments.predictions, splits), arguments)


def diagnose(arguments: Arguments) -> None:
    """Show how much of a score comes from the question alone."""
    from acmn.run import RunFolder
    from acmn.training import diagnosis

    predictor = open_predictor(arguments, arguments.run)
    out = arguments.out or _folder_for_results(arguments.run) / "diagnosis"
    run = RunFolder(arguments.run).members()[0]
    _print(diagnosis.diagnose(run, predictor, overrides_in(arguments), out, arguments.overwrite), arguments)
    if not arguments.json:
        print(f"The answers are drawn in {out / 'answers.png'}")


def open_predictor(arguments: Arguments, run: Path) -> "Predictor":
    """On the command's device, with any other files for its image input."""
    from acmn.tasks import open_run
    from acmn.usage import Usage, recording

    given = overrides_in(arguments, "image.")
    usage = Usage()
    with recording(usage):
        predictor = open_run(run, arguments.device, given)
    if idle := given.keys() - usage.options:
        raise AcmnError(f"{min(idle)} cannot act: this run's image.input is {predictor.config.image.input}")
    return predictor


def inputs_of(run: "RunFolder", config: Config, *splits: "Split") -> Iterator[Path]:
    """Every file and folder that a command on this run and these splits reads."""
    from acmn.data.pictures import files_of

    yield from run.files()
    yield from LOADED_FILES
    settings = config.flat()
    for name, traits in all_traits().items():
        if traits.is_path and settings[name] and Path(settings[name]).is_file():
            yield Path(settings[name])
    if config.data.path and Path(config.data.path).is_dir():
        yield Path(config.data.path)
    for split in splits:
        yield Path(split.source)
        yield from (Path(own) for own in {example.source for example in split.examples} if own)
        yield from (file for picture in split.pictures for file in files_of(picture))


def guarded(arguments: Arguments, inputs: Iterator[Path] | Sequence[Path]) -> OutputFile:
    """--out, which is none of the inputs, and a file of the user's only with --overwrite."""
    OutputFile(arguments.out, overwrite=True).spare(inputs)
    return OutputFile(arguments.out, arguments.overwrite)


def _folder_for_results(run: Path) -> Path:
    """The run's own, unless that is in the package."""
    return Path() if is_built_in(run) else run


def _print(result: dict[str, Any], arguments: Arguments) -> None:
    from acmn.evaluation.summary import caveats, summarise

    if arguments.json:
        for line in caveats(result):
            print(line, file=sys.stderr)
    print(json.dumps(result) if arguments.json else summarise(result))


def _rows(split: "Split", predictions: Sequence["Prediction"]) -> list[dict[str, Any]]:
    has_ids = any(example.id for example in split.examples)
    rows = []
    for example, prediction in zip(split.examples, predictions, strict=True):
        picture = split.pictures[example.picture]
        row: dict[str, Any] = {"id": example.id} if has_ids else {}
        if isinstance(picture, Path | None):
            row["image"] = str(picture or "")
        row |= {"question": example.text, "answer": prediction.answer, "confidence": prediction.confidence}
        rows.append(row | ({"box": prediction.box} if prediction.box else {}))
    return rows


def _export(output: OutputFile, rows: list[dict[str, Any]]) -> None:
    write_predictions(output, rows)
    print(f"Wrote {len(rows):,} predictions to {output.path}", file=sys.stderr)
