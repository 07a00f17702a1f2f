"""Small data in CLEVR's layout, random trees, and shortcuts that several tests share."""

import json
import shutil
from random import Random

import numpy as np
from PIL import Image, ImageDraw

from acmn.config import resolve
from acmn.data.collate import Corpus
from acmn.data.dataset import Dataset
from acmn.data.example import Example, Split
from acmn.data.splits import DataSplits
from acmn.data.vocabulary import Vocabulary
from acmn.registry import TASKS
from parsers import Parse, make_tree

TINY = {"data.train_images": 12, "data.test_images": 3, "train.epochs": 2, "train.batch_size": 40}
# A model on pixels that learns a hundred images by heart in a few seconds.
MEMORISING = {
    "image.input": "pixels",
    "model.dropout": 0,
    "train.epochs": 30,
    "train.batch_size": 30,
    "train.lr": 0.01,
}
MEMORISING |= {f"model.{width}": 24 for width in ("embedding", "lstm", "cell", "fusion", "state")}
COLOURS = ("red", "blue", "green", "yellow")
SHAPES = ("cube", "sphere", "cylinder")
WORDS = ("cube", "red", "left", "is", "what", "balls", "of", "or", "not")
RELATIONS = ("nmod", "amod", "acl:relcl", "nsubj", "obj", "conj", "parataxis", "case")


def train(out, preset, settings):
    from acmn.training.train import train

    train(
        resolve(preset, {"wandb.mode": "disabled"} | {key: str(value) for key, value in settings.items()}),
        out,
    )
    return out


def build_model(config, sizes):
    return TASKS[config.head.task].build_model(config, sizes)


def reported_split(config):
    return DataSplits(config).test


def options(settings):
    return [f"--{key}={value}" for key, value in settings.items()]


def result_of(run):
    return json.loads((run / "result.json").read_text())


def make_scene(*objects):
    """Each object is (colour, shape, x)."""
    xs = [x for _, _, x in objects]
    return {
        "objects": [
            {
                "color": colour,
                "shape": shape,
                "size": "large",
                "material": "rubber",
                "3d_coords": [x, index % 3 - 1, 0.7],
                "pixel_coords": [240 + 70 * x, 160 - 70 * (index % 3 - 1), 10],
            }
            for index, (colour, shape, x) in enumerate(objects)
        ],
        "directions": {"right": [1, 0, 0], "behind": [0, 1, 0]},
        "relationships": {"left": [[i for i, other in enumerate(xs) if other < x] for x in xs]},
    }


def program(*steps):
    return [
        {"function": function, "value_inputs": values, "inputs": [index - 1] if index else []}
        for index, (function, *values) in enumerate([("scene",), *steps])
    ]


def _questions(scene):
    for item, lefts in zip(scene["objects"], scene["relationships"]["left"], strict=True):
        find = ("filter_color", item["color"]), ("unique",)
        yield f"What shape is the {item['color']} object?", item["shape"], program(*find, ("query_shape",))
        counting = program(*find, ("relate", "left"), ("count",))
        yield f"How many things are left of the {item['color']} object?", str(len(lefts)), counting


def write_clevr(root, images=False, **sizes):
    random = Random(0)
    for folder in ("questions", "scenes"):
        (root / folder).mkdir(parents=True)
    for split, size in sizes.items():
        scenes, questions = [], []
        # Ids with gaps, out of order, so that nothing can get by on position.
        for id in random.sample(range(10 * size), size):
            count = random.randint(3, 4)
            objects = (
                random.sample(COLOURS, count),
                random.choices(SHAPES, k=count),
                random.sample(range(-3, 4), count),
            )
            name = {"image_index": id, "image_filename": f"CLEVR_{split}_{id:06d}.png"}
            scenes.append(make_scene(*zip(*objects, strict=True)) | name)
            questions += [
                name | {"question": q, "answer": a, "program": p} for q, a, p in _questions(scenes[-1])
            ]
            if images:
                _draw(scenes[-1], root / "images" / split / name["image_filename"])
        random.shuffle(questions)
        for index, question in enumerate(questions):
            question["question_index"] = index
        (root / "questions" / f"CLEVR_{split}_questions.json").write_text(
            json.dumps({"questions": questions})
        )
        (root / "scenes" / f"CLEVR_{split}_scenes.json").write_text(json.dumps({"scenes": scenes}))
    return root


def write_shifts(clevr, root):
    """CLOSURE's layout and CLEVR-Humans', about the val and training scenes of a CLEVR folder."""
    questions = {
        split: json.loads((clevr / "questions" / f"CLEVR_{split}_questions.json").read_text())["questions"]
        for split in ("train", "val")
    }
    (root / "closure").mkdir(parents=True)
    for number, test in enumerate(("or_mat", "and_mat_spa")):
        own = questions["val"][number::2]
        (root / "closure" / f"{test}_val.json").write_text(json.dumps({"questions": own}))
    shutil.copytree(clevr / "scenes", root / "humans" / "scenes")
    fields = ("image_filename", "image_index", "question", "answer")
    people = [{field: own[field] for field in fields} for own in questions["train"]]
    people.append(people[0] | {"image_filename": "CLEVR_train_999999.png"})
    (root / "humans" / "CLEVR-Humans-train.json").write_text(json.dumps({"questions": people}))
    return root


def _draw(scene, path):
    image = Image.new("RGBA", (96, 64), "gray")
    for item in scene["objects"]:
        ImageDraw.Draw(image).circle([value / 5 for value in item["pixel_coords"][:2]], 6, item["color"])
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


def edit_records(root, kind, split, change):
    path = root / kind / f"CLEVR_{split}_{kind}.json"
    records = json.loads(path.read_text())[kind]
    change(records)
    path.write_text(json.dumps({kind: records}))
    return records


def tree_with(heads, random, words=None, layout="unpruned"):
    words = words or random.choices(WORDS, k=len(heads))
    relations = tuple("root" if head < 0 else random.choice(RELATIONS) for head in heads)
    tags = tuple(random.choices(["NOUN", "ADJ"], k=len(heads)))
    return make_tree(Parse(tuple(words), tags, tuple(heads), relations), layout)


def random_tree(random, size):
    order = random.sample(range(size), size)
    heads = [-1] * size
    for rank, word in enumerate(order[1:], 1):
        heads[word] = random.choice(order[:rank])
    return tree_with(heads, random, layout=random.choice(["parse", "unpruned"]))


def dataset_of(trees, tree_of_example, picture_of_example, images):
    examples = [
        Example(str(i), picture, "", str(i % 3), row=i) for i, picture in enumerate(picture_of_example)
    ]
    split = Split("test", "made-up", examples, list(images))
    return Dataset(
        split, Corpus(trees, Vocabulary(WORDS).encode), np.array(tree_of_example), images, ["0", "1", "2"]
    )
