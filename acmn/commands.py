"""What each command does. Each imports what it needs, so that `--help` stays quick."""

import argparse
import json
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import acmn
from acmn import config as settings
from acmn.errors import AcmnError
from acmn.export import check_destination, write_predictions
from acmn.files import cache_dir, read_json
from parsers import format_tree, load_parser

if TYPE_CHECKING:
    from acmn.answer import Answer
    from acmn.data.example import Split
    from acmn.data.parts import Parts
    from acmn.predictor import Prediction, Predictor

Arguments = argparse.Namespace
NO_IMAGE = "-"


def train(arguments: Arguments) -> None:
    config = settings.resolve(arguments.preset, _overrides(arguments))
    from acmn.run import RunFolder
    from acmn.scoring import describe
    from acmn.training.train import train

    out = arguments.out or Path("runs", config.folder_name(arguments.preset))
    result = train(config, out)
    first = RunFolder(out).members()[0]
    sample = read_json(first.sample)
    print(describe(result))
    print(f"Trained in {result['train_seconds']:.0f} s, and saved in {out}. Try it:")
    print("  " + shlex.join(["acmn", "ask", str(out), str(first.path / sample["image"]), sample["question"]]))


def evaluate(arguments: Arguments) -> None:
    from acmn.evaluation import assess, over_folds
    from acmn.explain.faithfulness import faithfulness
    from acmn.run import RunFolder
    from acmn.scoring import describe

    if arguments.out:
        check_destination(arguments.out)
    runs, results, rows, out = RunFolder(arguments.run).members(), [], [], arguments.out
    for run in runs:
        predictor = acmn.load(run.path, arguments.device)
        parts, split = _chosen_split(arguments, predictor, run.path)
        dataset = predictor.prepare(split)
        results.append(result := assess(predictor, parts, dataset))
        if result["metrics"] and predictor.config.head.task == "answer" and not arguments.no_faithfulness:
            result["faithfulness"] = faithfulness(predictor, dataset, parts.groundings(split))
        # Without answers there is nothing to score, and the predictions are the whole result.
        if not (out or result["metrics"]):
            out = arguments.run / f"answers-{split.name}{parts.format.submission}"
        if out:
            rows += _rows(split, predictor.predict(dataset))
        if split.name == "all":
            break  # Data that no fold was cut from gets the first fold's model, as in `predict`.
    if out:
        _export(out, rows)
    result = over_folds(results) if len(results) > 1 else results[0]
    print(json.dumps(result) if arguments.json else describe(result))


def score(arguments: Arguments) -> None:
    from acmn.data.parts import Parts
    from acmn.scoring import answers_in, describe, score

    parts = Parts(settings.resolve("table", _overrides(arguments) | {"image.input": "none"}))
    result = score(*answers_in(arguments.predictions, parts.labelled_splits()))
    print(json.dumps(result) if arguments.json else describe(result))


def diagnose(arguments: Arguments) -> None:
    from acmn.diagnosis import diagnose
    from acmn.scoring import describe

    predictor, out = acmn.load(arguments.run, arguments.device), arguments.out or arguments.run / "diagnosis"
    result = diagnose(predictor, predictor.config.changed(_overrides(arguments)), out)
    print(
        json.dumps(result)
        if arguments.json
        else f"{describe(result)}\nThe answers are drawn in {out / 'answers.png'}"
    )


def describe(arguments: Arguments) -> None:
    from acmn.tasks.referring import Speaker

    speaker = acmn.load(arguments.run, arguments.device)
    if not isinstance(speaker, Speaker):
        raise AcmnError(f"{arguments.run} has no speaker; train one with `acmn train speak --init LISTENER`")
    text = speaker.describe(arguments.image, arguments.region, not arguments.no_rerank)
    print(json.dumps({"expression": text}) if arguments.json else text)


def teach(arguments: Arguments) -> None:
    from acmn.teaching import teach

    new = teach(arguments.run, arguments.lessons, arguments.out, _overrides(arguments))
    print(f"Saved in {arguments.out}. New answers: {', '.join(new) or 'none'}")


def sweep(arguments: Arguments) -> None:
    from acmn.sweeps.runner import Runner

    runner = Runner(arguments.file, arguments.out, _overrides(arguments), arguments.count)
    failures = runner.run(arguments.jobs)
    if len(failures) == len(runner.trials):
        raise AcmnError(f"every trial failed; the first: {failures[0]}")
    if failures:
        print(f"{len(failures)} trials failed; see {arguments.out / 'logs'}", file=sys.stderr)
    print(f"For the table: {shlex.join(['acmn', 'report', str(arguments.out)])}")


def report(arguments: Arguments) -> None:
    from acmn.sweeps import tables
    from acmn.sweeps.report import read_report

    report = read_report(arguments.folder, arguments.metrics, arguments.reference)
    print(tables.render(report, arguments.format), end="")
    if report.unfinished:
        print(f"{report.unfinished} trials have failed or not finished, and are left out", file=sys.stderr)
    out = arguments.out or arguments.folder / "report"
    tables.write_all(report, out)
    from acmn.training.tracking import log_table

    log_table(out, report.config.changed(_overrides(arguments)), tables.records(report))
    print(f"Wrote it as Markdown, LaTeX, CSV and a plot in {out}", file=sys.stderr)


