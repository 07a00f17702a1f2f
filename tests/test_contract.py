"""Every row of every table trains, is stored and answers, in both precisions and on each device present."""

import ast
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch

import acmn
from acmn.build import Sizes
from acmn.config import resolve
from acmn.data.splits import DataSplits
from acmn.data.vocabulary import Vocabulary
from acmn.registry import ABLATIONS, FORMATS, INPUTS, TABLES, TASKS
from acmn.schema import all_traits
from acmn.training.auto import resolve_input, resolve_sizes
from acmn.training.distributed import Distributed
from acmn.training.overlap import OverlappedStep
from acmn.training.step import TrainStep
from acmn.utils.files import cache_dir
from acmn.utils.tensors import load_tensors, save_tensors
from parsers import load_parser
from tests import samples
from tests.support import write_shifts

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]
OPTION_OF = {traits.choices.kind: name for name, traits in all_traits().items() if traits.choices}
ROWS = [(kind, name) for kind, table in TABLES.items() for name in table.own_rows]
# What no table lists, but has a path of its own through mixed precision.
SWITCHES = [
    ("switch", name)
    for name in (
        "text.encoder",
        "model.regat",
        "model.merge",
        "model.context",
        "head.readout",
        "head.readout tree",
    )
]
SLIM = {f"model.{width}": 12 for width in ("embedding", "lstm", "cell", "fusion", "state", "classifier")}
DRAWN = {"data.train_images": 3, "data.test_images": 1, "train.binding": 1}


@pytest.fixture(scope="module")
def recipe(small_clevr, table, mvsa, resnet, models, open_input, tmp_path_factory):
    """A preset and settings under which a row can act."""
    root = tmp_path_factory.mktemp("contract")
    backbone = {"image.backbone": resnet, "image.stage": 2, "image.channels": 8}
    pixels = {"image.input": "pixels"}
    vqa = samples.write_vqa(root / "vqa", {"train2014": range(8)})
    streams = {
        "streams.clip_image": models["siglip"],
        "streams.text": models["roberta"],
        "streams.tone": None,
    }
    posts = (
        "sentiment",
        {"data.path": mvsa, "text.encoder": None}
        | streams
        | pixels
        | {"image.height": 32, "image.width": 32},
    )
    scenes = {"data.path": small_clevr}
    classes = "few-shot", {"data.path": samples.write_classes(root / "classes", 12, 3)}
    refcoco = "refer", {"data.path": samples.write_refcoco(root / "refcoco")} | backbone
    special = {
        ("task", "sentiment"): posts,
        ("task", "refer"): ("refer", scenes),
        ("task", "speak"): ("speak", scenes),
        ("task", "few-shot"): classes,
        ("format", "shifted-looks"): ("sort-of-clevr", DRAWN | {"image.input": "labels"}),
        ("format", "blocks"): ("blocks", DRAWN),
        ("format", "table"): ("table", {"data.path": table} | pixels),
        ("format", "clevr"): ("clevr-scenes", scenes),
        ("format", "clevr-humans"): (
            "clevr-humans",
            {"data.path": write_shifts(small_clevr, root) / "humans"},
        ),
        ("format", "closure"): ("clevr-scenes", {"data.path": root / "closure", "data.images": small_clevr}),
        ("format", "vqa2"): ("vqa2", {"data.path": vqa} | pixels),
        ("format", "vqa-cp"): (
            "vqa-cp",
            {"data.path": samples.write_vqa(root / "cp", {"train": range(8), "test": [9]}, bare=True)}
            | pixels,
        ),
        ("format", "daquar"): ("table", {"data.path": samples.write_daquar(root / "daquar")} | pixels),
        ("format", "coco-qa"): ("table", {"data.path": samples.write_coco_qa(root / "coco")} | pixels),
        ("input", "open"): ("table", {"data.path": table} | open_input),
        ("format", "mvsa"): posts,
        ("format", "refcoco"): refcoco,
        ("format", "clevr-expressions"): ("refer", scenes),
        ("format", "omniglot"): ("few-shot", {"data.path": samples.write_omniglot(root / "omniglot")}),
        ("format", "class-folders"): classes,
        ("input", "backbone"): ("sort-of-clevr", DRAWN | backbone),
        ("input", "boxes"): refcoco,
        ("input", "patches"): ("sort-of-clevr", DRAWN | {"image.backbone": models["vit"]}),
        ("input", "scenes"): ("clevr-scenes", scenes),
        ("input", "bottom-up"): (
            "vqa2",
            {"data.path": vqa, "image.regions": samples.write_regions(root / "r.tsv", range(8))},
        ),
        ("switch", "text.encoder"): ("sort-of-clevr", DRAWN | {"text.encoder": models["roberta"]}),
        ("switch", "model.regat"): ("sort-of-clevr", DRAWN | {"model.regat": True}),
        ("switch", "model.merge"): ("sort-of-clevr", DRAWN | {"model.merge": True}),
        ("switch", "model.context"): ("sort-of-clevr", DRAWN | {"model.context": 1}),
        ("switch", "head.readout tree"): (posts[0], posts[1] | {"head.readout": "tree"}),
        ("switch", "head.readout"): (posts[0], posts[1] | {"head.readout": "se-mlnn"}),
    }
    by_kind = {"method": classes, "speaker": ("speak", scenes)}

    def find(kind, name):
        preset, settings = special.get((kind, name)) or by_kind.get(kind) or ("sort-of-clevr", DRAWN)
        variant = {"model.variant": ABLATIONS[name].variants[-1]} if kind == "ablation" else {}
        return resolve(
            preset, SLIM | settings | variant | ({OPTION_OF[kind]: name} if kind in OPTION_OF else {})
        )

    return find


