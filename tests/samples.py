"""Small data sets in each format's layout, and tiny models of the real architectures."""

import base64
import csv
import hashlib
import json
import pickle
from random import Random

import numpy as np
import torch
from PIL import Image, ImageDraw

COLOURS = ("red", "green", "blue")
MOODS = {"positive": "wonderful", "negative": "awful", "neutral": "plain"}
PEOPLE = 10


def save_square(path, colour, at=8, side=32):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.new("RGB", (side, side), "white")
    ImageDraw.Draw(image).rectangle((at, 8, at + 10, 20), colour)
    # Equal images count as one, so each file's name is written into its top rows, as faint dots.
    faintness = 8 if path.suffix == ".jpg" else 128
    for x, byte in enumerate(hashlib.sha256(f"{path.parent.name}/{path.name}".encode()).digest()[:side]):
        ImageDraw.Draw(image).line((x, 0, x, 2), (255 - byte // faintness,) * 3)
    image.save(path)
    return path


def write_csv(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_table(root, images=30, colours=COLOURS):
    rows = []
    for number in range(images):
        colour = colours[number % len(colours)]
        save_square(root / f"{number}.png", colour, number % 20)
        rows += [(f"{number}.png", "What color is the box?", colour)]
        rows += [(f"{number}.png", "Is the box red?", "yes" if colour == "red" else "no")]
    return write_csv(root / "table.csv", ("image", "question", "answer"), rows)


def write_vqa(root, subsets, bare=False):
    """`subsets` gives each one's image ids."""
    root.mkdir(parents=True, exist_ok=True)
    for subset, ids in subsets.items():
        questions, annotations, part = [], [], "val2014" if bare else subset
        for id in ids:
            colour = COLOURS[id % 3]
            save_square(root / part / f"COCO_{part}_{id:012d}.jpg", colour)
            key = {"image_id": id, "question_id": 1000 * id} | ({"coco_split": part} if bare else {})
            questions.append(key | {"question": "What color is the box?"})
            given = [colour] * 8 + ["pink"] * 2
            annotations.append(
                key
                | {"answer_type": "other", "question_type": "what color", "multiple_choice_answer": colour}
                | {"answers": [{"answer": answer} for answer in given]}
            )
        files = {
            f"vqacp_v2_{subset}_questions.json" if bare else f"v2_OpenEnded_mscoco_{subset}_questions.json": (
                questions if bare else {"questions": questions}
            ),
            f"vqacp_v2_{subset}_annotations.json" if bare else f"v2_mscoco_{subset}_annotations.json": (
                annotations[::-1] if bare else {"annotations": annotations[::-1]}
            ),
        }
        for name, content in list(files.items())[: 1 if subset == "test2015" else 2]:
            (root / name).write_text(json.dumps(content))
    return root


def write_daquar(root, images=12):
    lines = {"train": [], "test": []}
    for id in range(images):
        save_square(root / "nyu_depth_images" / f"image{id}.png", COLOURS[id % 3])
        own = lines["test" if id % 4 == 3 else "train"]
        own += [f"what color is the box in the image{id} ?", COLOURS[id % 3]]
        own += [f"what is on the left of the image{id} ?", "toy_box, ball"]
    for name, own in lines.items():
        (root / f"qa.894.raw.{name}.txt").write_text("\n".join(own) + "\n")
    return root


def write_coco_qa(root, images=12):
    for name, part, ids in (("train", "train2014", range(images)), ("test", "val2014", range(50, 53))):
        (root / "cocoqa" / name).mkdir(parents=True)
        for id in ids:
            save_square(root / part / f"COCO_{part}_{id:012d}.jpg", COLOURS[id % 3])
        rows = [("what is the color of the box", COLOURS[id % 3], str(id), "2") for id in ids]
        for file, column in zip(
            ("questions", "answers", "img_ids", "types"), zip(*rows, strict=True), strict=True
        ):
            (root / "cocoqa" / name / f"{file}.txt").write_text("\n".join(column) + "\n")
    return root / "cocoqa"


def write_mvsa(root, posts=45):
    lines = ["ID\ttext,image"]
    for id in range(1, posts + 1):
        label = list(MOODS)[id % 3]
        save_square(root / "data" / f"{id}.jpg", (id * 5, 0, 255 - id * 5))
        text = f"RT @user: The {chr(97 + id % 26)}{chr(97 + id // 26)} day was #{MOODS[label]} http://t.co/x"
        (root / "data" / f"{id}.txt").write_bytes(text.encode("gb18030"))
        lines.append(f"{id}\t{label},neutral")
    (root / "labelResultAll.txt").write_bytes("\r\n".join(lines).encode())
    return root


def write_refcoco(root, images=12):
    refs, instances = [], {"images": [], "annotations": [], "categories": [{"id": 1, "name": "box"}]}
    for id in range(images):
        save_square(root / "images" / f"{id}.png", COLOURS[id % 3], at=2)
        instances["images"].append({"id": id, "file_name": f"{id}.png", "width": 32, "height": 32})
        for side, box in (("left", [2, 8, 10, 12]), ("right", [20, 8, 15, 12])):
            annotation = 10 * id + len(side)
            instances["annotations"].append({"id": annotation, "image_id": id, "bbox": box, "category_id": 1})
            split = ("train", "train", "val", "testA", "train", "testB")[id % 6]
            sentences = [{"sent": f"the {side} box", "sent_id": annotation}]
            refs.append({"ann_id": annotation, "image_id": id, "split": split, "sentences": sentences})
    (root / "instances.json").write_text(json.dumps(instances))
    (root / "refs(unc).p").write_bytes(pickle.dumps(refs, 2))
    return root


def write_classes(root, classes=30, each=7):
    """A class is a pattern of blocks, and each of its images has its own noise."""
    random = np.random.default_rng(0)
    for label in range(classes):
        pattern = np.kron(random.integers(0, 2, (4, 4, 3)), np.ones((8, 8, 1))) * 160
        (root / f"class {label}").mkdir(parents=True)
        for number in range(each):
            noisy = pattern + random.integers(0, 95, pattern.shape)
            Image.fromarray(noisy.astype(np.uint8)).save(root / f"class {label}" / f"{number}.png")
    return root


def write_omniglot(root):
    for archive, characters in (("images_background", 20), ("images_evaluation", 2)):
        for number in range(characters):
            for drawing in range(2):
                save_square(
                    root / archive / archive[7:] / f"character{number}" / f"{drawing}.png", "black", at=2
                )
    return root


def write_regions(path, ids):
    """Bottom-up features, in which an image's first region gives its colour."""
    rows = []
    for id in ids:
        arrays = [[0, 0, 16, 32], [16, 0, 32, 32]], [np.eye(3)[id % 3], [1, 1, 1]]
        rows.append(
            "\t".join([str(id), "32", "32", "2", *(base64.b64encode(np.float32(a)).decode() for a in arrays)])
        )
    path.write_text("\r\n".join(rows))
    return path


def save_model(folder, architecture):
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers

    torch.manual_seed(Random(architecture).randrange(1000))
    layers = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    letters = "abcdefghijklmnopqrstuvwxyz"
    tokens = ["[PAD]", "[UNK]", *MOODS.values(), *letters, *(f"##{letter}" for letter in letters)]
    text = layers | {"vocab_size": len(tokens), "max_position_embeddings": 40}
    text |= {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    vision = layers | {"image_size": 32, "patch_size": 8}
    paired = {"text_config": text, "vision_config": vision}
    settings = {"roberta": text, "vit": vision, "clip": paired | {"projection_dim": 8}, "siglip": paired}
    settings["owlvit"] = paired | {"projection_dim": 16}
    config = transformers.AutoConfig.for_model(architecture, **settings[architecture])
    kind = (
        transformers.AutoModelForZeroShotObjectDetection
        if architecture == "owlvit"
        else transformers.AutoModel
    )
    model = kind.from_config(config)
    if architecture == "owlvit":  # As initialised, its heads saturate, and every box is empty or whole.
        for name, weight in model.named_parameters():
            if "_head." in name:
                torch.nn.init.normal_(weight, std=0.1)
    model.save_pretrained(folder)
    tokenizer = Tokenizer(models.WordPiece({token: id for id, token in enumerate(tokens)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]")
    wrapped.save_pretrained(folder)
    return folder