def ask(arguments: Arguments) -> None:
    answer = _ask(arguments)
    if arguments.json:
        print(json.dumps(answer.to_json()))
        return
    region = f" {json.dumps(answer.region)}" if answer.region else ""
    print(f"{answer.answer} ({answer.confidence:.1%}){region}\n\n{format_tree(answer.layout, 'tree')}")
    for node in answer.node_probabilities:
        print("{:>10} {:4.0%}  {}".format(*answer.verdict(node), answer.layout.label(node)))
    if answer.unknown_words:
        print(f"\nThe model has never seen: {', '.join(answer.unknown_words)}")


def explain(arguments: Arguments) -> None:
    from acmn.explain import check_suffix, save

    check_suffix(arguments.out, several=False)
    filters = arguments.split or arguments.id or arguments.type or arguments.wrong or _overrides(arguments)
    if arguments.image is None and not (arguments.pin or arguments.silence or arguments.tree):
        answers = _gallery(arguments)
    elif arguments.text is not None and not filters:
        if arguments.out.exists() and arguments.out.resolve() == arguments.image.resolve():
            raise AcmnError(f"--out would overwrite the image {arguments.image}")
        answers = [_ask(arguments)]
    else:
        raise AcmnError(
            "give an image and a text, with any interventions, or else choose examples from a split"
        )
    save(answers, arguments.out, arguments.masks)
    drawn = (
        f"{answers[0].answer} ({answers[0].confidence:.1%})"
        if len(answers) == 1
        else f"{len(answers)} questions"
    )
    print(f"{drawn}, drawn in {arguments.out}")


def predict(arguments: Arguments) -> None:
    from acmn.data.table import read_table

    check_destination(arguments.out)
    predictor = acmn.load(arguments.run, arguments.device)
    table = read_table(arguments.table, predictor.config)
    if arguments.out.exists() and arguments.out.samefile(arguments.table):
        raise AcmnError(f"--out would overwrite the table {arguments.table}")
    _export(arguments.out, _rows(table, predictor.predict(predictor.prepare(table))))


def parse(arguments: Arguments) -> None:
    from acmn.data.texts import parse_trees, read_lines

    lines = read_lines(arguments.file) if arguments.file else [arguments.text]

    def locate(index: int) -> str:
        return f"{arguments.file}, line {index + 1}" if arguments.file else ""

    parser = load_parser(arguments.parser, cache_dir())
    for tree in parse_trees(lines, parser, "unpruned" if arguments.unpruned else "parse", locate):
        print(format_tree(tree, arguments.format))


def _ask(arguments: Arguments) -> "Answer":
    predictor = acmn.load(arguments.run, arguments.device)
    interventions = {"pin": dict(arguments.pin), "silence": arguments.silence, "tree": arguments.tree}
    image = None if str(arguments.image) == NO_IMAGE else arguments.image
    return predictor.ask(image, arguments.text, **interventions)


def _gallery(arguments: Arguments) -> "list[Answer]":
    from acmn.explain.gallery import choose

    predictor = acmn.load(arguments.run, arguments.device)
    _, split = _chosen_split(arguments, predictor, arguments.run)
    return predictor.explain(
        choose(predictor, split, arguments.id, arguments.type, arguments.wrong, arguments.limit)
    )


def _chosen_split(arguments: Arguments, predictor: "Predictor", run: Path) -> "tuple[Parts, Split]":
    from acmn.data.parts import Parts
    from acmn.run import RunFolder

    overrides = _overrides(arguments)
    # A table can stand in for any data set.
    is_table = Path(overrides.get("data.path", "")).is_file() and predictor.config.head.task in (
        "answer",
        "sentiment",
    )
    parts = Parts(predictor.config.changed(overrides | ({"data.format": "table"} if is_table else {})))
    return parts, parts.named(arguments.split, RunFolder(run).members()[0].read_manifest().data)


def _overrides(arguments: Arguments) -> dict[str, Any]:
    return {option: value for option, value in vars(arguments).items() if option in settings.OPTIONS}


def _rows(split: "Split", predictions: Sequence["Prediction"]) -> list[dict[str, Any]]:
    has_ids = any(example.id for example in split.examples)
    rows = []
    for example, prediction in zip(split.examples, predictions, strict=True):
        picture = split.pictures[example.picture]
        image = {"image": str(picture or "")} if isinstance(picture, Path | None) else {}
        rows.append(
            ({"id": example.id} if has_ids else {})
            | image
            | {"question": example.text}
            | prediction._asdict()
        )
    return rows


def _export(path: Path, rows: list[dict[str, Any]]) -> None:
    write_predictions(path, rows)
    print(f"Wrote {len(rows):,} predictions to {path}", file=sys.stderr)
