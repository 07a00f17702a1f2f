"""The command line's arguments, and how it ends on an error."""

import argparse
import atexit
import contextlib
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import acmn
from acmn import commands
from acmn import config as settings
from acmn.errors import AcmnError, within_memory
from acmn.launch import rank_and_size
from parsers import ParserError

OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise AcmnError(f"{message} (see {self.prog} --help)")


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


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} should be a whole number above 0")
    return int(text)


def _build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="acmn", description=acmn.__doc__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, action: Callable[[argparse.Namespace], None], help: str, run: bool = False
    ) -> _Parser:
        sub = subparsers.add_parser(name, help=help, description=help, allow_abbrev=False)
        sub.set_defaults(action=action)
        if run:
            sub.add_argument("run", type=Path, help="a run folder")
            sub.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
        return sub

    def options(sub: _Parser, *names: str, listed: bool = True) -> None:
        for name in names:
            description = settings.OPTIONS[name].description if listed else argparse.SUPPRESS
            flags = settings.flags_of(name)
            sub.add_argument(*flags, default=argparse.SUPPRESS, metavar="VALUE", help=description)

    def question(sub: _Parser, nargs: Any = None) -> None:
        image = "an image, the JSON of a scene or of boxes, or - for a post with no image"
        sub.add_argument("image", type=Path, nargs=nargs, help=image)
        sub.add_argument("text", nargs="?", default=None if nargs else "")
        pin = "move a node's attention to x,y (fractions of the image) or to an object's number"
        sub.add_argument("--pin", action="append", default=[], type=_pin, metavar="NODE=PLACE", help=pin)
        silence = "cut off a subtree; a node is named by its number or its words"
        sub.add_argument("--silence", action="append", default=[], type=_node, metavar="NODE", help=silence)
        sub.add_argument("--tree", type=Path, metavar="FILE.conllu", help="a corrected parse to use")

    sub = command("train", commands.train, "train a model, or resume the run in --out")
    presets = f"one of {', '.join(settings.PRESETS)}, or a YAML file"
    sub.add_argument("preset", nargs="?", default=settings.DEFAULT_PRESET, help=presets)
    sub.add_argument(
        "--out", type=Path, help="the run folder; by default under runs/, named for the settings"
    )
    options(sub, *settings.OPTIONS)

    sub = command("eval", commands.evaluate, "score a run on a split", run=True)
    options(sub, "data.path", "data.images")
    sub.add_argument("--split", help="by default the one that training reported")
    sub.add_argument(
        "--out",
        type=Path,
        help="also write the predictions: .jsonl, .csv, VQA's .json, or .txt for answers only",
    )
    sub.add_argument("--no-faithfulness", action="store_true", help="skip the checks of the attention")
    sub.add_argument("--json", action="store_true")

    sub = command("ask", commands.ask, "answer one question about one image", run=True)
    question(sub)
    sub.add_argument("--json", action="store_true", help="with the tree and each node's attention")

    sub = command(
        "explain", commands.explain, "draw the reasoning for a question, or for a split's", run=True
    )
    question(sub, nargs="?")
    sub.add_argument("--out", type=Path, required=True, help="a .html, .svg, .png or .pdf file")
    sub.add_argument("--masks", action="store_true", help="cross out the cells that each node's mask hides")
    options(sub, "data.path", "data.images")
    sub.add_argument("--split", help="by default the one that training reported")
    sub.add_argument("--id", nargs="+", action="extend", help="only these examples")
    sub.add_argument("--type", help="only this type of question")
    sub.add_argument("--wrong", action="store_true", help="only those answered wrongly")
    sub.add_argument("--limit", type=int, default=200, help="at most this many (default 200)")

    sub = command("predict", commands.predict, "answer every row of a table", run=True)
    sub.add_argument("table", type=Path, help="CSV, TSV, JSON Lines or xlsx, with image and question columns")
    sub.add_argument("--out", type=Path, required=True, help="a .jsonl or .csv file")

    sub = command(
        "diagnose", commands.diagnose, "show how much of a score comes from the question alone", run=True
    )
    options(sub, "data.path", "data.images")
    sub.add_argument("--out", type=Path, help="a folder; by default RUN/diagnosis")
    sub.add_argument("--json", action="store_true")

    sub = command("score", commands.score, "score predictions in VQA's submission format")
    sub.add_argument("predictions", type=Path)
    options(sub, "data.path")
    sub.add_argument("--json", action="store_true")

    sub = command("describe", commands.describe, "put a region into words, with a speaker's run", run=True)
    sub.add_argument("image", type=Path, help="the JSON of a scene or of boxes, or an image")
    sub.add_argument("region", type=_place, help="its number, or x,y,width,height in pixels")
    sub.add_argument("--no-rerank", action="store_true", help="take the speaker's likeliest words")
    sub.add_argument("--json", action="store_true")

    sub = command(
        "teach", commands.teach, "teach a run new answers from a few examples; takes train's options"
    )
    sub.add_argument("run", type=Path, help="a run folder, which is left as it is")
    sub.add_argument("lessons", type=Path, help="a table, or for a few-shot run a folder of class folders")
    sub.add_argument("--out", type=Path, required=True, help="the new run folder")
    options(sub, *settings.OPTIONS, listed=False)

    sub = command("sweep", commands.sweep, "run a W&B sweep file here; train's options apply to every trial")
    sub.add_argument("file", type=Path)
    sub.add_argument("--out", type=Path, required=True, help="the folder for its trials")
    sub.add_argument("--jobs", type=_positive, help="trials at once; by default one for each GPU or core")
    sub.add_argument("--count", type=_positive, help="at most this many trials, in place of run_cap")
    options(sub, *settings.OPTIONS, listed=False)

    sub = command("report", commands.report, "tabulate a folder of runs over their seeds")
    sub.add_argument("folder", type=Path)
    sub.add_argument(
        "--format", choices=["text", "markdown", "latex", "csv"], default="text", help="to print"
    )
    sub.add_argument("--metrics", nargs="+", metavar="METRIC")
    reference = "the row to compare with; by default the first trial's"
    sub.add_argument("--reference", nargs="+", default=[], metavar="OPTION=VALUE", help=reference)
    sub.add_argument("--out", type=Path, help="the folder for every format; by default DIR/report")
    options(sub, "wandb.mode", "wandb.project")

    sub = command("parse", commands.parse, "show the tree of a text")
    source = sub.add_mutually_exclusive_group(required=True)
    source.add_argument("text", nargs="?")
    source.add_argument("--file", type=Path, help="one text a line")
    sub.add_argument("--format", choices=["tree", "json", "conllu"], default="tree")
    sub.add_argument("--unpruned", action="store_true")
    sub.add_argument("--parser", default="bundled", help=settings.OPTIONS["text.parser"].description)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    # Searching torch's modules for garbage, while importing and at exit, would take a third of an `ask`.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    logging.raiseExceptions = False  # On a full disk, each line of W&B's own log would print a traceback.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Trees are drawn with characters that other locales lack.
    try:
        arguments, unknown = _build_parser().parse_known_args(argv)
        if unknown:
            name = unknown[0].split("=")[0]
            hint = settings.suggest(name, {f"--{option}": None for option in settings.OPTIONS})
            raise AcmnError(f"unknown option {name}{hint if arguments.action is commands.train else ''}")
        with within_memory():
            if rank_and_size()[0] == 0:
                arguments.action(arguments)
            elif arguments.action is commands.train:  # A launcher's other processes help, in silence.
                with contextlib.redirect_stdout(io.StringIO()):
                    arguments.action(arguments)
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (AcmnError, ParserError, OSError) as error:
        print(f"acmn: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("acmn: interrupted; the same command carries on", file=sys.stderr)
        return 128 + signal.SIGINT
    return 0
