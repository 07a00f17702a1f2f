"""A drawing as SVG, in which text stays text."""

import base64
import hashlib
import io
from html import escape

from PIL import Image

from acmn.explain.drawing import FONT, Box, Drawing, Line, Raster, Shape, Text

# Above this many pixels a picture is taken for a photograph, which PNG would make ten times as large.
PHOTOGRAPH = 128 * 128


def svg(drawing: Drawing) -> str:
    rasters = {
        id(s.image): s.image for group in drawing.groups for s in group.shapes if isinstance(s, Raster)
    }
    addresses = {key: _data_address(image) for key, image in rasters.items()}
    # Named by content, so that names cannot clash among the drawings of a page or a notebook.
    names = {
        key: "i" + hashlib.sha256(address.encode()).hexdigest()[:12] for key, address in addresses.items()
    }
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" role="img" '
        f'width="{drawing.width:.0f}pt" height="{drawing.height:.0f}pt" viewBox="0 0 {drawing.width:.1f} '
        f'{drawing.height:.1f}" font-family="{FONT}, Verdana, sans-serif">',
        f"<title>{escape(drawing.title)}</title><defs>",
        *(
            f'<image id="{name}" width="1" height="1" preserveAspectRatio="none" xlink:href="{address}"/>'
            for name, address in {names[key]: address for key, address in addresses.items()}.items()
        ),
        '</defs><rect width="100%" height="100%" fill="#fff"/>',
    ]
    for group in drawing.groups:
        node = "" if group.node is None else f' data-node="{group.node}"'
        parts.append(f'<g class="{group.role}" data-step="{group.step}"{node}>' if group.role else "<g>")
        parts += [_element(shape, names) for shape in group.shapes]
        if group.area:  # It is invisible, and takes the clicks.
            parts.append(
                _element(group.area, names).replace("<rect", '<rect class="area" pointer-events="all"')
            )
        parts.append("</g>")
    return "".join([*parts, "</svg>"])


def _element(shape: Shape, names: dict[int, str]) -> str:
    match shape:
        case Box(x, y, width, height, fill, stroke, radius, thickness, opacity):
            return (
                f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" rx="{radius:.1f}" '
                f'fill="{fill}" stroke="{stroke}" stroke-width="{thickness}" opacity="{opacity:.2f}"/>'
            )
        case Line(points, colour, thickness, dashes, opacity):
            path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
            pattern = " ".join(map(str, dashes)) or "none"
            return (
                f'<polyline points="{path}" fill="none" stroke="{colour}" '
                f'stroke-width="{thickness}" stroke-dasharray="{pattern}" opacity="{opacity:.2f}"/>'
            )
        case Text(x, baseline, text, size, colour, bold):
            # textLength holds the layout together when the viewer lacks our font.
            return (
                f'<text x="{x:.1f}" y="{baseline:.1f}" font-size="{size}" fill="{colour}" '
                f'font-weight="{700 if bold else 400}" textLength="{shape.width:.1f}" '
                f'lengthAdjust="spacingAndGlyphs">{escape(text)}</text>'
            )
        case Raster(x, y, width, height, image):
            matrix = f"matrix({width:.1f} 0 0 {height:.1f} {x:.1f} {y:.1f})"
            return f'<use xlink:href="#{names[id(image)]}" transform="{matrix}"/>'


def _data_address(image: Image.Image) -> str:
    format = "jpeg" if image.mode == "RGB" and image.width * image.height > PHOTOGRAPH else "png"
    encoded = io.BytesIO()
    image.save(encoded, format, quality=88)
    return f"data:image/{format};base64,{base64.b64encode(encoded.getvalue()).decode()}"
