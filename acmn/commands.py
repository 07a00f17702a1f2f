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
from acmn.files import cache_dir, digest, read_json
from parsers import format_tree, load_parser

if TYPE_CHECKING:
    from acmn.answer import Answer
    from acmn.data.example import Split
    from acmn.predictor import Prediction

Arguments = argparse.Namespace


def train(arguments: Arguments) -> None:
    config = settings.resolve(arguments.preset, _overrides(arguments))
    from acmn.training.metrics import describe
    from acmn.training.train import train

    name = f"{Path(arguments.preset).stem}-{digest([config.defining(), config.data.path])[:6]}"
    out = arguments.out or Path("runs", name)
    result = train(config, out)
    sample = read_json(out / "sample-question.json")
    print(describe(result))
    print(f"Trained in {result['train_seconds']:.0f} s, and saved in {out}. Try it:")
    print("  " + shlex.join(["acmn", "ask", str(out), str(out / sample["image"]), sample["question"]]))


def evaluate(arguments: Arguments) -> None:
    from acmn.data.formats import read_groundings, read_split
    from acmn.explain.faithfulness import faithfulness
    from acmn.training.metrics import describe, score

    if arguments.out:
        check_destination(arguments.out)
    predictor = acmn.load(arguments.run, arguments.device)
    config = settings.from_flat(predictor.config.flat() | _overrides(arguments))
    split = read_split(config, arguments.split)
    dataset = predictor.prepare(split)
    predictions = predictor.predict(dataset)
    result = score(split, predictions)
    if result["metrics"] and not arguments.no_faithfulness:
        result["faithfulness"] = faithfulness(predictor, dataset, read_groundings(config, split))
    # Without answers there is nothing to score, and the predictions are the whole result.
    out = arguments.out or (None if result["metrics"] else arguments.run / f"answers-{split.name}.txt")
    if out:
        _export(out, split, predictions)
    print(json.dumps(result) if arguments.json else describe(result))


def ask(arguments: Arguments) -> None:
    answer = _ask(arguments)
    if arguments.json:
        print(json.dumps(answer.to_json()))
        return
    print(f"{answer.answer} ({answer.confidence:.1%})\n\n{format_tree(answer.layout, 'tree')}")
    if answer.unknown_words:
        print(f"\nThe model has never seen: {', '.join(answer.unknown_words)}")


def explain(arguments: Arguments) -> None:
    from acmn.explain import check_suffix, save

    check_suffix(arguments.out, several=False)
    filters = arguments.split or arguments.id or arguments.type or arguments.wrong or _overrides(arguments)
    if arguments.image is None and not (arguments.pin or arguments.silence or arguments.tree):
        answers = _gallery(arguments)
    elif arguments.text is not None and not filters:
        if arguments.out.exists() and arguments.out.samefile(arguments.image):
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
    table = read_table(arguments.table)
    if arguments.out.exists() and arguments.out.samefile(arguments.table):
        raise AcmnError(f"--out would overwrite the table {arguments.table}")
    predictor = acmn.load(arguments.run, arguments.device)
    _export(arguments.out, table, predictor.predict(predictor.prepare(table)))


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
    return predictor.ask(arguments.image, arguments.text, **interventions)


def _gallery(arguments: Arguments) -> "list[Answer]":
    from acmn.data.formats import read_split
    from acmn.explain.gallery import choose

    predictor = acmn.load(arguments.run, arguments.device)
    split = read_split(settings.from_flat(predictor.config.flat() | _overrides(arguments)), arguments.split)
    return predictor.explain(
        choose(predictor, split, arguments.id, arguments.type, arguments.wrong, arguments.limit)
    )


def _overrides(arguments: Arguments) -> dict[str, Any]:
    return {option: value for option, value in vars(arguments).items() if option in settings.OPTIONS}


def _export(path: Path, split: "Split", predictions: Sequence["Prediction"]) -> None:
    has_ids = any(example.id for example in split.examples)
    rows = []
    for example, prediction in zip(split.examples, predictions, strict=True):
        picture = split.pictures[example.picture]
        image = {"image": str(picture)} if isinstance(picture, Path) else {}
        rows.append(
            ({"id": example.id} if has_ids else {})
            | image
            | {"question": example.text}
            | prediction._asdict()
        )
    write_predictions(path, rows)
    print(f"Wrote {len(rows):,} predictions to {path}", file=sys.stderr)
