import json

import numpy as np
import pytest

import acmn
from acmn import AcmnError
from acmn.data.splits import DataSplits
from acmn.evaluation.faithfulness import faithfulness
from acmn.evaluation.true_maps import first_astray
from acmn.explain.drawing import Text
from acmn.explain.layout import draw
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


def test_an_intervention_is_told_in_the_answer_its_json_and_its_picture(
    predictor, command, scene_run, tmp_path
):
    plain = predictor.ask(SCENE, COUNT)
    red = find_node(plain.layout, "red")
    assert plain.intervention is None and "intervention" not in plain.to_json()
    pinned = predictor.ask(SCENE, COUNT, pin={"red": 1})
    assert pinned.to_json()["intervention"] == {
        "pinned": {str(red): 1},
        "silenced": [],
        "reparsed": False,
        "before": {"answer": "2", "confidence": plain.confidence},
    }
    assert {"pinned", "pinned here", "Before:", "After:"} <= set(words_in(pinned))
    assert words_in(predictor.ask(SCENE, COUNT, silence=["red"])).count("silenced") == 3
    assert predictor.ask(SCENE, COUNT, tree=plain.layout).intervention.is_reparsed
    (tmp_path / "scene.json").write_text(json.dumps(SCENE))
    printed = command("ask", scene_run, tmp_path / "scene.json", COUNT, "--pin", "red=1")
    assert f"node {red} is pinned to object 1. Before: 2 (" in printed and "After: 0 (" in printed


def words_in(answer):
    return [shape.text for group in draw(answer).groups for shape in group.shapes if isinstance(shape, Text)]


def test_under_a_pin_the_noun_s_own_words_cannot_reach_the_answer(predictor):
    red, blue = (
        predictor.ask(SCENE, COUNT.replace("red", colour), pin={colour: 2}) for colour in ("red", "blue")
    )
    assert red.probabilities == pytest.approx(blue.probabilities, abs=1e-5)


def test_a_node_with_no_object_shows_its_child_s_map_or_none_and_a_counted_set_is_a_set(predictor):
    shape = predictor.ask(SCENE, "What is the shape of the green object?").tree
    assert [own["attention"].argmax() for own in shape.nodes.values()] == [2, 2, 2]
    counting = predictor.ask(SCENE, COUNT)
    maps = {own["word"]: own["attention"] for own in counting.tree.nodes.values()}
    assert maps["things"] is None and counting.to_json()["tree"][0]["attention"] is None
    assert maps["left"] == pytest.approx([0, 0.5, 0.5], abs=0.1)


def test_a_wrong_answer_names_the_first_noun_that_left_its_object(predictor):
    split = reported_split(predictor.config).only_examples([0])
    grounding = DataSplits(predictor.config).groundings(split)[split.examples[0].row]
    (answer,) = predictor.explain(split)
    ((word, named),) = grounding.referents(answer.layout.parse.words).items()
    node = answer.layout.owners[word]
    moved = predictor.ask(answer.picture, answer.example.text, pin={node: (named + 1) % 3})
    assert (first_astray(answer, grounding), first_astray(moved, grounding)) == (None, node)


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
    assert scores["maps/all_true"] > 0.9 and scores["pins/followed"] > 0.9
    assert scores["deletion/attended"] > scores["deletion/random"]

    def shifted(grounding):
        return grounding._replace(
            referents=lambda words: {w: (o + 1) % 3 for w, o in grounding.referents(words).items()}
        )

    wrong = {row: shifted(grounding) for row, grounding in groundings.items()}
    assert faithfulness(predictor, dataset, wrong)["pointing/accuracy"] < 0.05
    false = {
        row: own._replace(involved=frozenset(), if_pinned=lambda *_: "9") for row, own in groundings.items()
    }
    scores = faithfulness(predictor, dataset, false)
    assert scores["maps/all_true"] == scores["pins/followed"] == 0
