"""A drawing as PNG or PDF, through matplotlib."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch

from acmn.explain.drawing import FONT, Box, Drawing, Line, Raster, Shape, Text

POINTS_PER_INCH = 72
DOTS_PER_INCH = 200
MAX_PIXELS = 40_000_000
MAX_SIDE = 30_000


def write_png(drawing: Drawing, path: Path) -> None:
    scale = min(
        (MAX_PIXELS / (drawing.width * drawing.height)) ** 0.5,
        MAX_SIDE / max(drawing.width, drawing.height),
    )
    with matplotlib.rc_context({"image.interpolation": "bilinear"}), _figure(drawing) as figure:
        dpi = min(DOTS_PER_INCH, POINTS_PER_INCH * scale)
        figure.savefig(path, format="png", dpi=dpi, pil_kwargs={"compress_level": 1})


def write_pdf(drawings: Iterable[Drawing], path: Path) -> None:
    from matplotlib.backends.backend_pdf import PdfPages

    # Images go in at their own resolution, which is quicker and smaller than resampling them.
    with matplotlib.rc_context({"pdf.fonttype": 42, "image.interpolation": "none"}), PdfPages(path) as pages:
        for drawing in drawings:
            with _figure(drawing) as figure:
                pages.savefig(figure, dpi=DOTS_PER_INCH)


@contextmanager
def _figure(drawing: Drawing) -> Iterator[Figure]:
    shapes = [shape for group in drawing.groups for shape in group.shapes]
    fonts = _fonts_for({character for shape in shapes if isinstance(shape, Text) for character in shape.text})
    # A user's own settings could pass the question to LaTeX, or crop the page.
    style: Any = {
        "font.family": fonts,
        "text.usetex": False,
        "text.parse_math": False,
        "savefig.bbox": "standard",
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("once", "Glyph")
        figure = Figure(
            (drawing.width / POINTS_PER_INCH, drawing.height / POINTS_PER_INCH), facecolor="white"
        )
        axes = figure.add_axes(
            (0, 0, 1, 1), xlim=(0, drawing.width), ylim=(drawing.height, 0), autoscale_on=False
        )
        axes.set_axis_off()
        for layer, shape in enumerate(shapes):
            _add(axes, shape, layer)
        yield figure


def _add(axes: Axes, shape: Shape, layer: int) -> None:
    match shape:
        case Box(x, y, width, height, fill, stroke, radius, thickness, opacity):
            style = f"round,pad=0,rounding_size={radius:f}"
            box = FancyBboxPatch(
                (x, y), width, height, style, fc=fill, ec=stroke, lw=thickness, alpha=opacity
            )
            axes.add_artist(box).set_zorder(layer)
        case Line(points, colour, thickness, dashes, opacity):
            line = Line2D(*zip(*points, strict=True), color=colour, lw=thickness, alpha=opacity, zorder=layer)
            line.set_dashes([length / thickness for length in dashes] or (None, None))
            axes.add_artist(line)
        case Text(x, baseline, text, size, colour, bold):
            axes.text(
                x, baseline, text, size=size, color=colour, weight="bold" if bold else "normal", zorder=layer
            )
        case Raster(x, y, width, height, image):
            extent = x, x + width, y + height, y
            axes.imshow(image, extent=extent, aspect="auto", zorder=layer)


def _fonts_for(characters: set[str]) -> list[str]:
    """Our own font, then whichever installed ones supply the characters that it lacks."""
    chosen = []
    installed = (entry for entry in font_manager.fontManager.ttflist if "Last Resort" not in entry.name)
    for entry in sorted(
        installed, key=lambda entry: (entry.name != FONT, "Sans" not in entry.name, entry.name)
    ):
        if not characters:
            break
        font = font_manager.get_font(entry.fname)
        if covered := {character for character in characters if font.get_char_index(ord(character))}:
            chosen.append(entry.name)
            characters = characters - covered
    return list(dict.fromkeys([FONT, *chosen]))
