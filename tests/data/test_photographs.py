from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import data

from acmn import AcmnError
from acmn.config import resolve
from acmn.data.boxes import suppress
from acmn.data.collate import Corpus
from acmn.data.dataset import Dataset
from acmn.data.example import Example, Split
from acmn.data.formats import sort_of_clevr
from acmn.data.inputs.base import boxes_in, region_rows
from acmn.data.inputs.open_vocabulary.colours import COLOURS, colours_of
from acmn.data.inputs.open_vocabulary.input import OpenInput
from acmn.data.inputs.open_vocabulary.photographs import are_photographs
from acmn.data.io.feature_cache import RaggedArray
from acmn.data.splits import DataSplits
from acmn.data.vocabulary import Vocabulary
from acmn.heads.answer.mirroring import with_mirrored
from acmn.model.encoders.geometry import overlap
from tests import samples
from tests.support import random_tree

CPU = torch.device("cpu")


def read(path, name="train"):
    return DataSplits(resolve("table", {"data.path": path, "image.input": "pixels"})).read(name)


def test_daquar_loses_the_files_name_and_lists_its_answers_in_order(tmp_path):
    split = read(samples.write_daquar(tmp_path))
    assert [(e.text, e.answer) for e in split.examples[:2]] == [
        ("what color is the box ?", "red"),
        ("what is on the left of the image ?", "ball, toy box"),
    ]
    assert split.pictures[split.examples[2].picture].name == "image1.png"


def test_daquar_with_no_break_spaces_reads_the_same(tmp_path):
    path = samples.write_daquar(tmp_path) / "qa.894.raw.train.txt"
    clean = read(tmp_path).examples
    path.write_text(path.read_text().replace(" ", "\N{NO-BREAK SPACE}"), encoding="utf-8")
    assert read(tmp_path).examples == clean


def test_a_daquar_question_with_no_answer_is_named_by_its_line(tmp_path):
    path = samples.write_daquar(tmp_path) / "qa.894.raw.train.txt"
    lines = path.read_text().splitlines()
    path.write_text("\n".join(lines[:3] + lines[4:]))
    with pytest.raises(AcmnError, match="line 3: its answer should stand on the next line"):
        read(tmp_path)


def test_coco_qa_finds_its_images_beside_it_and_refuses_files_of_unequal_length(tmp_path):
    root = samples.write_coco_qa(tmp_path)
    test = read(root, "test")
    assert (test.examples[0].answer, test.examples[0].types) == ("blue", ("color",))
    assert test.pictures[0] == tmp_path / "val2014" / "COCO_val2014_000000000050.jpg"
    (root / "train" / "answers.txt").write_text("red\n")
    with pytest.raises(AcmnError, match=r"answers\.txt has 1 lines, and questions\.txt has 12"):
        read(root)


def test_photographs_are_told_from_drawings():
    assert are_photographs(Image.fromarray(load()) for load in (data.coffee, data.chelsea))
    drawn = sort_of_clevr.draw(*sort_of_clevr.place_objects(np.random.default_rng(0)))
    assert not are_photographs([Image.fromarray(drawn).resize((300, 300))])


def test_a_boxs_colour_is_read_from_its_pixels():
    image = Image.new("RGB", (100, 50), (200, 20, 20))
    image.paste((20, 40, 200), (50, 0, 100, 50))
    shares = colours_of(image, torch.tensor([[0, 0, 0.5, 1], [0.5, 0, 1, 1]]))[:, : len(COLOURS)]
    assert [COLOURS[index] for index in shares.argmax(1)] == ["red", "blue"]


@given(st.integers(0, 999), st.integers(1, 30))
def test_suppression_keeps_the_best_box_and_no_two_that_overlap(seed, most):
    generator = torch.Generator().manual_seed(seed)
    corners = torch.rand(40, 2, generator=generator) / 2
    boxes = torch.cat([corners, corners + 0.2 + torch.rand(40, 2, generator=generator) / 4], 1)
    scores = torch.rand(40, generator=generator)
    kept = suppress(boxes, scores, 0.5, most)
    assert kept[0] == scores.argmax() and len(kept) <= most
    assert overlap(boxes[kept], boxes[kept]).triu(1).max() <= 0.5


def test_the_cells_are_the_best_boxes_and_then_the_whole_image(open_input):
    cells = OpenInput(resolve("table", open_input), CPU).cells_of(data.coffee())
    assert 1 < len(cells) <= 7 and boxes_in(cells)[-1].tolist() == [0, 0, 1, 1]


def test_a_mirrored_question_is_asked_of_mirrored_boxes():
    examples = [
        Example("0", 0, "What is Left of the rightmost cup?", "lamp"),
        Example("1", 0, "Where?", "left"),
    ]
    split = with_mirrored(Split("train", "", examples, [None]))
    assert [example.text for example in split.examples[2:]] == ["What is right of the leftmost cup?"]
    box = np.array([[0.125, 0.25, 0.5, 1]])
    images = RaggedArray.of([region_rows(box, np.ones((1, 2)))])
    corpus = Corpus([random_tree(Random(0), 3)], Vocabulary().encode)
    batch = Dataset(split, corpus, np.zeros(3, int), images, ["lamp"]).batch(np.arange(3))
    turned = region_rows(np.array([[0.5, 0.25, 0.875, 1]]), np.ones((1, 2)))
    np.testing.assert_array_equal(batch.images[batch.image_of_example], [images[0], images[0], turned])


def test_a_model_of_another_kind_or_one_that_is_not_there_is_refused(open_input, models, tmp_path):
    swapped = OpenInput(resolve("table", open_input | {"image.detector": models["siglip"]}), CPU)
    with pytest.raises(AcmnError, match=r"image\.detector must be of the kind owlvit"):
        swapped.cells_of(data.coffee())
    with pytest.raises(AcmnError, match=r"has no model\.safetensors"):
        OpenInput(resolve("table", open_input | {"image.matcher": tmp_path}), CPU)
