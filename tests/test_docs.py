"""The manual's commands and programs, run in the order of its pages on small data."""

import json
import re
import shlex
import shutil
from pathlib import Path

from acmn.config import PRESETS
from acmn.plugins import LOADED_FILES
from acmn.registry import ADDED_SECTIONS, SECTION_ORIGINS, TABLES
from tests import samples
from tests.support import make_scene, options, write_clevr, write_shifts

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [
    README,
    *(ROOT / link for link in re.findall(r"^\| \[.*?\]\((docs/.*?)\)", README.read_text(), re.M)),
]
SHORT = {"train.max_steps": 2}
DRAWN = {"data.train_images": 12, "data.test_images": 3}


def lay_out(folder, clevr, mvsa):
    """What the pages take the reader to have."""
    for name, path in {"CLEVR_v1.0": clevr, "experiments": ROOT / "experiments"}.items():
        (folder / name).symlink_to(path)
    shutil.copytree(mvsa, folder / "MVSA_Single")
    ids = list(range(1, 46))
    (folder / "folds.json").write_text(
        json.dumps([{"train": ids[:30], "val": ids[30:40], "test": ids[40:]}] * 2)
    )
    for name, colours in (("mine", samples.COLOURS), ("more", ("black", "red"))):
        samples.write_table(folder / name, colours=colours)
    samples.write_vqa(
        folder / "VQA", {"train2014": range(100), "val2014": range(100, 120), "test2015": [131]}
    )
    write_shifts(clevr, folder / "same")
    write_shifts(write_clevr(folder / "other", train=15, val=1), folder / "other")
    (folder / "closure").symlink_to(folder / "same" / "closure")
    (folder / "humans").symlink_to(folder / "other" / "humans")
    samples.write_refcoco(folder / "refcoco")
    samples.write_classes(folder / "omniglot")
    samples.write_classes(folder / "my-classes", classes=3)
    (folder / "scene.json").write_text(json.dumps(make_scene(("cyan", "cube", 0), ("red", "sphere", 2))))
    lesson = "scene.json", "What color is the cube?", "cyan"
    samples.write_csv(folder / "lessons.csv", ("image", "question", "answer"), [lesson])
    samples.save_square(folder / "photo.jpg", "red")


def test_every_command_and_program_runs(
    command, small_clevr, mvsa, resnet, models, tmp_path, monkeypatch, request
):
    lay_out(tmp_path, small_clevr, mvsa)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WANDB_MODE", "disabled")
    for table in TABLES.values():  # The pages add rows, and the worked example replaces one.
        monkeypatch.setattr(table, "_added", {})
        monkeypatch.setattr(table, "origins", {})
    for registered in (ADDED_SECTIONS, SECTION_ORIGINS, LOADED_FILES):
        request.addfinalizer(registered.clear)
    backbone = {"image.backbone": resnet, "image.stage": 2, "image.channels": 8}
    streams = {"streams.clip_image": models["siglip"], "image.backbone": models["siglip"], "image.patches": 2}
    streams |= dict.fromkeys(("text.encoder", "streams.text", "streams.tone"), models["roberta"])
    stand_ins = dict.fromkeys(("table", "vqa2", "vqa-cp"), backbone) | {"few-shot": {"episodes.count": 10}}
    stand_ins["clevr-humans"] = {"data.generated": 2}
    stand_ins["sentiment"] = streams | {"image.height": 32, "image.width": 32}

    ran = set()
    for page in PAGES:
        for language, block in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S):
            if language in ("python", "yaml") and block.startswith("# "):
                Path(block.split()[1]).write_text(block)
            elif "acmn:" in block:
                continue  # They have a test of their own.
            elif language == "python":
                exec(block, {})
            for line in re.findall(r"(?:^|\.venv/bin/)acmn (.*)", block * (language == "sh"), re.M):
                words = shlex.split(line, comments=True)
                if words[0] in ("train", "sweep"):
                    own = stand_ins.get(words[1], {}) if words[1] in PRESETS else DRAWN
                    words += options(SHORT | (backbone if "refcoco" in words else own))
                elif "lessons.csv" in words:
                    words += ["--train.epochs=40", "--train.lr=0.01"]
                command(*words, *["--count=2"] * (words[0] == "sweep"))
                ran.add(words[0])
    assert len(ran) == 11  # all but `parse`, `serve` and `data`, which have their own tests


def test_the_built_in_runs_commands_and_programs_run(command, coffee, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(coffee, "coffee.png")
    ran = 0
    for page in PAGES:
        for language, block in re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.M | re.S):
            if "acmn:" in block and language == "python":
                exec(block, {})
            for line in re.findall(r"^acmn (\w+ acmn:.*)", block, re.M):
                command(*shlex.split(line, comments=True))
                ran += 1
    assert ran >= 4


def test_the_parsers_page_shows_what_it_prints(command):
    line, shown = re.search(r"\$ acmn (.*?)\n(.*?)```", (ROOT / "docs/parser.md").read_text(), re.S).groups()
    assert command(*shlex.split(line)).strip() == shown.strip()


def test_the_readme_lists_every_page_and_no_link_is_broken():
    assert set(PAGES[1:]) == set((ROOT / "docs").glob("*.md"))
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], anchor
