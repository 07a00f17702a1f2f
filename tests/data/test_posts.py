import shutil
from collections import Counter

import numpy as np
import pytest
import torch

from acmn import AcmnError
from acmn.config import resolve
from acmn.data.cleaning import STEPS, cleaner
from acmn.data.example import Example, Split
from acmn.data.formats import format_of
from acmn.data.formats.mvsa import read_texts
from acmn.data.inputs.frozen import FrozenEncoders
from acmn.heads.sentiment.streams import build_streams
from parsers import load_parser, make_tree
from tests.samples import write_csv

TWEET = "RT @ann: café #fun 24 😀 https://t.co/a#b"


def whole(path, **settings):
    config = resolve("sentiment", {"data.path": str(path)} | settings)
    return format_of(config).read(config, "train")


def test_labels_are_pooled_and_conflicts_counted(tmp_path):
    pairs = [
        ("Positive", "positive"),
        ("neutral", "NEGATIVE"),
        ("positive", "negative"),
        ("neutral", "neutral"),
    ]
    rows = [("" if n else "a.png", "Hi" if n < 3 else "", *pair) for n, pair in enumerate(pairs)]
    split = whole(write_csv(tmp_path / "t.csv", ("image", "text", "Text_Label", "image label"), rows))
    assert [e.answer for e in split.examples] == ["positive", "negative", "neutral"]
    assert list(split.left_out.values()) == [1] and split.pictures[1:] == [None, None]


def test_textblob_labels_only_what_has_no_label(tmp_path):
    rows = [("", "a terrible day", ""), ("", "a terrible day", "positive"), ("", "a table", "")]
    table = write_csv(tmp_path / "t.csv", ("image", "text", "label"), rows)
    labels = [e.answer for e in whole(table, **{"head.textblob": True}).examples]
    assert labels == ["negative", "positive", "neutral"] and whole(table).examples[0].answer is None


def test_mvsa_multiple_goes_by_the_majority(mvsa, tmp_path):
    root = shutil.copytree(mvsa, tmp_path / "mvsa")
    (root / "data" / "1.jpg").write_bytes(b"")
    (root / "labelResultAll.txt").write_text(
        "ID\ttext,image\ttext,image\ttext,image\n"
        "1\tpositive,neutral\tnegative,neutral\tpositive,negative\n"
        "2\tpositive,neutral\tnegative,neutral\tneutral,neutral\n"
    )
    split = whole(root)
    assert [(e.id, e.answer) for e in split.examples] == [("1", "positive")] and split.pictures == [None]
    for row, cause in {
        "1\tpositive,hapy": "the label 'hapy'",
        "1\tpositive,neutral\tgood,neutral": "the label 'good'",
        "l\tpositive,neutral": "it needs a number",
    }.items():
        (root / "labelResultAll.txt").write_text(f"ID\ttext,image\n{row}\n2\tneutral,neutral\n")
        with pytest.raises(AcmnError, match=f"row 2: {cause}"):
            whole(root)


@pytest.mark.parametrize("encoding", ["gb18030", "utf-8"])
def test_a_text_that_is_valid_in_two_encodings_follows_the_others(tmp_path, encoding):
    texts = ["(笑)", "so “fine”…"]
    for number, text in enumerate(texts):
        (tmp_path / str(number)).write_bytes(text.encode(encoding))
    assert read_texts(sorted(tmp_path.iterdir())) == texts


def test_all_of_mvsa_single_is_read_and_parsed(real_data):
    root = real_data("mvsa-single")
    files = sorted(root.glob("data/*.txt"))
    texts = read_texts(files)
    assert texts == [file.read_bytes().decode("gb18030").strip(" \r\n\t") for file in files]
    assert Counter(e.answer for e in whole(root).examples) == {
        "positive": 2683,
        "negative": 1358,
        "neutral": 470,
    }
    assert len(list(load_parser().parse(texts))) == 4869


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("links", "RT @ann: café #fun 24 😀"),
        ("handles", "café #fun 24 😀 https://t.co/a#b"),
        ("hashes", "RT @ann: café fun 24 😀 https://t.co/a b"),
        ("numbers", "RT @ann: café #fun 😀 https://t.co/a#b"),
        ("emoji", "RT @ann: café #fun 24 https://t.co/a#b"),
        ("non_ascii", "RT @ann: caf #fun 24 https://t.co/a#b"),
    ],
)
def test_each_cleaning_step_is_an_option(step, expected):
    clean = cleaner(resolve("sentiment", {f"clean.{name}": name == step for name in STEPS}))
    assert clean(TWEET).split() == expected.split()


