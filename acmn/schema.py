"""All the options that exist in this process: the shared ones, each task's, and any plug-in's."""

import argparse
import difflib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib import import_module

from pydantic.fields import FieldInfo

from acmn import options, registry
from acmn.errors import AcmnError
from acmn.options import Section, Traits, traits_of


def sections() -> dict[str, type[Section]]:
    """The class that validates each section, by its prefix."""
    return _sections(tuple(registry.ADDED_SECTIONS.items()))


def all_options() -> dict[str, FieldInfo]:
    """Each option by its dotted name."""
    return _options(tuple(sections().values()))


def all_traits() -> dict[str, Traits]:
    """Each option's traits by its dotted name."""
    return _traits(tuple(sections().values()))


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of an error's message, if one of the choices is close."""
    close = difflib.get_close_matches(word, list(choices), n=1)
    return f"; did you mean {close[0]}?" if close else ""


def add_flags(parser: argparse.ArgumentParser, names: Iterable[str], listed: bool = True) -> None:
    """Let a command take these options. One that is not given is absent from its result."""
    fields = all_options()
    for name in names:
        flags = [f"--{name}", "--init"] if name == "train.init" else [f"--{name}"]
        description = (fields[name].description or "").replace("%", "%%") if listed else argparse.SUPPRESS
        parser.add_argument(*flags, default=argparse.SUPPRESS, metavar="VALUE", help=description)


@cache
def _own_sections() -> dict[str, type[Section]]:
    parts = defaultdict(list, {prefix: [section] for prefix, section in options.SECTIONS.items()})
    for table in registry.TABLES.values():
        for row in table.own_rows.values():
            if row.options:
                for prefix, section in import_module(f"{table.package}.{row.options}").SECTIONS.items():
                    parts[prefix].append(section)
    return {prefix: _joined(prefix, own) for prefix, own in parts.items()}


@cache
def _sections(added: tuple[tuple[str, type], ...]) -> dict[str, type[Section]]:
    joined = dict(_own_sections())
    for prefix, section in added:
        if prefix in joined or not prefix.isidentifier() or not issubclass(section, Section):
            raise AcmnError(
                f"a plug-in's options need a new prefix and a Section, which {prefix} does not have"
            )
        joined[prefix] = _joined(prefix, [section])
    return joined


def _joined(prefix: str, parts: list[type]) -> type[Section]:
    # Reversed, because pydantic lists the last base's fields first.
    return type(
        f"{prefix.title()}Section", tuple(reversed(parts)), {"prefix": prefix, "__module__": __name__}
    )


@cache
def _options(classes: tuple[type[Section], ...]) -> dict[str, FieldInfo]:
    return {f"{own.prefix}.{name}": field for own in classes for name, field in own.model_fields.items()}


@cache
def _traits(classes: tuple[type[Section], ...]) -> dict[str, Traits]:
    return {name: traits_of(field) for name, field in _options(classes).items()}
