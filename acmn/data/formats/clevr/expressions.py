"""Referring expressions for CLEVR's scenes: a generator of unambiguous ones, and their interpreter."""

import re
from collections.abc import Sequence
from itertools import combinations
from random import Random

import numpy as np

from acmn.config import Config
from acmn.data.example import Example, Split
from acmn.data.formats.base import Format
from acmn.data.formats.clevr.files import bare_scene, file_of
from acmn.data.formats.clevr.grounding import MEANINGS, NOUNS
from acmn.data.inputs.scenes import ATTRIBUTES, FLOOR_RADIUS, attributes_of, scene_regions
from acmn.data.io.json_records import record_errors, records
from acmn.data.kinds import EXPRESSIONS
from acmn.data.pictures import Picture
from acmn.errors import AcmnError

WORDINGS = {
    "left": ("left of", "to the left of", "on the left side of"),
    "right": ("right of", "to the right of", "on the right side of"),
    "behind": ("behind",),
    "front": ("in front of",),
}
MARGIN = 0.2 / FLOOR_RADIUS  # CLEVR's own, for one object to count as left of another
HOPS = (0, 1, 1), (0, 1, 2)  # of a scene's expressions; scenes take turns
MAX_ATTEMPTS = 12
_WORDS_FOR = {value: [word for word in MEANINGS if MEANINGS[word] == value] for value in MEANINGS.values()}
_SUBSETS = [subset for size in range(len(ATTRIBUTES) + 1) for subset in combinations(ATTRIBUTES, size)]


class Scene:
    """Sets of objects are the bits of an integer."""

    def __init__(self, picture: Picture) -> None:
        regions = scene_regions(picture)
        self.objects = [attributes_of(region) for region in regions]
        self.everything = (1 << len(regions)) - 1
        self.having = dict.fromkeys(_WORDS_FOR, 0)
        for index, item in enumerate(self.objects):
            for value in item.values():
                self.having[value] |= 1 << index
        right, front = np.moveaxis(regions[None, :, 1:3] - regions[:, None, 1:3], -1, 0)
        self._offsets = {"left": -right, "right": right, "behind": -front, "front": front}

    def matching(self, values: Sequence[str], among: int) -> int:
        """Those `among` these objects that have all the values."""
        for value in values:
            among &= self.having[value]
        return among

    def related(self, relation: str, reference: int, margin: float = MARGIN) -> int:
        """The objects that are left of the reference, or the like."""
        offsets = self._offsets[relation][reference].tolist()
        return sum(1 << i for i, offset in enumerate(offsets) if offset > margin and i != reference)

    def picks_out(self, text: str) -> int | None:
        """The one object that the text names. Each object that it mentions on the way must be unique too."""
        pieces = re.split(rf"\b({'|'.join(WORDINGS)})\b", text.lower())
        found = 0
        among = self.everything
        for place in range(len(pieces) - 1, -1, -2):
            words = re.findall(r"\w+", pieces[place])
            found = self.matching([MEANINGS[word] for word in words if word in MEANINGS], among)
            if found.bit_count() != 1 or NOUNS.isdisjoint(words):
                return None
            if place:
                among = self.related(pieces[place - 1], found.bit_length() - 1)
        return found.bit_length() - 1

    def describe(self, target: int, hops: int, random: Random) -> str | None:
        """An expression with this many relations, each of which is needed, or None if the draw fails."""
        among = self.everything
        tail = ""
        if hops:
            relation = random.choice(list(WORDINGS))
            reference = random.randrange(len(self.objects))
            if not self.related(relation, reference) >> target & 1:
                return None
            if not (phrase := self.describe(reference, hops - 1, random)):
                return None
            among = self.related(relation, reference, -MARGIN)  # so that no near tie could mislead
            tail = f" {random.choice(['', '', 'that is '])}{random.choice(WORDINGS[relation])} {phrase}"
        item = self.objects[target]
        for subset in sorted(_SUBSETS, key=lambda subset: len(subset) + 4 * random.random()):
            values = [item[attribute] for attribute in subset]
            if self.matching(values, among) == 1 << target and (
                not hops or self.matching(values, self.everything) != 1 << target
            ):
                words = [random.choice(_WORDS_FOR[value]) for value in values]
                noun = [] if "shape" in subset else [random.choice(["thing", "object"])]
                return " ".join(["the", *words, *noun]) + tail
        return None


def read(config: Config, name: str) -> Split:
    """Three expressions for each scene, the same in every run. An answer is an object's number."""
    path = file_of(config, "scenes", name)
    random = Random(name)
    pictures: list[Picture] = []
    examples: list[Example] = []
    for row, record in enumerate(records(path, "scenes")):
        with record_errors(path, "scene", row):
            picture = bare_scene(record)
            scene = Scene(picture)
        made = []
        for hops in HOPS[row % len(HOPS)]:
            for _ in range(MAX_ATTEMPTS * (1 + 3 * hops)):
                target = random.randrange(len(scene.objects))
                if text := scene.describe(target, hops, random):
                    made.append((text, str(target), ("relational" if hops else "plain",)))
                    break
        for text, answer, types in made:
            examples.append(Example(str(len(examples)), len(pictures), text, answer, types, row))
        pictures += [picture] * bool(made)
    if not examples:
        raise AcmnError(f"{path} holds no scene with an object that can be told from the others")
    return Split(name, str(path), examples, pictures, unit="scene")


FORMAT = Format(
    read,
    labelled=lambda config: ("train", "val"),
    gives=(EXPRESSIONS,),
    detect=lambda path: (path / "scenes").is_dir(),
    default_input=lambda config: "scenes",
    held_out_share=0.04,
)