def test_pruning_a_post_keeps_negation_and_feeling_under_one_root():
    (parse,) = load_parser().parse(["The film was not good. What an awful ending!"])
    tree = make_tree(parse, "content")
    assert {"not", "good", "awful"} <= {parse.words[anchor] for anchor in tree.anchors}
    assert tree.parents.count(-1) == 1 and "The" not in {parse.words[anchor] for anchor in tree.anchors}


def frozen_with(**streams):
    settings = {f"streams.{name}": None for name in ("clip_image", "text", "tone")} | {"text.encoder": None}
    settings |= {"image.height": 32, "image.width": 32, "image.precision": "float32"}
    settings |= {f"streams.{name}": str(model) for name, model in streams.items()}
    return FrozenEncoders(None, build_streams(resolve("sentiment", settings), torch.device("cpu")))


@pytest.mark.parametrize("name", ["clip", "siglip"])
def test_paired_streams_equal_the_stock_models_vectors(models, name):
    from transformers import AutoModel, AutoTokenizer
    from transformers.image_utils import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

    pixels = np.random.default_rng(0).integers(0, 255, (32, 32, 3), np.uint8)
    split = Split("s", "", [Example("", 0, "")], [pixels])
    frozen = frozen_with(clip_image=models[name], clip_text=models[name])
    _, streams = frozen.encode(split, [["plain", "awful"]], np.zeros(1, int), None)

    stock, tokenizer = AutoModel.from_pretrained(models[name]), AutoTokenizer.from_pretrained(models[name])
    mean, deviation = map(torch.tensor, (OPENAI_CLIP_MEAN, OPENAI_CLIP_STD) if name == "clip" else (0.5, 0.5))
    planes = (torch.tensor(pixels) / 255 - mean) / deviation
    tokens = tokenizer(["plain awful"], padding="max_length", max_length=40, return_tensors="pt")
    expected = stock(**tokens, pixel_values=planes.permute(2, 0, 1)[None])
    for ours, theirs in (
        (streams["clip_image"], expected.image_embeds),
        (streams["clip_text"], expected.text_embeds),
    ):
        np.testing.assert_allclose(ours[:, : theirs.shape[1]], theirs.detach(), atol=2e-3)


def test_a_words_vector_does_not_depend_on_the_texts_beside_it(models, tmp_path):
    model, texts = (
        frozen_with(text=models["roberta"]).streams["text"],
        [["a"] * 60, ["awful", "days"], ["hi"]],
    )
    together, alone = model.encode(texts, tmp_path), model.encode(texts[1:2], None)
    assert together.counts.tolist() == [61, 3, 2]
    np.testing.assert_allclose(together[1], alone[0], atol=2e-3)


def test_faces_are_found_and_a_picture_without_any_gives_zero(resnet):
    from skimage import data

    pictures = [data.astronaut(), np.zeros((90, 90, 3), np.uint8), np.zeros((4, 9, 3), np.uint8)]
    faces = frozen_with(faces=resnet).streams["faces"].summarise(Split("s", "", [], pictures))
    assert np.linalg.norm(faces[0]) > 0.9 and not faces[1:].any()


def test_a_model_of_the_wrong_kind_is_named(models, resnet):
    with pytest.raises(AcmnError, match="does not read images"):
        frozen_with(places=models["roberta"])
    with pytest.raises(AcmnError, match="does not read text"):
        frozen_with(text=resnet)
