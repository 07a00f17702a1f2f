import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from acmn.config import resolve
from acmn.data.formats import sort_of_clevr
from acmn.data.formats.sort_of_clevr import COLOURS, answers_about, draw, place_objects

CENTRES = np.array([[69, 69], [5, 5], [20, 5], [5, 20], [37, 38], [20, 20]])
SHAPES = np.array([0, 0, 0, 0, 1, 0])


def test_an_object_far_from_all_others_is_not_its_own_nearest():
    expected = {
        "shape": "square",
        "left": "no",
        "top": "no",
        "closest": "circle",
        "furthest": "square",
        "count": "4",
    }
    assert answers_about(0, CENTRES, SHAPES) == expected


def test_the_middle_pixel_is_left_and_the_one_after_it_is_not_top():
    answers = answers_about(4, CENTRES, SHAPES)
    assert (answers["left"], answers["top"], answers["count"]) == ("yes", "no", "0")


def test_a_square_is_11_pixels_wide_and_a_circle_has_radius_5():
    pixels = draw(CENTRES, SHAPES)
    assert [(pixels == colour).all(-1).sum() for colour in COLOURS.values()] == [121, 121, 121, 121, 81, 121]
    assert tuple(pixels[5, 20]) == COLOURS["blue"]


@given(st.integers(0, 10**6))
def test_objects_stay_inside_and_apart(seed):
    centres, _ = place_objects(np.random.default_rng(seed))
    distances = np.linalg.norm(centres[:, None] - centres, axis=-1)
    assert centres.min() >= 5 and centres.max() <= 69 and distances[~np.eye(6, dtype=bool)].min() >= 10


def test_splits_share_no_image_and_ask_ten_questions_of_each_family():
    config = resolve("sort-of-clevr", {"data.train_images": 30, "data.test_images": 30})
    splits = [sort_of_clevr.read(config, name) for name in ("train", "val", "test")]
    assert len({picture.tobytes() for split in splits for picture in split.pictures}) == 90
    families = [example.types[0] for example in splits[0].examples if example.picture == 7]
    assert families == ["non-relational"] * 10 + ["relational"] * 10


def test_a_grounding_lands_on_the_named_colour():
    config = resolve("sort-of-clevr", {"data.test_images": 2})
    split = sort_of_clevr.read(config, "test")
    for example, grounding in zip(split.examples, sort_of_clevr.ground(config, split).values(), strict=True):
        words = example.text.rstrip("?").split()
        referents = grounding.referents(words)
        noun = max(referents)
        x, y = (grounding.places[referents[noun]] * 75).astype(int)
        assert tuple(split.pictures[example.picture][y, x]) == COLOURS[words[noun - 1]]
        assert len(referents) == (2 if example.types[1] in ("closest", "furthest") else 1)
