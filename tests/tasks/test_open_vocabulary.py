"""Runs on the open input: with tiny random models, and the built-in ones with the real models."""

import json

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps
from skimage import data

import acmn
from acmn import AcmnError
from acmn.config import read_stored
from acmn.data.pictures import from_pixels
from acmn.data.splits import DataSplits
from acmn.model.encoders.geometry import overlap
from acmn.utils.built_in import BUILT_IN
from experiments import importance
from tests import samples
from tests.support import result_of, train

CUP = [170, 15, 240, 295]  # in the photograph's 600 by 400 pixels
SPOON = [320, 60, 105, 265]


def overlap_of(box, right, size=(600, 400)):
    return overlap(*(torch.from_numpy(from_pixels([own], size)) for own in (box, right))).item()


@pytest.fixture(scope="module")
def open_run(table, open_input, tmp_path_factory):
    settings = {"data.path": table, "train.epochs": 25, "train.batch_size": 20} | open_input
    return train(tmp_path_factory.mktemp("open-run"), "table", settings)


def test_it_learns_and_takes_the_inputs_own_weight_decay(open_run):
    assert result_of(open_run)["metrics"]["accuracy"] > 0.8
    assert (read_stored(open_run).image.input, read_stored(open_run).train.weight_decay) == ("open", 1.0)


def test_model_labelled_maps_cover_the_training_boxes_and_can_teach_hint(open_input, tmp_path):
    vqa = samples.write_vqa(tmp_path / "vqa", {"train2014": range(12)})
    settings = {"data.path": vqa, "train.max_steps": 2} | open_input
    plain = acmn.load(train(tmp_path / "plain", "vqa2", settings))
    maps = list(importance.maps_of(plain))
    assert [row["id"] for row in maps] == [example.id for example in DataSplits(plain.config).train.examples]
    assert all(row["importance"][-1] == 0 < max(row["importance"]) for row in maps)

    (tmp_path / "maps.jsonl").write_text("\n".join(map(json.dumps, maps)))
    hint = {"head.remedy": "hint", "head.importance": tmp_path / "maps.jsonl"}
    assert result_of(train(tmp_path / "hint", "vqa2", settings | hint))["count"]


def test_choices_may_be_answers_that_it_never_saw(open_run, pixel_run):
    question = open_run / "sample.png", "What color is the box?"
    answer = acmn.load(open_run).among(["mauve", " Red ", "taupe"]).ask(*question)
    assert set(answer.probabilities) == {"mauve", "Red", "taupe"}
    assert sum(answer.probabilities.values()) == pytest.approx(1)
    with pytest.raises(AcmnError, match="at least two different"):
        acmn.load(open_run).among(["red", "RED"])
    with pytest.raises(AcmnError, match="open input"):
        acmn.load(pixel_run).among(["red", "blue"])


def test_a_listener_learns_from_a_table_of_boxes_and_names_a_bad_one(open_input, tmp_path):
    rows = [
        (samples.save_square(tmp_path / f"{n}.png", "red").name, "the box", "8,8,12,12") for n in range(12)
    ]
    header = "image", "text", "box"
    settings = {"data.path": samples.write_csv(tmp_path / "boxes.csv", header, rows), "train.max_steps": 2}
    run = train(tmp_path / "run", "refer", settings | open_input)
    x, y, width, height = acmn.load(run).ask(tmp_path / "0.png", "the box").box
    assert min(x, y) >= 0 and max(x + width, y + height) <= 32.1

    samples.write_csv(tmp_path / "boxes.csv", header, [(name, text, "8,8") for name, text, _ in rows])
    with pytest.raises(AcmnError, match=r"row \d+: its box is '8,8'"):
        train(tmp_path / "other", "refer", settings | open_input)


def test_the_built_in_answerer_sees_the_photograph(coffee):
    answerer = acmn.load("acmn:answer")
    assert answerer.ask(coffee, "How many cups are there?").answer == "1"
    assert answerer.ask(data.chelsea(), "What animal is this?").answer == "cat"
    assert answerer.among(["espresso", "giraffe"]).ask(coffee, "What is in the cup?").answer == "espresso"
    missing = answerer.ask(coffee, "What color is the giraffe next to the cup?")
    assert missing.unmatched == ["giraffe"] and missing.answer


def test_the_built_in_listener_points_in_the_photographs_own_pixels(coffee, command, tmp_path):
    assert overlap_of(json.loads(command("ask", "acmn:refer", coffee, "the cup", "--json"))["box"], CUP) > 0.5

    # Twice as large, grey, and stored on its side with an EXIF tag that turns it back.
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = ImageOps.grayscale(Image.open(coffee).resize((1200, 800))).rotate(90, expand=True)
    turned.save(tmp_path / "phone.jpg", exif=exif)
    table = samples.write_csv(tmp_path / "table.csv", ("image", "text"), [("phone.jpg", "the spoon")])
    command("predict", "acmn:refer", table, "--out", tmp_path / "boxes.jsonl")
    box = json.loads((tmp_path / "boxes.jsonl").read_text())["box"]
    assert overlap_of((np.array(box) / 2).tolist(), SPOON) > 0.5


def test_eval_checks_the_maps_and_the_pins_against_annotated_boxes(coffee, command, refusal, tmp_path):
    rows = [(coffee, "the cup", ",".join(map(str, CUP))), (coffee, "the spoon", ",".join(map(str, SPOON)))]
    table = samples.write_csv(tmp_path / "table.csv", ("image", "text", "box"), rows)

    def evaluate(how, *names):
        instances = {
            "images": [{"id": 1, "file_name": coffee.name, "width": 600, "height": 400}],
            "categories": [{"id": id, "name": name} for id, name in enumerate(names)],
            "annotations": [
                {"id": id, "image_id": 1, "category_id": id, "bbox": box}
                for id, box in enumerate((CUP, SPOON))
            ],
        }
        (tmp_path / "boxes.json").write_text(json.dumps(instances))
        data = "--data.path", table, "--split", "all"
        return how("eval", "acmn:refer", *data, "--boxes", tmp_path / "boxes.json", "--json")

    true = json.loads(evaluate(command, "cup", "spoon"))["faithfulness"]
    assert (true["pointing/accuracy"], true["maps/none_on_another_object"], true["pins/followed"]) == (
        1,
        1,
        1,
    )
    assert json.loads(evaluate(command, "spoon", "cup"))["faithfulness"]["pointing/accuracy"] == 0
    assert "names a category" in evaluate(refusal, "dog", "cat")


def test_a_built_in_run_is_a_start_and_is_never_written(coffee, refusal, tmp_path):
    before = {path: path.stat().st_mtime_ns for path in BUILT_IN.rglob("*")}
    run = train(
        tmp_path / "run",
        "table",
        {
            "data.path": samples.write_table(tmp_path, images=4),
            "train.init": "acmn:answer",
            "train.max_steps": 1,
        },
    )
    assert acmn.load(run).ask(data.chelsea(), "What animal is this?").answer == "cat"
    assert "cannot be written" in refusal("train", "--out", "acmn:answer")
    assert "there are acmn:answer and acmn:refer" in refusal("ask", "acmn:other", coffee, "What?")
    assert before == {path: path.stat().st_mtime_ns for path in BUILT_IN.rglob("*")}
