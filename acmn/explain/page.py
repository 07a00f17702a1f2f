"""One self-contained HTML page, for one answer or a gallery of them."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template

from acmn.explain.drawing import printable
from acmn.explain.layout import draw
from acmn.explain.reasoning import Reasoning
from acmn.explain.svg import svg
from parsers import format_tree, make_tree


def page(answers: Sequence[Reasoning], masks: bool = False) -> str:
    template = Template(files("acmn.explain").joinpath("page.html").read_text(encoding="utf-8"))
    types = sorted({type for answer in answers for type in answer.example.types})
    return template.substitute(
        title=_text(answers[0].example.text) if len(answers) == 1 else f"{len(answers)} questions",
        layout="single" if len(answers) == 1 else "gallery",
        masks="checked" * masks,
        types="".join(f"<option>{_text(type)}</option>" for type in types),
        examples="\n".join(map(_example, answers)),
    )


def _example(answer: Reasoning) -> str:
    example = answer.example
    outcome = "" if example.answer is None else "right" if answer.is_right else "wrong"
    parse = format_tree(make_tree(answer.layout.parse, "unpruned"), "tree")
    lines = "\n".join(
        escape("".join(c if c == " " else printable(c) for c in line)) for line in parse.splitlines()
    )
    types = "".join(f'<data value="{_text(type)}"></data>' for type in example.types)
    return (
        f'<li data-outcome="{outcome}"><button><small>{_text(example.id)}</small> '
        f"<span>{_text(example.text)}</span> "
        f"<b>{_text(answer.answer)}</b></button>{types}"
        f"<template>{svg(draw(answer, masks=True))}<pre>{lines}</pre></template></li>"
    )


def _text(text: str) -> str:
    return escape(printable(text))
