"""The commands about one question: ask, explain, serve, describe and parse."""

import argparse
import json
import socket
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from acmn.cli.arguments import Arguments, Commands, Parser, add_out, overrides_in
from acmn.cli.evaluate import DATA_OPTIONS, guarded, inputs_of, open_predictor
from acmn.errors import AcmnError
from acmn.schema import add_flags, all_options
from acmn.utils.files import cache_dir
from parsers import format_tree, load_parser

if TYPE_CHECKING:
    from acmn.answer import Answer
    from acmn.predictor import Predictor

NO_IMAGE = "-"


def add_commands(commands: Commands) -> None:
    """With their arguments."""
    command = commands.add("ask", ask, opens_run=True)
    _add_question(command, is_optional=False)
    command.add_argument("--json", action="store_true", help="with the tree and each node's attention")

    command = commands.add("explain", explain, opens_run=True)
    _add_question(command, is_optional=True)
    add_out(command, "a .html, .svg, .png or .pdf file", required=True)
    command.add_argument(
        "--masks", action="store_true", help="cross out the cells that each node's mask hides"
    )
    add_flags(command, DATA_OPTIONS)
    command.add_argument("--split", help="by default the one that training reported")
    command.add_argument("--id", nargs="+", action="extend", help="only these examples")
    command.add_argument("--type", help="only this type of question")
    command.add_argument("--wrong", action="store_true", help="only those answered wrongly")
    command.add_argument("--limit", type=int, default=200, help="at most this many (default 200)")

    command = commands.add("serve", serve, opens_run=True)
    command.add_argument(
        "--port", type=int, default=8000, help="on localhost (default 8000); 0 takes a free one"
    )

    command = commands.add("describe", describe, opens_run=True)
    command.add_argument("image", type=Path, help="the JSON of a scene or of boxes, or an image")
    command.add_argument("region", type=_place, help="its number, or x,y,width,height in pixels")
    command.add_argument("--no-rerank", action="store_true", help="take the speaker's likeliest words")
    command.add_argument("--json", action="store_true")

    command = commands.add("parse", parse)
    source = command.add_mutually_exclusive_group(required=True)
    source.add_argument("text", nargs="?")
    source.add_argument("--file", type=Path, help="one text a line")
    command.add_argument("--format", choices=["tree", "json", "conllu"], default="tree")
    command.add_argument("--unpruned", action="store_true")
    command.add_argument("--parser", default="bundled", help=all_options()["text.parser"].description)


def ask(arguments: Arguments) -> None:
    """Answer one question about one image."""
    answer = _ask(open_predictor(arguments, arguments.run), arguments)
    if arguments.json:
        print(json.dumps(answer.to_json()))
        return
    region = f" {json.dumps(answer.region)}" if answer.region else ""
    print(f"{answer.answer} ({answer.confidence:.1%}){region}\n\n{format_tree(answer.layout, 'tree')}")
    for node in answer.node_probabilities:
        label, probability = answer.verdict(node)
        print(f"{label:>10} {probability:4.0%}  {answer.layout.label(node)}")
    if answer.parts:
        print(f"\n{answer.describe_parts()}")
    if answer.intervention:
        print(f"\n{answer.describe_intervention()}")
    if answer.unmatched:
        print(f"\nNothing in the image matches: {', '.join(answer.unmatched)}")
    if answer.unknown_words:
        print(f"\nThe model has never seen: {answer.describe_unknown_words()}")


def explain(arguments: Arguments) -> None:
    """Draw the reasoning for a question, or for a split's."""
    from acmn.data.pictures import files_of
    from acmn.evaluation.choice import chosen_split
    from acmn.evaluation.gallery import choose, with_astray_nodes
    from acmn.explain import check_suffix, save
    from acmn.run import RunFolder

    check_suffix(arguments.out, several=False)
    data_options = overrides_in(arguments, "data.")
    has_filters = arguments.split or arguments.id or arguments.type or arguments.wrong or data_options
    is_gallery = arguments.image is None and not (
        arguments.pin or arguments.silence or arguments.tree or arguments.choices
    )
    if not is_gallery and (arguments.text is None or has_filters):
        raise AcmnError(
            "give an image and a text, with any interventions, or else choose examples from a split"
        )
    run = RunFolder(arguments.run)
    predictor = open_predictor(arguments, run.path)
    if is_gallery:
        splits, split = chosen_split(run.members()[0], predictor.config, data_options, arguments.split)
        output = guarded(arguments, inputs_of(run, splits.config, *splits.already_read()))
        chosen = choose(predictor, split, arguments.id, arguments.type, arguments.wrong, arguments.limit)
        answers = with_astray_nodes(predictor.explain(chosen), splits, chosen)
    else:
        output = guarded(
            arguments, [*inputs_of(run, predictor.config), *files_of(arguments.image), arguments.tree]
        )
        answers = [_ask(predictor, arguments)]
    save(answers, output, arguments.masks)
    drawn = (
        f"{answers[0].answer} ({answers[0].confidence:.1%})"
        if len(answers) == 1
        else f"{len(answers)} questions"
    )
    print(f"{drawn}, drawn in {arguments.out}")


