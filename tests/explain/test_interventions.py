import json

import numpy as np
import pytest

import acmn
from acmn import AcmnError
from acmn.data.splits import DataSplits
from acmn.evaluation.faithfulness import faithfulness
from acmn.model.tree.interventions import find_node
from parsers import format_tree, make_tree
from tests.support import make_scene, reported_split

SCENE = make_scene(("red", "cube", 2), ("blue", "sphere", -1), ("green", "cylinder", 0))
COUNT = "How many things are left of the red object?"


@pytest.fixture(scope="module")
def predictor(scene_run):
    return acmn.load(scene_run)


def test_pinning_a_noun_to_another_object_changes_the_answer_to_match(predictor):
    assert [predictor.ask(SCENE, COUNT, pin={"red object": place}).answer for place in range(3)] == [
        "2",
        "0",
        "1",
    ]


def test_a_silenced_subtree_no_longer_matters(predictor):
    heard, silenced = (
        [predictor.ask(SCENE, COUNT, pin={"red": place}, silence=silence).probabilities for place in (0, 1)]
        for silence in ([], ["red"])
    )
    assert heard[0] != heard[1] and silenced[0] == silenced[1]


def test_a_pin_on_a_grid_takes_x_then_y(pixel_run):
    predictor = acmn.load(pixel_run)
    image = np.full((72, 72, 3), 255, np.uint8)
    image[8:16, 56:64] = image[56:64, 8:16] = 0
    answer = predictor.ask(image, "the red object", pin={0: (60 / 72, 12 / 72)})
    assert np.unravel_index(answer.attention[0].argmax(), (9, 9)) == (1, 7)


def test_the_command_line_takes_pins_and_a_corrected_tree(command, scene_run, predictor, tmp_path):
    (tmp_path / "scene.json").write_text(json.dumps(SCENE))
    ask = "ask", scene_run, tmp_path / "scene.json", COUNT, "--json"
    assert json.loads(command(*ask, "--pin", "red=2"))["answer"] == "1"

    parse = predictor.ask(SCENE, COUNT).layout.parse
    rows = [line.split("\t") for line in format_tree(make_tree(parse, "unpruned"), "conllu").splitlines()]
    for row in rows:
        if len(row) == 10:
            row[6:8] = ("0", "root") if row[1] == "object" else (str(parse.words.index("object") + 1), "nmod")
    (tmp_path / "fixed.conllu").write_text("\n".join(map("\t".join, rows)) + "\n")
    corrected = json.loads(command(*ask, "--tree", tmp_path / "fixed.conllu"))
    assert [node["parent"] for node in corrected["tree"]] == [1, -1]
    assert corrected["confidence"] != json.loads(command(*ask))["confidence"]


def test_a_bad_intervention_is_named(predictor):
    root = predictor.ask(SCENE, COUNT).layout.root
    for intervention, cause in [
        ({"pin": {"cube": 0}}, "names no node"),
        ({"pin": {"red": 3}}, "from 0 to 2"),
        ({"pin": {"red": (0.5, 0.5)}}, "an object's number"),
        ({"silence": [root]}, "is the root"),
    ]:
        with pytest.raises(AcmnError, match=cause):
            predictor.ask(SCENE, COUNT, **intervention)
    with pytest.raises(AcmnError, match="more than one"):
        find_node(predictor.ask(SCENE, "the object behind the object").layout, "object")


def test_faithfulness_passes_true_groundings_and_fails_false_ones(predictor):
    split = reported_split(predictor.config)
    dataset, groundings = predictor.prepare(split), DataSplits(predictor.config).groundings(split)
    scores = faithfulness(predictor, dataset, groundings)
    assert scores["pointing/accuracy"] > 0.95 and 1 / 4 < scores["pointing/chance"] < 1 / 3
    assert scores["deletion/attended"] > scores["deletion/random"]

    def shifted(grounding):
        return grounding._replace(
            referents=lambda words: {w: (o + 1) % 3 for w, o in grounding.referents(words).items()}
        )

    wrong = {row: shifted(grounding) for row, grounding in groundings.items()}
    assert faithfulness(predictor, dataset, wrong)["pointing/accuracy"] < 0.05
