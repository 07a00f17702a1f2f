"""Questions in CLEVR's manner: each object is named by way of another, so their trees are deep."""

from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

from acmn.data.generated.blocks.asking import Question, Scene, yes_or_no
from acmn.data.generated.blocks.phrases import DIRECTIONS, Kind, kind_of, members
from acmn.data.generated.blocks.scenes import Block
from acmn.data.generated.wording import plural
from acmn.data.inputs.scenes import ATTRIBUTES
from acmn.data.words.rewriting import choose

MAX_HOPS = 3
TRIES = 8


class Clause(NamedTuple):
    """Such as "behind the cube", with the blocks that it is true of."""

    text: str
    blocks: list[Block]


class Named(NamedTuple):
    """A definite phrase, with the block that it names."""

    text: str
    block: Block


def chained_questions(blocks: Scene, random: Random) -> Iterator[tuple[str, str, str]]:
    """Without end: a question, its answer and its type."""
    while True:
        make = random.choice(TYPES)
        if question := make(blocks, random.randint(0, MAX_HOPS), random):
            yield question[0].capitalize() + "?", question[1], make.__name__


def query_attribute(blocks: Scene, hops: int, random: Random) -> Question | None:
    """What color is the cube that is behind the sphere?"""
    name = random.choice(list(ATTRIBUTES))
    target = _named(blocks, hops, random, without=name)
    if not target:
        return None
    return choose(f"what ({name} is|is the {name} of) {target.text}", random), getattr(target.block, name)


def compare_attribute(blocks: Scene, hops: int, random: Random) -> Question | None:
    """Does the cube have the same color as the thing that is behind the sphere?"""
    name = random.choice(list(ATTRIBUTES))
    one = _named(blocks, hops // 2, random, without=name)
    other = _named(blocks, hops - hops // 2, random, without=name)
    if not one or not other or one.block == other.block:
        return None
    is_same = getattr(one.block, name) == getattr(other.block, name)
    # Most pairs differ, so some of those are dropped, and the words do not foretell the answer.
    if not is_same and random.random() > 1 / (len(ATTRIBUTES[name]) - 1):
        return None
    return f"does {one.text} have the same {name} as {other.text}", yes_or_no(is_same)


def count(blocks: Scene, hops: int, random: Random) -> Question | None:
    """How many red things are behind the sphere?"""
    kind = kind_of(random.choice(blocks), random.randint(0, 2), random)
    clause = _clause(blocks, hops, random)
    if not clause:
        return None
    wording = f"how many {plural(_noun(kind, random))} are {clause.text or 'there'}"
    return wording, str(len(members(kind, clause.blocks)))


def exist(blocks: Scene, hops: int, random: Random) -> Question | None:
    """Are there any red things that are behind the sphere?"""
    kind = kind_of(random.choice(blocks), random.randint(1, 2), random)
    clause = _clause(blocks, hops, random)
    if not clause or not clause.text:  # With no clause, the answer would always be yes.
        return None
    wording = f"are there any {plural(_noun(kind, random))} that are {clause.text}"
    return wording, yes_or_no(bool(members(kind, clause.blocks)))


def _named(blocks: Scene, hops: int, random: Random, without: str = "") -> Named | None:
    """Some block, by a phrase that fits it alone, and would not without its clause."""
    clause = _clause(blocks, hops, random, without)
    if not clause or not clause.blocks:
        return None
    for _ in range(TRIES):
        block = random.choice(clause.blocks)
        kind = kind_of(block, random.randint(0, 4), random, without)
        needs_clause = len(members(kind, blocks)) > 1
        if needs_clause == bool(hops) and len(members(kind, clause.blocks)) == 1:
            return Named(f"the {_noun(kind, random)}" + f" that is {clause.text}" * needs_clause, block)
    return None


def _clause(blocks: Scene, hops: int, random: Random, without: str = "") -> Clause | None:
    """It names a landmark, with one hop fewer. With no hops it is empty."""
    if not hops:
        return Clause("", list(blocks))
    shared = random.choice([own for own in ATTRIBUTES if own != without]) if random.random() < 0.25 else ""
    landmark = _named(blocks, hops - 1, random, without=shared)
    if not landmark:
        return None
    others = [own for own in blocks if own != landmark.block]
    if shared:
        alike = members({shared: getattr(landmark.block, shared)}, others)
        return Clause(f"the same {shared} as {landmark.text}", alike)
    offset, wording = random.choice(DIRECTIONS)
    on_that_side = [own for own in others if offset(own, landmark.block) > 0]
    return Clause(f"{choose(wording, random)} {landmark.text}", on_that_side)


def _noun(kind: Kind, random: Random) -> str:
    adjectives = [value for name, value in kind.items() if name != "shape"]
    return " ".join([*adjectives, kind.get("shape") or random.choice(("thing", "object"))])


TYPES: tuple[Callable[[Scene, int, Random], Question | None], ...] = (
    query_attribute,
    query_attribute,
    compare_attribute,
    count,
    exist,
)
