import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from PIL import Image

from acmn import AcmnError
from acmn.build import build_input
from acmn.config import resolve
from acmn.data.example import Example, Split
from acmn.data.inputs import pretrained
from acmn.data.inputs.pixels import PixelInput
from acmn.data.inputs.scenes import scene_regions
from acmn.data.pictures import open_image
from tests.support import make_scene, reported_split


def pixel_input():
    return PixelInput(resolve("sort-of-clevr", {"image.height": 16, "image.width": 16}), torch.device("cpu"))


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / f"{shade}.png" for shade in range(70)]
    for shade, path in enumerate(paths):
        Image.new("RGB", (20, 20), (shade,) * 3).save(path)
    return Split("s", "table.csv", [Example("", i, "?", row=i + 2) for i in range(70)], paths)


def test_a_changed_image_misses_the_cache(files, tmp_path):
    pixels = pixel_input()
    assert pixels.encode(files, tmp_path / "cache")[3].max() == 3
    Image.new("RGB", (20, 20), (200,) * 3).save(files.pictures[3])
    assert pixels.encode(files, tmp_path / "cache")[3].max() == 200


def test_an_image_of_equal_size_and_time_is_known_by_its_content(tmp_path):
    path = tmp_path / "a.bmp"
    split = Split("s", "", [Example("", 0, "?")], [path])
    for shade in (10, 20):
        Image.new("RGB", (20, 20), (shade,) * 3).save(path)
        os.utime(path, (1, 1))
        time.sleep(0.03)
        assert pixel_input().encode(split, tmp_path / "cache")[0].max() == shade


def test_an_unchanged_image_is_not_opened_again(files, tmp_path, monkeypatch):
    time.sleep(0.03)
    pixel_input().encode(files, tmp_path / "cache")
    monkeypatch.setattr(Image, "open", None)
    assert pixel_input().encode(files, tmp_path / "cache")[69].max() == 69


@pytest.mark.parametrize(
    "damage", [os.remove, lambda path: os.truncate(path, 50)], ids=["missing", "cut off"]
)
def test_a_bad_image_is_named_with_its_row(files, tmp_path, damage):
    damage(files.pictures[5])
    with pytest.raises(AcmnError, match=r"table\.csv, row 7: cannot read .*5\.png"):
        pixel_input().encode(files, tmp_path / "cache")


@pytest.mark.parametrize(
    ("image", "suffix", "expected"),
    [
        (Image.new("L", (4, 4), 100), ".png", (100, 100, 100)),
        (Image.new("I;16", (4, 4), 100 * 256), ".png", (100, 100, 100)),
        (Image.new("I;16", (4, 4), 100 * 256), ".pgm", (100, 100, 100)),
        (Image.new("I", (4, 4), 100 * 256), ".tiff", (100, 100, 100)),
        (Image.new("F", (4, 4), 100 / 255), ".tiff", (100, 100, 100)),
        (Image.new("RGBA", (4, 4), (0, 0, 0, 0)), ".png", (255, 255, 255)),
        (Image.new("CMYK", (4, 4), (0, 255, 255, 0)), ".tiff", (255, 0, 0)),
    ],
)
def test_images_are_read_as_a_viewer_shows_them(tmp_path, image, suffix, expected):
    image.save(tmp_path / f"image{suffix}")
    assert open_image(tmp_path / f"image{suffix}").getpixel((0, 0)) == expected


@pytest.mark.parametrize(
    ("mode", "value"), [("I", -1000), ("I", 70_000), ("I", 200), ("F", 3.5), ("F", np.nan)]
)
def test_grey_values_with_no_known_white_are_refused(tmp_path, mode, value):
    Image.new(mode, (4, 4), value).save(tmp_path / "deep.tiff")
    with pytest.raises(AcmnError, match=r"deep\.tiff: its grey values run from"):
        open_image(tmp_path / "deep.tiff")


def test_a_photograph_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "turned.jpg", exif=exif)
    assert open_image(tmp_path / "turned.jpg").size == (20, 40)


