"""Mixes generated questions into a run's own: about its training photographs, or about new scenes."""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from random import Random

import torch

from acmn.data.answers import answer_key
from acmn.data.example import Example, Split
from acmn.data.generated.blocks.questions import questions as block_questions
from acmn.data.generated.blocks.scenes import blocks_of, random_scene
from acmn.data.generated.questions import questions
from acmn.data.generated.scene import see
from acmn.data.inputs import ImageInput
from acmn.data.inputs.open_vocabulary.things import things
from acmn.data.pictures import Picture
from acmn.utils.files import cache_dir

GENERATED = ("generated",)  # their types
SOURCE = "a generated question"
QUESTIONS_A_SCENE = 8
MAX_ABOUT_SCENES = 80_000
# People's own questions are repeated to make up this share of the mixture.
OWN_SHARE = 0.06


def can_generate_for(image_input: ImageInput) -> bool:
    """Whether it gives objects that questions can be made about."""
    return image_input.shares_text_space or "scene" in image_input.accepts


def with_generated(train: Split, answers: Sequence[str], image_input: ImageInput, each: int) -> Split:
    """Up to `each` more questions for each picture."""
    if image_input.shares_text_space:
        return _about_photographs(train, answers, image_input, each)
    return _about_scenes(train, answers, min(MAX_ABOUT_SCENES, each * len(train.pictures)))


def _about_scenes(train: Split, answers: Sequence[str], count: int) -> Split:
    """A few scenes would soon be learnt by heart, so these are new. Every run gets the same ones."""
    random = Random(0)
    scenes: list[Picture] = []
    examples = []
    for picture in range(math.ceil(count / QUESTIONS_A_SCENE)):
        scene = random_scene(random)
        scenes.append(scene)
        for text, answer in islice(block_questions(blocks_of(scene), random), QUESTIONS_A_SCENE):
            text = " ".join(text.split())
            text = text.capitalize() if random.random() < 0.7 else text
            examples.append(Example("", picture, f"{text}?", answer, GENERATED))
    known = set(answers)
    generated = Split("generated", SOURCE, examples, scenes).where(lambda example: example.answer in known)
    print(f"Added {len(generated.examples):,} generated questions (data.generated)", file=sys.stderr)
    copies = max(1, round(OWN_SHARE * count / len(train.examples)))
    return train.joined([*[train] * (copies - 1), generated])


def _about_photographs(train: Split, answers: Sequence[str], image_input: ImageInput, each: int) -> Split:
    """They use only the data's own nouns and answers."""
    spelling = {answer_key(answer.replace("_", " ")): answer for answer in reversed(answers)}
    words = {word.strip("?.,") for example in train.examples for word in example.text.lower().split()}
    names = [name for name in things() if name in spelling or words.issuperset(name.split())]
    if not names:
        return train
    assert image_input.text_space
    cache = cache_dir() / "features"
    vectors = torch.from_numpy(image_input.text_space.detector.read(names, cache)).float()
    images = image_input.encode(train, cache)

    generated = []
    for picture, key in enumerate(train.keys):
        # Seeded by the photograph, so that other seeds and folds find these texts in the cache.
        asked = questions(see(images[picture], names, vectors), Random(key.image))
        answered = (
            (own.text, next((spelling[s] for s in own.spellings if s in spelling), None)) for own in asked
        )
        for text, answer in islice(((text, answer) for text, answer in answered if answer), each):
            generated.append(Example("", picture, f"{text}?", answer, GENERATED, source=SOURCE))
    print(f"Added {len(generated):,} generated questions (data.generated)", file=sys.stderr)
    return replace(train, examples=[*train.examples, *generated])
