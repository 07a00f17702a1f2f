import json
import os

import pytest
import torch

import acmn
from acmn import AcmnError
from acmn.config import resolve
from acmn.data.inputs.scenes import SceneInput
from acmn.data.splits import DataSplits
from acmn.heads.answer.paraphrases import bare
from acmn.heads.answer.task import Answering
from tests.samples import save_square, write_csv, write_table
from tests.support import make_scene, result_of, train

HEADER = ("image", "question", "answer")


def test_sizes_and_epochs_follow_the_data_and_are_stored(table, tmp_path):
    config = acmn.load(
        train(tmp_path, "table", {"data.path": table, "image.input": "pixels", "train.max_steps": 1})
    ).config
    assert (config.image.height, config.image.width, config.train.epochs) == (32, 32, 30)


def test_a_missing_image_is_named_with_its_row_before_anything_is_stored(tmp_path):
    table = write_table(tmp_path / "data")
    for number in range(0, 30, 7):
        os.rename(tmp_path / "data" / f"{number}.png", tmp_path / "away.png")
        with pytest.raises(
            AcmnError, match=rf"table\.csv, row {2 + 2 * number}: cannot read .*{number}\.png"
        ):
            train(tmp_path / "run", "table", {"data.path": table, "image.input": "pixels"})
        os.rename(tmp_path / "away.png", tmp_path / "data" / f"{number}.png")
    assert not list((tmp_path / "run").glob("[!.]*"))


def test_init_keeps_the_old_weights_and_ids_and_grows_both_tables(run_of, command, tmp_path):
    rows = [
        (save_square(tmp_path / f"{n}.png", "black"), "Which shade is the box?", "black") for n in range(9)
    ]
    table, old = write_csv(tmp_path / "t.csv", HEADER, rows), acmn.load(run_of("table"))
    tuning = ["--init", run_of("table"), "--train.max_steps=1", "--train.lr=1e-9", "--wandb.mode=disabled"]
    command("train", "table", "--data.path", table, "--out", tmp_path / "run", *tuning)
    new = acmn.load(tmp_path / "run")
    assert new.answers == [*old.answers, "black"]
    assert new.preprocessor.vocabulary.words == [*old.preprocessor.vocabulary.words, "which", "shade"]
    for before, after in zip(old.model.parameters(), new.model.parameters(), strict=True):
        torch.testing.assert_close(
            torch.atleast_1d(after)[: len(torch.atleast_1d(before))], torch.atleast_1d(before)
        )


def test_init_refuses_another_model(run_of, table, tmp_path):
    with pytest.raises(AcmnError, match="has another model"):
        train(tmp_path, "table", {"data.path": table, "train.init": run_of("table"), "model.state": 9})


def test_a_frozen_text_encoder_replaces_the_embeddings(table, models, tmp_path):
    settings = {"data.path": table, "image.input": "pixels", "train.epochs": 10, "train.batch_size": 8}
    run = train(tmp_path, "table", settings | {"text.encoder": models["roberta"]})
    assert result_of(run)["metrics"]["accuracy"] > 0.9
    assert acmn.load(run).ask(run / "sample.png", "Which hue?").unknown_words == []


def test_a_diagnosis_shows_what_the_images_are_worth(run_of, command, tmp_path):
    metrics = json.loads(command("diagnose", run_of("table"), "--out", tmp_path, "--json"))["metrics"]
    blind = [metrics[key] for key in ("shuffled_images", "baseline/question_only", "baseline/prior")]
    assert metrics["accuracy"] > 0.9 and max(blind) < 0.8 and "baseline/inverted_prior" in metrics
    assert (tmp_path / "answers.png").stat().st_size > 1000


def test_a_wording_that_is_kept_out_is_not_trained_on_in_any_form(small_clevr, tmp_path):
    def texts(settings):
        config = resolve("clevr-humans", {"data.format": "clevr", "data.path": small_clevr} | settings)
        augment = Answering.build_augmentation(config, SceneInput(config, torch.device("cpu")))
        train = DataSplits(config).train
        return [example.text for example in augment(train, Answering.name_answers(config, train)).examples]

    everything = texts({})
    # One of the data's own, and one that only the generator makes.
    banned = [everything[0], everything[-1]]
    (tmp_path / "out.txt").write_text("\r\n\r\n".join(f" {text.upper().rstrip('?')} " for text in banned))
    kept = texts({"data.without_texts": tmp_path / "out.txt"})
    assert kept == [text for text in everything if bare(text) not in set(map(bare, banned))]
    (tmp_path / "out.txt").write_text("\n")
    with pytest.raises(AcmnError, match="is empty"):
        texts({"data.without_texts": tmp_path / "out.txt"})


def test_a_run_is_taught_a_new_answer_and_keeps_the_old(clevr, command, tmp_path):
    settings = {
        "data.path": clevr,
        "train.epochs": 2,
        "train.batch_size": 48,
        "data.without_answers": "cylinder",
    }
    run = train(tmp_path / "run", "clevr-scenes", settings)
    rows = []
    for number, colour in enumerate(["red", "blue", "green", "yellow", "red"]):
        others = [(other, "cube", x) for x, other in enumerate(["red", "blue", "green"]) if other != colour]
        (tmp_path / f"{number}.json").write_text(
            json.dumps(make_scene(*others, (colour, "cylinder", number - 3)))
        )
        rows.append((f"{number}.json", f"What shape is the {colour} object?", "cylinder"))
    lessons = write_csv(tmp_path / "lessons.csv", HEADER, rows)
    assert "cylinder" in command("teach", run, lessons, "--out", tmp_path / "taught")
    assert result_of(run)["metrics"]["accuracy/query_shape"] < 0.75
    assert result_of(tmp_path / "taught")["metrics"]["accuracy/query_shape"] > 0.9
