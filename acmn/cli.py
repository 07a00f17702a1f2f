"""The command line's arguments, and how it ends on an error."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import acmn
from acmn import commands
from acmn import config as settings
from acmn.errors import AcmnError
from parsers import ParserError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise AcmnError(f"{message} (see {self.prog} --help)")


def _node(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _pin(text: str) -> tuple[int | str, int | list[float]]:
    node, _, place = text.rpartition("=")
    try:
        return _node(node), [float(part) for part in place.split(",")] if "," in place else int(place)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} should look like cube=0.2,0.7 or cube=3") from None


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

    def option(sub: _Parser, name: str) -> None:
        description = settings.OPTIONS[name].description
        sub.add_argument(f"--{name}", default=argparse.SUPPRESS, metavar="VALUE", help=description)

    def question(sub: _Parser, nargs: Any = None) -> None:
        sub.add_argument(
            "image", type=Path, nargs=nargs, help="an image, or a scene's JSON for a run on scenes"
        )
        sub.add_argument("text", nargs=nargs)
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
    for name in settings.OPTIONS:
        option(sub, name)

    sub = command("eval", commands.evaluate, "score a run on a split", run=True)
    option(sub, "data.path")
    sub.add_argument("--split", help="by default the one that training reported")
    sub.add_argument(
        "--out", type=Path, help="also write the predictions: .jsonl, .csv, or .txt for answers only"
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
    option(sub, "data.path")
    sub.add_argument("--split", help="by default the one that training reported")
    sub.add_argument("--id", nargs="+", action="extend", help="only these examples")
    sub.add_argument("--type", help="only this type of question")
    sub.add_argument("--wrong", action="store_true", help="only those answered wrongly")
    sub.add_argument("--limit", type=int, default=200, help="at most this many (default 200)")

    sub = command("predict", commands.predict, "answer every row of a table", run=True)
    sub.add_argument("table", type=Path, help="CSV, TSV, JSON Lines or xlsx, with image and question columns")
    sub.add_argument("--out", type=Path, required=True, help="a .jsonl or .csv file")

    sub = command("parse", commands.parse, "show the tree of a text")
    source = sub.add_mutually_exclusive_group(required=True)
    source.add_argument("text", nargs="?")
    source.add_argument("--file", type=Path, help="one text a line")
    sub.add_argument("--format", choices=["tree", "json", "conllu"], default="tree")
    sub.add_argument("--unpruned", action="store_true")
    sub.add_argument("--parser", default="bundled", help=settings.OPTIONS["text.parser"].description)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Trees are drawn with characters that other locales lack.
    try:
        arguments, unknown = _build_parser().parse_known_args(argv)
        if unknown:
            name = unknown[0].split("=")[0]
            hint = settings.suggest(name, {f"--{option}": None for option in settings.OPTIONS})
            raise AcmnError(f"unknown option {name}{hint if arguments.action is commands.train else ''}")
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
