import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

from acmn import AcmnError
from acmn.build import build_input
from acmn.config import resolve
from acmn.data.example import Example, Split
from acmn.data.inputs.pixels import PixelInput
from acmn.data.inputs.scenes import scene_regions
from acmn.data.parts import read_split
from acmn.data.pictures import open_image
from tests.support import make_scene


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / f"{shade}.png" for shade in range(70)]
    for shade, path in enumerate(paths):
        Image.new("RGB", (20, 20), (shade,) * 3).save(path)
    return Split("s", "table.csv", [Example("", i, "?", row=i + 2) for i in range(70)], paths)


def test_a_changed_image_misses_the_cache(files, tmp_path):
    pixels = PixelInput((16, 16))
    assert pixels.encode(files, tmp_path / "cache")[3].max() == 3
    Image.new("RGB", (20, 20), (200,) * 3).save(files.pictures[3])
    os.utime(files.pictures[3], (1, 1))
    assert pixels.encode(files, tmp_path / "cache")[3].max() == 200


@pytest.mark.parametrize(
    "damage", [os.remove, lambda path: os.truncate(path, 50)], ids=["missing", "cut off"]
)
def test_a_bad_image_is_named_with_its_row(files, tmp_path, damage):
    damage(files.pictures[5])
    with pytest.raises(AcmnError, match=r"table\.csv, row 7: cannot read .*5\.png"):
        PixelInput((16, 16)).encode(files, tmp_path / "cache")


@pytest.mark.parametrize(
    ("image", "suffix", "expected"),
    [
        (Image.new("L", (4, 4), 100), ".png", (100, 100, 100)),
        (Image.new("I;16", (4, 4), 100 * 256), ".png", (100, 100, 100)),
        (Image.new("RGBA", (4, 4), (0, 0, 0, 0)), ".png", (255, 255, 255)),
        (Image.new("CMYK", (4, 4), (0, 255, 255, 0)), ".tiff", (255, 0, 0)),
    ],
)
def test_images_are_read_as_a_viewer_shows_them(tmp_path, image, suffix, expected):
    image.save(tmp_path / f"image{suffix}")
    assert open_image(tmp_path / f"image{suffix}").getpixel((0, 0)) == expected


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
        split = read_split(config)
        features.append(build_input(config.image, torch.device("cpu")).encode(split, tmp_path / "cache"))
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
        build_input(config.image, torch.device("cpu"))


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
from acmn.data.frozen import TextModel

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
        build_input(config.image, torch.device("cpu"))
