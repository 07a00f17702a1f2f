"""Scenes and questions in CLEVR's manner, which need no download. They are not CLEVR's own templates."""

from itertools import islice
from random import Random

from acmn.config import Config
from acmn.data.example import Example, Split
from acmn.data.formats.base import ALL_THREE, Format
from acmn.data.generated.blocks.chains import chained_questions
from acmn.data.generated.blocks.scenes import blocks_of, random_scene
from acmn.data.pictures import Picture
from acmn.errors import AcmnError

QUESTIONS_A_SCENE = 10


def read(config: Config, name: str) -> Split:
    """Generate a split. It depends on no training seed."""
    if name not in ALL_THREE:
        raise AcmnError(f"blocks has no split {name}; it has {', '.join(ALL_THREE)}")
    if config.data.path is not None:
        raise AcmnError("blocks is generated and takes no data.path")
    random = Random(name)
    scenes: list[Picture] = []
    examples: list[Example] = []
    for picture in range(config.data.train_images if name == "train" else config.data.test_images):
        scene = random_scene(random)
        scenes.append(scene)
        for text, answer, type in islice(chained_questions(blocks_of(scene), random), QUESTIONS_A_SCENE):
            row = len(examples)
            examples.append(Example(str(row), picture, text, answer, (type,), row))
    return Split(name, f"blocks {name}", examples, scenes, unit="question")


FORMAT = Format(
    read, labelled=lambda config: ALL_THREE, default_input=lambda config: "scenes", needs_path=False
)