def serve(arguments: Arguments) -> None:
    """Open the page live, on this machine alone."""
    if not find_spec("flask"):
        raise AcmnError('serve needs Flask; install acmn with its extra, as in pip install ".[serve]"')
    from werkzeug.serving import make_server

    from acmn.run import RunFolder
    from acmn.serve import HOST, build_app

    app = build_app(RunFolder(arguments.run).members()[0], open_predictor(arguments, arguments.run))
    try:
        listener = socket.create_server((HOST, arguments.port))
    except (OSError, OverflowError) as fault:
        raise AcmnError(f"cannot listen on port {arguments.port} ({fault}); choose another --port") from None
    server = make_server(HOST, arguments.port, app, threaded=True, fd=listener.fileno())
    print(f"Open http://{HOST}:{listener.getsockname()[1]}/ and press Ctrl-C to stop", flush=True)
    server.serve_forever()


def describe(arguments: Arguments) -> None:
    """Put a region into words, with a speaker's run."""
    predictor = open_predictor(arguments, arguments.run)
    text = predictor.describe(arguments.image, arguments.region, rerank=not arguments.no_rerank)
    print(json.dumps({"expression": text}) if arguments.json else text)


def parse(arguments: Arguments) -> None:
    """Show the tree of a text."""
    from acmn.data.io.text_files import read_lines
    from acmn.data.trees import parse_trees

    lines = read_lines(arguments.file) if arguments.file else [arguments.text]

    def locate(index: int) -> str:
        return f"{arguments.file}, line {index + 1}" if arguments.file else ""

    parser = load_parser(arguments.parser, cache_dir())
    for tree in parse_trees(lines, parser, "unpruned" if arguments.unpruned else "parse", locate):
        print(format_tree(tree, arguments.format))


def _add_question(command: Parser, is_optional: bool) -> None:
    image = "an image, the JSON of a scene or of boxes, or - for a post with no image"
    command.add_argument("image", type=Path, nargs="?" if is_optional else None, help=image)
    command.add_argument("text", nargs="?", default=None if is_optional else "")
    pin = "move a node's attention to x,y (fractions of the image) or to an object's number"
    command.add_argument("--pin", action="append", default=[], type=_pin, metavar="NODE=PLACE", help=pin)
    silence = "cut off a subtree; a node is named by its number or its words"
    command.add_argument("--silence", action="append", default=[], type=_node, metavar="NODE", help=silence)
    command.add_argument("--tree", type=Path, metavar="FILE.conllu", help="a corrected parse to use")
    command.add_argument("--choices", metavar="A,B", help="on photographs, choose among these answers")
    add_flags(command, ("image.regions",))


def _ask(predictor: "Predictor", arguments: Arguments) -> "Answer":
    image = None if str(arguments.image) == NO_IMAGE else arguments.image
    if arguments.choices is not None:
        predictor = predictor.among(arguments.choices.split(","))
    return predictor.ask(
        image, arguments.text, pin=dict(arguments.pin), silence=arguments.silence, tree=arguments.tree
    )


def _node(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _place(text: str) -> int | list[float]:
    try:
        return [float(part) for part in text.split(",")] if "," in text else int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} should be a number, or numbers joined by commas"
        ) from None


def _pin(text: str) -> tuple[int | str, int | list[float]]:
    node, _, place = text.rpartition("=")
    try:
        return _node(node), _place(place)
    except argparse.ArgumentTypeError:
        raise argparse.ArgumentTypeError(f"{text} should look like cube=0.2,0.7 or cube=3") from None
