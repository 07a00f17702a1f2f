"""The command line: how it starts, and how it ends on an error. Each command imports what it needs."""

import atexit
import contextlib
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any, TextIO

from acmn import plugins
from acmn.cli import ask, data, evaluate, sweep, train
from acmn.cli.arguments import Commands, Parser
from acmn.errors import AcmnError, memory_errors
from acmn.schema import all_options, suggest
from acmn.utils.launch import rank_and_size
from parsers import ParserError

DESCRIPTION = "Visual reasoning on dependency trees."
OBJECTS_BETWEEN_COLLECTIONS = 100_000


def build_parser() -> Parser:
    """With the options of every plug-in that has been loaded."""
    parser = Parser(prog="acmn", description=DESCRIPTION, allow_abbrev=False)
    commands = Commands(parser)
    for module in (train, evaluate, ask, sweep, data):
        module.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Returns the exit status: 2 for bad input."""
    # Searching torch's modules for garbage, while importing and at exit, would take a third of an `ask`.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    logging.raiseExceptions = False  # On a full disk, each line of W&B's own log would print a traceback.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Trees are drawn with characters that other locales lack.
    with contextlib.redirect_stderr(_ProgressStream(sys.stderr)):  # type: ignore[type-var]
        try:
            _run(sys.argv[1:] if argv is None else list(argv))
        except BrokenPipeError:  # The reader, such as `head`, has all that it wants, and the work is done.
            _discard(sys.stdout)
        except (AcmnError, ParserError, OSError) as error:
            print(f"acmn: error: {error}", file=sys.stderr)
            return 2
        except KeyboardInterrupt:
            print("acmn: interrupted; the same command carries on", file=sys.stderr)
            return 128 + signal.SIGINT
    return 0


def _run(words: list[str]) -> None:
    words = _load_plugins(words)
    arguments, unknown = build_parser().parse_known_args(words)
    if unknown:
        name = unknown[0].split("=")[0]
        hint = suggest(name, (f"--{option}" for option in all_options())) if arguments.is_distributed else ""
        raise AcmnError(f"unknown option {name}{hint}")
    with memory_errors():
        if rank_and_size()[0] == 0:
            arguments.action(arguments)
        elif arguments.is_distributed:  # A launcher's other processes help, in silence.
            with contextlib.redirect_stdout(io.StringIO()):
                arguments.action(arguments)
    sys.stdout.flush()


def _load_plugins(words: list[str]) -> list[str]:
    """First of all, since they may add options. Returns the other words."""
    parser = Parser(prog="acmn", add_help=False, allow_abbrev=False)
    parser.add_argument("--plugin", action="append", default=[])
    found, others = parser.parse_known_args(words)
    for file in found.plugin:
        plugins.load_plugin(file)
    if words not in (["--help"], ["-h"]):
        plugins.load_installed()
    return others if found.plugin else words


class _ProgressStream:
    """Work carries on when nobody reads its progress any more."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
        except BrokenPipeError:
            _discard(self._stream)
        return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except BrokenPipeError:
            _discard(self._stream)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _discard(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
