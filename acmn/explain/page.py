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


def page(answers: Sequence[Reasoning], masks: bool = False, is_live: bool = False) -> str:
    """A live page also has a form, whose questions go to the server that it came from."""
    types = sorted({type for answer in answers for type in answer.example.types})
    title = _text(answers[0].example.text) if len(answers) == 1 else f"{len(answers)} questions"
    return Template(_part("page.html")).substitute(
        title="acmn" if is_live else title,
        connections="'self'" if is_live else "'none'",
        style=_part("page.css"),
        script=_part("page.js") + _part("live.js") * is_live,
        form=_part("live.html") * is_live,
        layout="gallery" if len(answers) > 1 else "single",
        masks="checked" * masks,
        types="".join(f"<option>{_text(type)}</option>" for type in types),
        examples="\n".join(map(list_item, answers)),
    )


def list_item(answer: Reasoning) -> str:
    """One example's row in the list, which holds its picture."""
    example = answer.example
    outcome = "" if example.answer is None else "right" if answer.is_right else "wrong"
    truth = f" <ins>{_text(str(example.answer))}</ins>" if outcome == "wrong" else ""
    parse = format_tree(make_tree(answer.layout.parse, "unpruned"), "tree")
    lines = "\n".join(
        escape("".join(c if c == " " else printable(c) for c in line)) for line in parse.splitlines()
    )
    types = "".join(f'<data value="{_text(type)}"></data>' for type in example.types)
    return (
        f'<li data-outcome="{outcome}"><button tabindex="-1"><small>{_text(example.id)}</small> '
        f"<span>{_text(example.text)}</span> <b>{_text(answer.answer)}</b>{truth}</button>{types}"
        f"<template>{svg(draw(answer, masks=True))}<pre>{lines}</pre></template></li>"
    )


def _part(name: str) -> str:
    return files("acmn.explain").joinpath("web", name).read_text(encoding="utf-8")


def _text(text: str) -> str:
    return escape(printable(text))
