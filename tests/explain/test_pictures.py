import json
from dataclasses import replace
from itertools import combinations
from random import Random
from xml.etree import ElementTree

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from acmn.answer import Answer
from acmn.data.example import Example
from acmn.explain.drawing import Box, Raster, Text
from acmn.explain.layout import CARD, draw
from tests.support import make_scene, tree_with

AWKWARD = r"""Is <b>&amp;</b> "it" $\frac$ or $5 </script><img src=x onerror=alert(1)> ${title}?"""
SCENE = make_scene(("red", "cube", 2), ("blue", "sphere", -1), ("green", "cylinder", 0))


def answer_for(words, heads, picture=SCENE, shape=(3,)):
    tree = tree_with(heads, Random(0), words)
    maps = {node: np.random.default_rng(node).random(shape) for node in range(len(heads))}
    example = Example("0", 0, " ".join(words), words[-1])
    return Answer(words[0], 0.5, words[:2], dict.fromkeys(words, 0.5), example, picture, tree, maps, maps)


def bounds(shape):
    if isinstance(shape, Text):
        return (
            shape.x,
            shape.baseline - 0.8 * shape.size,
            shape.x + shape.width,
            shape.baseline + 0.2 * shape.size,
        )
    return shape.x, shape.y, shape.x + shape.width, shape.y + shape.height


def overlap(first, second):
    return all(
        first[axis] < second[axis + 2] - 1e-6 and second[axis] < first[axis + 2] - 1e-6 for axis in (0, 1)
    )


@settings(max_examples=40)
@given(
    words=st.lists(st.text("aW漢Жi<", min_size=1, max_size=40), min_size=1, max_size=16),
    size=st.tuples(st.integers(8, 300), st.integers(8, 300)),
    seed=st.integers(0, 99),
)
def test_nothing_overlaps_or_leaves_the_page(words, size, seed):
    random = Random(seed)
    heads = [-1, *(random.choice([word - 1, random.randrange(word)]) for word in range(1, len(words)))]
    drawing = draw(answer_for(words, heads, Image.new("RGB", size), (3, 5)))
    shapes = [shape for group in drawing.groups for shape in group.shapes]
    texts = [bounds(shape) for shape in shapes if isinstance(shape, Text)]
    images = {bounds(shape) for shape in shapes if isinstance(shape, Raster)}
    cards = [bounds(shape) for shape in shapes if isinstance(shape, Box) and shape.width == CARD]
    assert len(cards) == len(words)
    for apart in ([*texts, *images], cards):
        assert not any(overlap(*pair) for pair in combinations(apart, 2))
    for left, top, right, bottom in (*texts, *images, *cards):
        assert left >= 0 and top >= 0 and right <= drawing.width and bottom <= drawing.height


def test_the_png_lights_up_the_attended_cell_of_a_wide_image(tmp_path):
    attention = np.zeros((2, 4))
    attention[0, 3] = 1
    answer = replace(
        answer_for(["cube"], [-1], Image.new("RGB", (200, 100), "white"), (2, 4)), attention={0: attention}
    )
    answer.save(tmp_path / "tree.png")
    drawing, png = draw(answer), Image.open(tmp_path / "tree.png").convert("L")
    tile = next(
        s for group in drawing.groups if group.role == "node" for s in group.shapes if isinstance(s, Raster)
    )

    def brightness(x, y):
        scale = png.width / drawing.width
        return png.getpixel((scale * (tile.x + x * tile.width), scale * (tile.y + y * tile.height)))

    assert tile.width == 2 * tile.height
    assert brightness(7 / 8, 1 / 4) > 230 and max(brightness(1 / 8, 1 / 4), brightness(7 / 8, 3 / 4)) < 130


def test_markup_and_dollars_stay_text_in_svg_png_and_pdf(tmp_path):
    from pypdf import PdfReader

    words = [*AWKWARD.split(), "bell\x07"]
    answer = answer_for(words, [-1] + [0] * (len(words) - 1))
    for suffix in ("svg", "png", "pdf"):  # matplotlib would refuse $\frac$ as mathematics
        answer.save(tmp_path / f"tree.{suffix}", masks=True)
    svg = ElementTree.parse(tmp_path / "tree.svg")
    assert set(AWKWARD.split()) <= {text.text for text in svg.iterfind(".//{*}text")}
    assert "".join(AWKWARD.split()) in "".join(
        PdfReader(tmp_path / "tree.pdf").pages[0].extract_text().split()
    )
    assert ElementTree.fromstring(answer._repr_svg_()).tag.endswith("svg")


def test_explain_chooses_examples_by_id_type_and_outcome(command, refusal, pixel_run, tmp_path):
    def drawn(*filters):
        command("explain", pixel_run, "--out", tmp_path / "page.html", *filters)
        return (tmp_path / "page.html").read_text()

    assert drawn("--id", "5", "2").count("<li ") == 2
    assert drawn("--type", "relational").count("<li ") == 30
    wrong = round(60 * (1 - json.loads((pixel_run / "result.json").read_text())["metrics"]["accuracy"]))
    assert drawn("--wrong").count('<li data-outcome="wrong"') == drawn("--wrong").count("<li ") == wrong
    assert "no example with the id 99" in refusal(
        "explain", pixel_run, "--id", "99", "--out", tmp_path / "a.svg"
    )
    assert "one picture only" in refusal("explain", pixel_run, "--out", tmp_path / "a.svg")
    sample = pixel_run / "sample.png"
    assert "overwrite" in refusal("explain", pixel_run, sample, "a cube", "--out", sample)
