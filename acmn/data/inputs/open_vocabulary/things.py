"""Everyday things. They rank a detector's boxes and name them; a question may use any other word."""

from functools import cache
from pathlib import Path


@cache
def things_by_kind() -> dict[str, list[str]]:
    """Each line of things.txt is a kind, a colon, and nouns."""
    lines = Path(__file__).with_name("things.txt").read_text(encoding="utf-8").splitlines()
    return {kind: nouns.split(", ") for kind, nouns in (line.split(": ") for line in lines)}


@cache
def things() -> list[str]:
    """All of them."""
    return [noun for nouns in things_by_kind().values() for noun in nouns]


@cache
def kind_of_thing() -> dict[str, str]:
    """By its noun."""
    return {noun: kind for kind, nouns in things_by_kind().items() for noun in nouns}
