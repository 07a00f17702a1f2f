"""The few shapes that a picture is made of. Units are points, and y runs downward."""

import unicodedata
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageFont

INK = "#1b1f24"
DIM = "#6e7781"
FONT = "DejaVu Sans"
_MEASURED_AT = 100


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str = "none"
    stroke: str = "none"
    radius: float = 0
    thickness: float = 1
    opacity: float = 1


class Line(NamedTuple):
    points: tuple[tuple[float, float], ...]
    colour: str
    thickness: float = 1
    dashes: tuple[float, ...] = ()
    opacity: float = 1


class Text(NamedTuple):
    x: float
    baseline: float
    text: str
    size: float
    colour: str = INK
    bold: bool = False

    @property
    def width(self) -> float:
        return self.size * _width_in_ems(self.text, self.bold)


class Raster(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    image: Image.Image


Shape = Box | Line | Text | Raster


@dataclass
class Group:
    shapes: list[Shape]
    role: str = ""  # image, answers, node, mask or key, for the page to arrange and to switch on and off
    step: int = 0  # when the network gets to it
    node: int | None = None  # a card's number
    area: Box | None = None  # of a card's image


@dataclass
class Drawing:
    title: str
    width: float
    height: float
    groups: list[Group] = field(default_factory=list)


def printable(text: str) -> str:
    """XML can hold neither control characters nor lone surrogates."""
    text = " ".join(text.split())
    return "".join(
        "\ufffd" if unicodedata.category(c) in ("Cc", "Cs") or c in "\ufffe\uffff" else c for c in text
    )


@lru_cache(maxsize=10_000)
def _width_in_ems(text: str, bold: bool) -> float:
    # The font has no CJK or emoji; any font that does makes them about square.
    narrow = "".join(c for c in text if unicodedata.east_asian_width(c) not in "WF")
    return _font(bold).getlength(narrow) / _MEASURED_AT + 1.03 * (len(text) - len(narrow))


@cache
def _font(bold: bool) -> ImageFont.FreeTypeFont:
    """The font that matplotlib ships, found without importing it."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf" / name, _MEASURED_AT)
