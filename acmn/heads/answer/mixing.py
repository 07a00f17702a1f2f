"""Mixes generated questions into a run's own, about its own training photographs."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from random import Random

import torch

from acmn.data.answers import answer_key
from acmn.data.example import Example, Split
from acmn.data.generated.questions import questions
from acmn.data.generated.scene import see
from acmn.data.inputs import ImageInput
from acmn.data.inputs.open_vocabulary.things import things
from acmn.utils.files import cache_dir

GENERATED = ("generated",)  # their types


def with_generated(train: Split, answers: Sequence[str], image_input: ImageInput, each: int) -> Split:
    """Up to `each` more questions a photograph. They use only the data's own nouns and answers."""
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
            generated.append(
                Example("", picture, f"{text}?", answer, GENERATED, source="a generated question")
            )
    print(f"Added {len(generated):,} generated questions (data.generated)", file=sys.stderr)
    return replace(train, examples=[*train.examples, *generated])
