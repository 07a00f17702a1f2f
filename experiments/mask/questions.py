"""Model-labelled questions whose answer depends on leaving out what was already found."""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from acmn.data.generated.blocks.scenes import Block, blocks_of, random_scene

SHAPES = ("cube", "sphere")  # Only two, so that alike objects abound.
MIN_OBJECTS = 5
# A nearest object must be nearer than the next by this much, in the scene's units.
MARGIN = 0.3

KINDS_THAT_NEED_IT = ("another", "the other", "second closest", "chain")
# In "may return", the answer can be the very object that the question started from.
OTHER_KINDS = ("closest", "may return")


class Question(NamedTuple):
    kind: str
    text: str
    answer: str


def nearest(start: Block | None, candidates: Sequence[Block], rank: int = 0) -> Block | None:
    """None where there is no such object, or it is too close to call."""
    if start is None:
        return None
    others = sorted((own for own in candidates if own != start), key=start.distance)
    distances = [start.distance(own) for own in others[: rank + 2]]
    is_clear = all(far - near > MARGIN for near, far in pairwise(distances))
    return others[rank] if rank < len(others) and is_clear else None


def questions_about(start: Block, blocks: Sequence[Block]) -> Iterator[Question]:
    """`start` is the only object of its colour and shape."""
    shape = start.shape
    named = f"the {start.color} {shape}"
    alike = [own for own in blocks if own.shape == shape and own != start]
    unlike = [own for own in blocks if own.shape != shape]

    like_it = [own for own in alike if own.size == start.size]
    yield Question(
        "another", f"Is there another {start.size} {shape} besides {named}?", "yes" if like_it else "no"
    )

    step = nearest(start, alike)
    would_go_back = nearest(step, [start, *alike]) == start
    other_shape = SHAPES[shape == SHAPES[0]]
    targets = {
        ("the other", f"the other {start.size} {shape} besides {named}"): (
            like_it[0] if len(like_it) == 1 else None
        ),
        ("second closest", f"the second closest thing to {named}"): nearest(start, blocks, rank=1),
        ("chain", f"another {shape} closest to another {shape} closest to {named}"): (
            nearest(step, alike) if would_go_back else None
        ),
        ("closest", f"the closest thing to {named}"): nearest(start, blocks),
        ("may return", f"the {shape} closest to the {other_shape} closest to {named}"): nearest(
            nearest(start, unlike), [start, *alike]
        ),
    }
    for (kind, phrase), target in targets.items():
        if target is not None:
            yield Question(kind, f"What color is {phrase}?", target.color)


def scene_with_questions(random: Random) -> tuple[dict[str, Any], list[Question]]:
    scene = random_scene(random)
    while len(scene["objects"]) < MIN_OBJECTS:
        scene = random_scene(random)
    for item in scene["objects"]:
        item["shape"] = random.choice(SHAPES)
    blocks = blocks_of(scene)
    names = [(own.color, own.shape) for own in blocks]
    starts = [own for own in blocks if names.count((own.color, own.shape)) == 1]
    return scene, [question for start in starts[:2] for question in questions_about(start, blocks)]


def write_split(root: Path, split: str, scene_count: int) -> None:
    """In CLEVR's layout. A question's kind stands as its program, which makes it the question's type."""
    random = Random(split)
    scenes = []
    questions = []
    for index in range(scene_count):
        scene, own = scene_with_questions(random)
        name = {"image_filename": f"CLEVR_{split}_{index:06d}.png"}
        scenes.append(scene | name)
        questions += [
            name | {"question": text, "answer": answer, "program": [{"function": kind}]}
            for kind, text, answer in own
        ]
    for key, records in (("scenes", scenes), ("questions", questions)):
        (root / key).mkdir(parents=True, exist_ok=True)
        (root / key / f"CLEVR_{split}_{key}.json").write_text(json.dumps({key: records}))
