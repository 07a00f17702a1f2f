import json
import shutil

import numpy as np
import pytest

from acmn import AcmnError
from acmn.config import resolve
from acmn.data.formats.clevr.grounding import Chain, _grounding, _steps_of_nouns
from acmn.data.formats.clevr.programs import steps_of
from acmn.data.inputs.scenes import scene_regions
from acmn.data.splits import DataSplits
from tests.support import edit_records, make_scene, program, reported_split


@pytest.fixture
def root(small_clevr, tmp_path):
    return shutil.copytree(small_clevr, tmp_path / "clevr")


def config_of(root, preset="clevr-scenes", **settings):
    return resolve(preset, {"data.path": str(root)} | settings)


@pytest.mark.parametrize("preset", ["clevr", "clevr-scenes"])
def test_every_question_meets_its_own_image(root, preset):
    edit_records(root, "scenes", "val", list.reverse)
    records = edit_records(root, "questions", "val", list.reverse)
    split = reported_split(config_of(root, preset))
    pictures = [split.pictures[example.picture] for example in split.examples]
    names = [picture["image_filename"] if isinstance(picture, dict) else picture.name for picture in pictures]
    assert names == [record["image_filename"] for record in records]


def test_copies_in_the_wild_read_like_the_release(root):
    def rewrite(records):
        records[0].update(answer=True, program=[{"type": "less_than"}])
        records[1].update(answer=3, program=None)
        del records[2]["image_filename"]

    before = reported_split(config_of(root))
    edit_records(root, "questions", "val", rewrite)
    path = root / "questions" / "CLEVR_val_questions.json"
    path.write_text(path.read_text(), encoding="utf-8-sig")
    examples = reported_split(config_of(root)).examples
    assert (examples[0].answer, examples[0].types) == ("yes", ("compare_numbers", "less_than"))
    assert (examples[1].answer, examples[1].types) == ("3", ())
    assert examples[2:] == before.examples[2:]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:500], "cannot read .*CLEVR_val_questions.json"),
        (lambda text: "[]", 'holds no "questions"'),
        (lambda text: text.replace('"question":', '"query":', 1), "question 0: it has no 'question'"),
        (lambda text: text.replace("CLEVR_val_", "other_", 1), "no scene whose image_filename is 'other_"),
    ],
)
def test_a_damaged_file_is_named(root, damage, cause):
    path = root / "questions" / "CLEVR_val_questions.json"
    path.write_text(damage(path.read_text()))
    with pytest.raises(AcmnError, match=cause):
        reported_split(config_of(root))


def test_a_share_of_the_data_is_the_same_images_each_time_and_none_that_validate(clevr):
    def images(split):
        return {picture["image_filename"] for picture in split.pictures}

    splits = DataSplits(config_of(clevr))
    whole, held_out = splits.train, splits.validation
    first, second = (DataSplits(config_of(clevr, **{"data.fraction": 0.1})).train for _ in range(2))
    assert first.examples == second.examples
    assert len(images(first)) == 48 and images(first) < images(whole)
    assert len(images(held_out)) == 20 and not images(held_out) & images(whole)


def test_an_open_fraction_keeps_enough_questions_and_a_given_one_is_never_capped(clevr, monkeypatch):
    monkeypatch.setattr("acmn.data.splits.ENOUGH_QUESTIONS", 700)
    enough, whole = (DataSplits(config_of(clevr, **{"data.fraction": own})).train for own in (None, 1))
    assert 650 < len(enough.examples) < 750 and len(whole.pictures) == 480


def test_places_agree_with_the_official_relationships(clevr_sample):
    for scene in json.loads((clevr_sample / "scenes" / "CLEVR_train_scenes.json").read_text())["scenes"]:
        places = scene_regions(scene)[:, 1:3]
        for axis, relation in enumerate(("right", "front")):
            ours = [np.flatnonzero(places[:, axis] > place[axis]).tolist() for place in places]
            assert ours == scene["relationships"][relation]


def test_nouns_are_grounded_by_running_the_program():
    scene = make_scene(("blue", "sphere", 2), ("red", "cube", 1), ("blue", "sphere", 0))
    steps = program(
        ("filter_shape", "cube"), ("unique",), ("relate", "left"),
        ("filter_color", "blue"), ("filter_shape", "sphere"), ("unique",), ("query_size",),
    )  # fmt: skip
    words = ["How", "big", "is", "the", "blue", "ball", "left", "of", "the", "block"]
    assert _grounding(steps_of(steps), scene).referents(words) == {5: 2, 9: 1}


def test_two_nouns_with_one_description_are_left_ungrounded():
    chains = [Chain(frozenset({"cube"}), step, is_unique=True) for step in range(2)]
    assert _steps_of_nouns(chains, ["cube", "left", "of", "the", "cube"]) == {}


def test_cogent_trains_on_condition_a_and_names_its_splits(root):
    for kind in ("questions", "scenes"):
        shutil.copy(root / kind / f"CLEVR_val_{kind}.json", root / kind / f"CLEVR_valB_{kind}.json")
        for split in ("train", "val"):
            (root / kind / f"CLEVR_{split}_{kind}.json").rename(root / kind / f"CLEVR_{split}A_{kind}.json")
    splits = DataSplits(config_of(root))
    assert (
        "trainA" in splits.train.source
        and "valA" in splits.test.source
        and "valB" in splits.read("valB").source
    )
    assert splits.groundings(splits.test)
    with pytest.raises(AcmnError, match="its splits are trainA, valA, valB"):
        splits.read("testB")