def test_backbone_features_equal_the_stock_model_and_any_other_setting_misses_the_cache(
    resnet, small_clevr, tmp_path
):
    from transformers import ResNetModel

    other = ResNetModel.from_pretrained(resnet)
    stock = ResNetModel.from_pretrained(resnet).eval()
    torch.nn.init.normal_(next(other.parameters()))
    other.save_pretrained(tmp_path / "other")
    base = {"data.path": str(small_clevr), "image.backbone": str(resnet), "image.precision": "float32"}
    base |= {"image.height": 64, "image.width": 96}
    changes = [
        {},
        {"image.backbone": str(tmp_path / "other")},
        {"image.precision": "bfloat16"},
        {"image.stage": 2},
    ]
    features = []
    for change in changes:
        config = resolve("clevr-paper", base | change)
        split = reported_split(config)
        features.append(build_input(config, torch.device("cpu")).encode(split, tmp_path / "cache"))
    assert len(list((tmp_path / "cache").glob("*.rows"))) == len(changes)

    pixels = torch.tensor(np.array(Image.open(split.pictures[0]).convert("RGB"))) / 255
    pixels = (pixels - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    expected = stock(pixels.permute(2, 0, 1)[None]).last_hidden_state[0].permute(1, 2, 0)
    assert features[0][0].dtype == np.float16
    np.testing.assert_allclose(
        features[0][0], torch.nn.functional.normalize(expected, dim=-1).detach(), atol=2e-3
    )


def test_a_backbone_that_is_not_a_resnet_is_refused(resnet, tmp_path):
    folder = shutil.copytree(resnet, tmp_path / "vit")
    (folder / "config.json").write_text('{"model_type": "vit"}')
    config = resolve("clevr", {"image.backbone": str(folder), "image.precision": "float32"})
    with pytest.raises(AcmnError, match="it is a vit"):
        build_input(config, torch.device("cpu"))


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        (make_scene(("pink", "cube", 0)), "object 0 has the color 'pink'"),
        (make_scene(), "it has 0 objects"),
        ({"objects": make_scene(("red", "cube", 0))["objects"]}, "has no 'directions'"),
        ({"scenes": [{}, {}]}, "holds 2 scenes"),
    ],
)
def test_a_bad_scene_is_named(scene, cause):
    with pytest.raises(AcmnError, match=cause):
        scene_regions(scene)


DOWNLOADED = """
import socket, torch
from acmn.data.inputs.text_model import TextModel

def refuse(*_):
    raise SystemExit("it asked the hub")

socket.getaddrinfo = socket.socket.connect = refuse
print(TextModel("lab/tiny", torch.device("cpu")).encode([["awful"]], None).shape)
"""


def test_a_downloaded_model_is_loaded_without_asking_the_hub(models, tmp_path):
    stored, commit = tmp_path / "models--lab--tiny", "0" * 40
    shutil.copytree(models["roberta"], stored / "snapshots" / commit)
    (stored / "refs").mkdir()
    (stored / "refs" / "main").write_text(commit)
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "0"}
    environment["HF_HUB_DISABLE_TELEMETRY"] = "1"  # The hub's client has calls of its own.
    done = subprocess.run([sys.executable, "-c", DOWNLOADED], env=environment, capture_output=True, text=True)
    assert done.stdout.strip() == "(1, 2, 16)", done.stderr[-2000:]


def test_a_missing_model_folder_is_named(tmp_path):
    config = resolve("clevr", {"image.backbone": str(tmp_path / "gone"), "image.precision": "float32"})
    with pytest.raises(AcmnError, match="gone does not exist"):
        build_input(config, torch.device("cpu"))


LAYERS = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION_MODELS = {
    "swin": {
        "image_size": 32,
        "patch_size": 4,
        "embed_dim": 8,
        "depths": [1, 1],
        "num_heads": [1, 1],
        "window_size": 2,
    },
    "vit_mae": LAYERS | {"image_size": 32, "patch_size": 8},
    "siglip_vision_model": LAYERS | {"image_size": 32, "patch_size": 8},
    "dinov2": LAYERS | {"image_size": 32, "patch_size": 8},
}


def patch_input(architecture, folder, **settings):
    from transformers import AutoConfig, AutoModel

    torch.manual_seed(0)
    AutoModel.from_config(AutoConfig.for_model(architecture, **VISION_MODELS[architecture])).save_pretrained(
        folder
    )
    sizes = {"image.height": 32, "image.width": 32, "image.patches": 4, "image.precision": "float32"}
    config = resolve("sort-of-clevr", sizes | {"image.input": "patches", "image.backbone": folder} | settings)
    return build_input(config, torch.device("cpu"))


@pytest.mark.parametrize("architecture", VISION_MODELS)
def test_a_patch_stays_where_it_is_in_any_architecture(architecture, tmp_path, capsys):
    patches = patch_input(architecture, tmp_path)
    assert "has no preprocessor_config.json" in capsys.readouterr().err
    pixels = np.full((2, 32, 32, 3), 128, np.uint8)
    pixels[1, :8, 24:] = np.random.default_rng(0).integers(0, 255, (8, 8, 3))
    plain, marked = patches.describe(pixels)[:, 1:].astype(float)
    assert np.linalg.norm(marked - plain, axis=1).argmax() == 3


def test_a_model_with_no_class_token_is_summed_up_by_its_own_pooler(tmp_path):
    patches = patch_input("siglip_vision_model", tmp_path)
    pixels = np.random.default_rng(0).integers(0, 255, (1, 32, 32, 3), np.uint8)
    pooled = patches.model(torch.tensor(pixels).permute(0, 3, 1, 2) / 127.5 - 1).pooler_output
    np.testing.assert_allclose(
        patches.describe(pixels)[:, 0], torch.nn.functional.normalize(pooled), atol=2e-3
    )
    assert not patch_input("siglip_vision_model", tmp_path, **{"image.assume": "vit"}).pools


def test_each_device_has_its_own_copy_of_a_model(models):
    first = pretrained.load(str(models["vit"]), torch.device("cpu")).model
    pretrained.load(str(models["vit"]), torch.device("meta"))
    assert first.device.type == "cpu"