@cache
def parser():
    return load_parser(cache_dir=cache_dir())


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize(("kind", "name"), ROWS + SWITCHES)
def test_a_row_trains_is_stored_and_answers(kind, name, precision, device, recipe, tmp_path):
    distributed = Distributed(device)
    config = recipe(kind, name).changed({"train.precision": precision, "image.precision": precision})
    config = resolve_input(config, distributed.device)
    splits = DataSplits(config)
    split = splits.read("val") if name == "closure" else splits.train  # CLOSURE is only a test.
    config = resolve_sizes(config, split)
    task = TASKS[config.head.task]
    preprocessor = task.build_preprocessor(config, parser(), Vocabulary(), distributed.device)
    preprocessor.image_input.fit(split, tmp_path)
    answers = task.name_answers(config, split)
    dataset = preprocessor.dataset(split, answers, learn=True)
    sizes = Sizes(
        preprocessor.vocabulary.size, len(answers), dataset.images.shape[-1], dataset.frozen_widths()
    )

    torch.manual_seed(0)
    model = task.build_model(config, sizes)
    model.study(dataset)
    task(config, preprocessor, answers, model).before_training()
    before = torch.cat([weight.detach().flatten() for weight in model.parameters()])
    step = (OverlappedStep if precision == "float32" else TrainStep)(model, config.train, distributed)
    batch = dataset.batch(model.plan(dataset, 40, np.random.default_rng(0))[0])
    for progress in (0, 0.95, 0.99):  # Before any warm-up has ended, and after.
        assert step(batch, 1e-3, progress).isfinite()
    step.catch_up()
    after = torch.cat([weight.detach().flatten() for weight in model.parameters()]).cpu()
    assert after.isfinite().all() and not torch.equal(before, after)

    save_tensors(tmp_path / "weights", model.state_dict())
    reopened = task.build_model(config, sizes)
    reopened.load_state_dict(load_tensors(tmp_path / "weights"))
    own, stored = (
        task(config, preprocessor, answers, m.to(device)).forward(batch) for m in (model, reopened)
    )
    assert len(own.scores) == len(batch.examples) and own.reading.summary.isfinite().all()
    torch.testing.assert_close((own.scores, own.reading.summary), (stored.scores, stored.reading.summary))


def test_no_shared_module_tests_the_name_of_a_task_an_input_or_a_format():
    package = Path(acmn.__file__).parent
    names = {*TASKS, *INPUTS, *FORMATS}
    options = {"task", "input", "format"}
    found = []
    for path in package.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Compare):
                parts = list(ast.walk(node))
                reads_option = any(getattr(part, "attr", None) in options for part in parts)
                if reads_option and any(
                    isinstance(part, ast.Constant) and part.value in names for part in parts
                ):
                    found.append(f"{path.relative_to(package)}:{node.lineno}")
    assert not found
