"""Pictures of the reasoning. One layout makes a `Drawing`, and every format renders that."""

from collections.abc import Sequence
from pathlib import Path

from acmn.errors import AcmnError
from acmn.explain.layout import draw
from acmn.explain.page import page
from acmn.explain.reasoning import Reasoning
from acmn.explain.svg import svg
from acmn.utils.outputs import OutputFile

SUFFIXES = (".html", ".svg", ".png", ".pdf")


def to_svg(answer: Reasoning, masks: bool = False) -> str:
    """The whole file's text."""
    return svg(draw(answer, masks))


def check_suffix(path: Path, several: bool) -> str:
    """The path's suffix, which must name a format that can hold one picture, or `several`."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise AcmnError(f"cannot write {path}: its name must end in {', '.join(SUFFIXES)}")
    if several and suffix in (".svg", ".png"):
        raise AcmnError(f"{path} can hold one picture only; use .html or .pdf, or --limit 1")
    return suffix


def save(answers: Sequence[Reasoning], output: OutputFile, masks: bool = False) -> None:
    """In the format that the file's suffix names."""
    suffix = check_suffix(output.path, several=len(answers) > 1)
    if suffix == ".html":
        output.write_text(page(answers, masks))
    elif suffix == ".svg":
        output.write_text(to_svg(answers[0], masks))
    else:
        from acmn.explain.figure import write_pdf, write_png  # matplotlib is slow to import

        with output.writing() as draft:
            if suffix == ".pdf":
                write_pdf((draw(answer, masks) for answer in answers), draft)
            else:
                write_png(draw(answers[0], masks), draft)
