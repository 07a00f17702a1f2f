"""Arguments that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from acmn.errors import AcmnError
from acmn.schema import all_options

Arguments = argparse.Namespace


class Parser(argparse.ArgumentParser):
    """Ends in one line, as any other bad input does."""

    def error(self, message: str) -> NoReturn:
        raise AcmnError(f"{message} (see {self.prog} --help)")


class Commands:
    """The subcommands of one parser."""

    def __init__(self, parser: Parser) -> None:
        self._subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(self, name: str, action: Callable[[Arguments], None], opens_run: bool = False) -> Parser:
        """The action's docstring is the command's help."""
        sentence = (action.__doc__ or "").splitlines()[0]
        help = sentence[0].lower() + sentence[1:].rstrip(".") if sentence else None
        command = self._subparsers.add_parser(name, help=help, description=sentence, allow_abbrev=False)
        command.set_defaults(action=action, is_distributed=False)
        command.add_argument(
            "--plugin", metavar="FILE", help="a Python file that adds parts; may be repeated"
        )
        if opens_run:
            command.add_argument("run", type=Path, help="a run folder, acmn:answer or acmn:refer")
            command.add_argument("--device", choices=["auto", "cpu", "cuda", "mps"], default="auto")
        return command


def add_out(command: Parser, help: str, required: bool = False) -> None:
    """--out for a file, with --overwrite."""
    command.add_argument("--out", type=Path, required=required, help=help)
    command.add_argument(
        "--overwrite", "--force", action="store_true", help="replace a file that acmn did not write"
    )


def overrides_in(arguments: Arguments, prefix: str = "") -> dict[str, Any]:
    """The dotted options that were given, or those of one section."""
    known = all_options()
    return {
        name: value for name, value in vars(arguments).items() if name in known and name.startswith(prefix)
    }


def positive(text: str) -> int:
    """A type for argparse."""
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} should be a whole number above 0")
    return int(text)
