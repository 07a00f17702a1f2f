"""Pictures of the reasoning. One layout makes a `Drawing`, and every format renders that."""

from collections.abc import Sequence
from pathlib import Path

from acmn.answer import Answer
from acmn.errors import AcmnError
from acmn.explain.layout import draw
from acmn.explain.page import page
from acmn.explain.svg import svg
from acmn.files import replacing, write_text

SUFFIXES = (".html", ".svg", ".png", ".pdf")


def to_svg(answer: Answer, masks: bool = False) -> str:
    return svg(draw(answer, masks))


def check_suffix(path: Path, several: bool) -> str:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise AcmnError(f"cannot write {path}: its name must end in {', '.join(SUFFIXES)}")
    if several and suffix in (".svg", ".png"):
        raise AcmnError(f"{path} can hold one picture only; use .html or .pdf, or --limit 1")
    return suffix


def save(answers: Sequence[Answer], path: Path, masks: bool = False) -> None:
    suffix = check_suffix(path, several=len(answers) > 1)
    if suffix == ".html":
        write_text(path, page(answers, masks))
    elif suffix == ".svg":
        write_text(path, to_svg(answers[0], masks))
    else:
        from acmn.explain.figure import write_pdf, write_png  # matplotlib is slow to import

        with replacing(path) as draft:
            if suffix == ".pdf":
                write_pdf((draw(answer, masks) for answer in answers), draft)
            else:
                write_png(draw(answers[0], masks), draft)
