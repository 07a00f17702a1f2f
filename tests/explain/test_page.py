"""The page in Chromium, from a file and from `acmn serve`, on a laptop's screen and a phone's."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from random import Random
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

import acmn
from acmn.answer import Answer
from acmn.data.example import Example
from acmn.data.pictures import Regions
from acmn.explain import save
from acmn.run import RunFolder
from acmn.serve import build_app
from acmn.utils.outputs import OutputFile
from tests.support import make_scene, tree_with

AWKWARD = r"""Is <b>&amp;</b> "it" $\frac$ or $5 </script><img src=x onerror=alert(1)> ${title}?"""
SCENE = make_scene(("red", "cube", 2), ("blue", "sphere", -1), ("green", "cylinder", 0))
COUNT = "How many things are left of the red object?"
SCREENS = {"laptop": {"width": 1366, "height": 768}, "phone": {"width": 390, "height": 844}}
GRID, SCENE_ITEM, PHOTOGRAPH, SENTIMENT, LONG, MARKUP = range(6)


def chain(words, picture, shape, truth=None):
    tree = tree_with(list(range(-1, len(words) - 1)), Random(0), words)
    maps = {node: np.random.default_rng(node).random(shape) for node in range(len(words))}
    example = Example("0", 0, " ".join(words), truth, ("<odd>",) * bool(truth))
    return Answer("square", 0.9, [], {"square": 0.9, "circle": 0.1}, example, picture, tree, maps, maps)


@pytest.fixture(scope="module")
def gallery(scene_run, tmp_path_factory):
    predictor = acmn.load(scene_run)
    image = Image.new("RGB", (300, 200), "tan")
    boxes = Regions(np.array([[0, 0, 0.5, 0.5], [0.4, 0.4, 1, 1]]), image.size, (), image, given=0)
    post = chain(["a", "lovely", "day"], image, (5, 5))
    answers = [
        chain(["what", "shape", "is", "closest", "red"], image, (2, 3), truth="circle"),
        predictor.ask(SCENE, COUNT),
        chain(["the", "cup"], boxes, (2,)),
        replace(post, node_probabilities={node: {"positive": 0.8} for node in range(3)}),
        chain([f"word{chr(97 + number)}" for number in range(17)], SCENE, (3,)),
        predictor.ask(SCENE, AWKWARD),
    ]
    path = tmp_path_factory.mktemp("gallery") / "page.html"
    save(answers, OutputFile(path))
    return path.as_uri()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which(os.environ.get("ACMN_CHROMIUM", "chromium"))
    if not chromium:
        pytest.skip("chromium is not on PATH, and ACMN_CHROMIUM does not name it")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture(params=SCREENS)
def page(browser, gallery, request):
    """The gallery, which must raise no error and ask for nothing else."""
    page = browser.new_page(viewport=SCREENS[request.param])
    faults, requests = [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(gallery)
    yield page
    assert not faults
    assert all(url.startswith(("data:", "blob:", gallery)) for url in requests)
    page.close()


def open_list(page):
    if not page.locator("nav").is_visible():
        page.click("#fold")


def choose(page, number):
    open_list(page)
    page.locator("li button").nth(number).click()


def expect_whole(locator):
    for own in locator.all():
        expect(own).to_be_in_viewport(ratio=0.98)


def test_every_kind_of_tree_fits_the_screen_under_its_question_and_image(page):
    for number in range(6):
        choose(page, number)
        assert page.locator("#view .node").count() > 1
        expect_whole(page.locator("#view .node, #view .key, #summary .image, #question"))
    assert page.locator("#view").bounding_box()["width"] >= min(390, page.viewport_size["width"])


def test_stepping_keeps_the_card_the_question_and_the_image_in_view_and_names_the_card(page):
    choose(page, LONG)
    page.click("#first")
    expect(page.locator("#step")).to_have_text("Step 1 of 17: card 16")
    expect(page.locator("#view .node.later")).to_have_count(16)
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    expect(page.locator("#view .now")).to_contain_text("13wordn")
    expect_whole(page.locator("#view .now .area, #summary .image, #question"))
    assert page.locator("#view .now .area").bounding_box()["width"] > 100
    page.check("#unpruned")
    expect(page.locator("#parse")).to_be_in_viewport(ratio=0.98)


def test_a_click_selects_a_card_and_zoom_comes_back_to_the_fit(page):
    def width():
        return page.locator("#view svg").bounding_box()["width"]

    fitted = width()
    page.click("#larger")
    assert width() > 1.2 * fitted
    page.click("#fit")
    assert width() == pytest.approx(fitted)
    page.click('#view [data-node="1"] .area')
    expect(page.locator("#step")).to_have_text("Step 4 of 5: card 1")


def test_the_address_holds_the_example_the_step_and_the_filters_and_back_stays_on_the_page(page):
    choose(page, SCENE_ITEM)
    choose(page, SENTIMENT)
    page.click("#first")
    page.check("#masks")
    open_list(page)
    page.fill("#search", "lovely")
    page.reload()
    expect(page.locator("#question")).to_have_text("a lovely day")
    expect(page.locator("#step")).to_contain_text("Step 1 of 3")
    expect(page.locator("#count")).to_have_text("1 of 6")
    expect(page.locator("#view .mask polyline").first).to_be_visible()
    page.go_back()
    expect(page.locator("#question")).to_have_text(COUNT)


def test_a_search_takes_words_in_any_order_and_loses_no_example(page):
    choose(page, PHOTOGRAPH)
    open_list(page)
    page.fill("#search", "RED closest")
    expect(page.locator("li:visible span")).to_have_text(["what shape is closest red"])
    page.fill("#search", "zz")
    expect(page.locator("#count")).to_have_text("0 of 6")
    expect(page.locator("#question")).to_have_text("the cup")


def test_a_mistake_shows_the_right_answer_and_markup_stays_text(page):
    expect(page.locator("#summary")).to_contain_text("Wrong.Theansweriscircle")
    choose(page, MARKUP)
    expect(page.locator("#question")).to_have_text(AWKWARD)
    expect(page.locator("img, li span *, #question *")).to_have_count(0)
    open_list(page)
    page.check("#wrong")
    page.select_option("#type", "<odd>")
    expect(page.locator("li:visible ins")).to_have_text(["circle"])


def test_the_toolbar_comes_first_and_the_list_is_one_stop_for_the_tab_key(page):
    page.keyboard.press("Tab")
    expect(page.locator("#tools :focus")).to_have_count(1)
    open_list(page)
    page.locator("li button[tabindex='0']").press("ArrowDown")
    expect(page.locator("#question")).to_have_text(COUNT)
    expect(page.locator("li button[tabindex='0']")).to_have_count(1)


def test_the_whole_figure_is_printed_and_downloaded(page, tmp_path):
    choose(page, LONG)
    page.click("#first")
    page.pdf(path=tmp_path / "page.pdf", format="A4")
    (sheet,) = PdfReader(tmp_path / "page.pdf").pages
    printed = "".join(sheet.extract_text().split())
    assert printed.count("word") == 2 * 17 and "Fit" not in printed

    for suffix in ("svg", "png"):
        with page.expect_download() as download:
            page.click(f"#{suffix}")
        download.value.save_as(tmp_path / f"tree.{suffix}")
    figure = ElementTree.parse(tmp_path / "tree.svg").getroot()
    assert len(figure.findall("{*}g[@class='node']")) == 17
    _, _, width, height = map(float, figure.get("viewBox").split())
    png = Image.open(tmp_path / "tree.png")
    assert png.width / png.height == pytest.approx(width / height, rel=0.01)
    assert len(png.convert("RGB").getcolors(10**6)) > 100


def test_serve_answers_about_a_dropped_file_and_a_click_pins_a_node(browser, scene_run, tmp_path):
    command = [sys.executable, "-m", "acmn", "serve", scene_run, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            page = browser.new_page(viewport=SCREENS["laptop"])
            page.goto(address)
            page.fill("#text", "What shape is the red object?")
            (tmp_path / "broken.png").write_text("no image")
            page.set_input_files("#file", tmp_path / "broken.png")
            expect(page.locator("#fault")).to_contain_text("broken.png")

            drop = """scene => {
                const dataTransfer = new DataTransfer();
                dataTransfer.items.add(new File([scene], "scene.json"));
                document.dispatchEvent(new DragEvent("drop", {dataTransfer}));
            }"""
            page.evaluate(drop, json.dumps(SCENE))
            expect(page.locator("#fault")).to_be_hidden()
            expect(page.locator("li b")).to_have_text("cube")
            leaf = page.locator('#view .node[data-step="1"] .area')
            side = leaf.bounding_box()["width"]
            leaf.click(position={"x": 0.05 * side, "y": 0.5 * side})
            expect(page.locator("li b")).to_have_text("sphere")
            expect(page.locator("#summary")).to_contain_text("Before:cube")
            page.click("#unpin")
            expect(page.locator("li b")).to_have_text("cube")
        finally:
            server.terminate()


def test_the_server_takes_an_image_and_refuses_other_names_forms_and_bad_pins(pixel_run):
    client = build_app(RunFolder(pixel_run), acmn.load(pixel_run)).test_client()
    picture = {"name": "a.png", "content": base64.b64encode((pixel_run / "sample.png").read_bytes()).decode()}
    question = {"picture": picture, "text": "the red object", "pins": {"0": [0.25, 0.5]}}
    assert "0.25," in client.post("/ask", json=question).json["item"]
    assert client.get("/", headers={"Host": "other.test"}).status_code == 400
    assert client.post("/ask", data={"text": "What?"}).status_code == 415
    assert "names no node" in client.post("/ask", json=question | {"pins": {"7": [0, 0]}}).json["error"]
