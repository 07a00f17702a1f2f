"""What is in a photograph, as far as a detector, any annotated boxes and the pixels can tell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from acmn.data.inputs.open_vocabulary.colours import COLOURS
from acmn.data.inputs.open_vocabulary.things import kind_of_thing
from acmn.model.encoders.detections import columns_of
from acmn.model.encoders.geometry import overlap, shared_sides, sides_of

# The detector's logits: above the first a thing is taken to be there, and below the second not.
SURE = -2.3
DOUBTFUL = -4.0
# A box is the same thing as a surer one of its kind if the two overlap by this much of the smaller.
SAME_THING = 0.75
# A thing has a colour if that fills this share of its middle.
MIN_COLOUR_SHARE = 0.42
# Shade and warm light give anything these colours, so they must fill more.
DRAB = ("gray", "brown")
MIN_DRAB_SHARE = 0.72
# By this margin of its logits, a person is called a man, a girl or the like.
PERSON_MARGIN = 0.3


class Thing(NamedTuple):
    """One object."""

    name: str
    left: float
    top: float
    right: float
    bottom: float
    colour: str | None = None
    finer_name: str | None = None  # as "girl" is of "person"
    is_annotated: bool = False

    @property
    def kind(self) -> str:
        """Such as "animal"."""
        return kind_of_thing().get(self.name, "object")

    @property
    def x(self) -> float:
        """Of its centre."""
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        """Of its centre."""
        return (self.top + self.bottom) / 2

    @property
    def area(self) -> float:
        """As a share of the image."""
        return (self.right - self.left) * (self.bottom - self.top)


class Scene(NamedTuple):
    """One photograph's things."""

    things: list[Thing]
    absent: list[str]  # names of things that are surely not there

    def named(self, name: str) -> list[Thing]:
        """All the things of this name."""
        return [thing for thing in self.things if thing.name == name]


class Annotated(NamedTuple):
    """Boxes that people drew."""

    boxes: np.ndarray  # things 4
    names: Sequence[str]
    categories: Sequence[str]  # all that the annotators looked for


def see(rows: np.ndarray, names: Sequence[str], vectors: Tensor, annotated: Annotated | None = None) -> Scene:
    """From the open input's cells of a bare photograph. vectors: names channels, in the detector's space."""
    columns, keys = columns_of(torch.from_numpy(rows).float())
    is_box = columns["is_candidate"][:, 0] > 0
    boxes = columns["box"][is_box]
    logits = keys[is_box, 0, : vectors.shape[1]] @ vectors.T
    shares, colours = columns["colours"][is_box, : len(COLOURS)].max(1)
    people = [
        index
        for index, name in enumerate(names)
        if kind_of_thing().get(name) == "person" and name != "person"
    ]

    def thing_at(cell: int | None, name: str, box: Sequence[float]) -> Thing:
        left, top, right, bottom = box
        thing = Thing(name, left, top, right, bottom)
        if cell is not None and kind_of_thing().get(name) == "person":
            return thing._replace(
                name="person", finer_name=_finer_name(logits[cell, people], [names[i] for i in people])
            )
        if cell is not None and shares[cell] >= (
            MIN_DRAB_SHARE if COLOURS[colours[cell]] in DRAB else MIN_COLOUR_SHARE
        ):
            return thing._replace(colour=COLOURS[colours[cell]])
        return thing

    things = []
    taken = torch.zeros(len(boxes), dtype=torch.bool)
    categories = set(annotated.categories) if annotated else set()
    if annotated and len(annotated.names):
        overlaps = overlap(torch.from_numpy(annotated.boxes).float(), boxes)
        taken = (overlaps > 0.5).any(0)
        for name, box, own in zip(annotated.names, annotated.boxes.tolist(), overlaps, strict=True):
            cell = int(own.argmax()) if own.max() > 0.5 else None
            things.append(thing_at(cell, name, box)._replace(is_annotated=True))

    best, best_names = logits.max(1)
    areas = sides_of(boxes).prod(1)
    nested = shared_sides(boxes, boxes).prod(-1) / areas[:, None].minimum(areas).clamp(min=1e-6)
    kept: dict[int, Thing] = {}
    for cell in best.argsort(descending=True).tolist():
        thing = thing_at(cell, names[int(best_names[cell])], boxes[cell].tolist())
        is_repeat = any(
            nested[cell, own] > SAME_THING and other.name == thing.name for own, other in kept.items()
        )
        is_new = thing.kind == "clothing" or not taken[cell]
        if best[cell] > SURE and is_new and not is_repeat and thing.name not in categories:
            kept[cell] = thing
    things += kept.values()

    present = {thing.name for thing in things}
    unseen = {name for name, logit in zip(names, logits.amax(0).tolist(), strict=True) if logit < DOUBTFUL}
    return Scene(things, sorted((unseen | categories) - present))


def _finer_name(logits: Tensor, names: Sequence[str]) -> str | None:
    if len(names) < 2:
        return None
    (first, second), (best, _) = logits.topk(2)
    return names[best] if first - second > PERSON_MARGIN else None
