"""Noun phrases for one block or for a set of them. A wording's `(a|b)` is one of its alternatives."""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import NamedTuple

from acmn.data.generated.blocks.scenes import Block
from acmn.data.generated.wording import plural
from acmn.data.inputs.scenes import ATTRIBUTES
from acmn.data.words.rewriting import choose

Kind = Mapping[str, str]  # some attributes' values

WORDS = {
    "small": "(small|small|small|small|tiny|little)",
    "large": "(large|large|large|big)",
    "rubber": "(rubber|rubber|matte|matte|matte|(dull|non-metallic|non metallic|nonreflective|non-shiny))",
    "metal": "(metal|metallic|metallic|shiny|shiny|shiny|(reflective|glossy))",
    "cube": "(cube|cube|cube|cube|cube|block|square|box)",
    "sphere": "(sphere|sphere|sphere|ball|ball|ball|(circle|orb|round object))",
    "cylinder": "(cylinder|cylinder|cylinder|cylinder|cylinder|cylinder|(cylindrical object|cylinder|can))",
    "gray": "(gray|gray|gray|grey|silver)",
    "yellow": "(yellow|yellow|yellow|gold)",
    "cyan": "(cyan|cyan|cyan|teal|(light blue|aqua|turquoise))",
    "brown": "(brown|brown|brown|brown|brown|(bronze|copper))",
}
SHAPE_ADJECTIVES = {"cube": "(square|cubical)", "sphere": "(round|spherical)", "cylinder": "cylindrical"}
ANY_NOUN = "(object|object|object|item|item|thing|shape)"
# How often people mention each attribute, when they mention one.
MENTIONED = {"size": 2, "color": 4, "material": 2.5, "shape": 5}
# By this margin, in the scene's units, one thing is plainly further than another.
CLEAR = 0.4
# Within this, a thing may hide one that is straight behind it.
HIDING_DISTANCE = 2.2


class Extreme(NamedTuple):
    """The block with the highest `measure`."""

    measure: Callable[[Block], float]
    wording: str  # with a place for the noun


def _side(word: str) -> str:
    return (
        f"({word}most {{}}|{word} most {{}}|{{}} on the {word}|{{}} on the {word}|{{}} (on|to) the far {word}"
        f"|{{}} (|that is )(furthest|farthest) (|to the ){word}|{word} {{}}|{{}} to the {word}"
        f"|{{}} (on|to|at) the (|far |very |farthest ){word}(| side)(|| of the (image|picture|screen)))"
    )


EXTREMES = (
    Extreme(lambda block: -block.x, _side("left")),
    Extreme(lambda block: block.x, _side("right")),
    Extreme(
        lambda block: block.y,
        "((closest|closest|nearest|front|frontmost) {}"
        "|{} in (front|the front|the front|the very front|the foreground)"
        "|{} (|that is )(furthest|farthest|most) (forward|in front|to the front)"
        "|{} (|that is )(closest|nearest) to (the camera|the viewer|you|the front))",
    ),
    Extreme(
        lambda block: -block.y,
        "((farthest|furthest|back|rearmost|most distant) {}"
        "|{} in (back|the back|the back|the (background|very back|rear))"
        "|{} (|that is )(furthest|farthest) (away|back|from the camera|in the back))",
    ),
    Extreme(lambda block: 150 * block.apparent_size, "(largest|largest|biggest|larger|tallest) {}"),
    Extreme(lambda block: -150 * block.apparent_size, "(smallest|smallest|smaller|shortest) {}"),
    Extreme(lambda block: -abs(block.x) - abs(block.y) / 2, "({} in the (middle|center)|(middle|center) {})"),
)


class Direction(NamedTuple):
    """How far one block lies in it from another."""

    offset: Callable[[Block, Block], float]
    wording: str


DIRECTIONS = (
    Direction(
        lambda block, other: other.x - block.x, "(to the left of|to the left of|left of|on the left of)"
    ),
    Direction(
        lambda block, other: block.x - other.x, "(to the right of|to the right of|right of|on the right of)"
    ),
    Direction(lambda block, other: block.y - other.y, "in front of"),
    Direction(lambda block, other: other.y - block.y, "behind"),
)


def members(kind: Kind, blocks: Sequence[Block]) -> list[Block]:
    """Those that have all its values."""
    return [block for block in blocks if all(getattr(block, name) == value for name, value in kind.items())]


def kind_of(block: Block, count: int, random: Random, without: str = "") -> Kind:
    """Up to `count` of the block's attributes, and never the one that is asked about."""
    names = [name for name in ATTRIBUTES if name != without]
    chosen = random.choices(names, [MENTIONED[name] for name in names], k=count)
    return {name: getattr(block, name) for name in names if name in chosen}


def some_kind(blocks: Sequence[Block], random: Random, without: str = "", least: int = 1) -> Kind:
    """Mostly one that the scene has."""
    size, color, material, shape = map(random.choice, ATTRIBUTES.values())
    imagined = Block(size, color, material, shape, x=0, y=0)
    block = random.choice(blocks) if random.random() < 0.7 else imagined
    return kind_of(block, random.choice((least, least, 1, 1, 1, 2, 2, 3)), random, without)


def word_for(value: str, random: Random) -> str:
    """One of the things that people call it."""
    return choose(WORDS.get(value, value), random)


def noun_for(kind: Kind, random: Random, is_plural: bool = False) -> str:
    """With its adjectives, and no article."""
    noun = word_for(kind["shape"], random) if "shape" in kind else choose(ANY_NOUN, random)
    adjectives = [word_for(value, random) for name, value in kind.items() if name != "shape"]
    if random.random() < 0.3:
        random.shuffle(adjectives)
    return " ".join([*adjectives, plural(noun) if is_plural else noun])


def predicate_for(value: str, random: Random, is_plural: bool) -> str:
    """What follows "is" or "are"."""
    word = word_for(value, random)
    if value in ATTRIBUTES["material"] and random.random() < 0.15:
        return f"made of {value}"
    if value in ATTRIBUTES["color"] and random.random() < 0.08:
        return f"{word} (in color|colored)"
    if value not in SHAPE_ADJECTIVES:
        return word
    if random.random() < 0.15:
        return choose(SHAPE_ADJECTIVES[value], random)
    return plural(word) if is_plural else f"a {word}"


def name_one(
    target: Block, blocks: Sequence[Block], random: Random, without: str = "", depth: int = 1
) -> str | None:
    """A definite phrase that fits the target alone, if one is soon found."""
    for _ in range(6):
        kind = kind_of(target, random.choice((0, 1, 1, 1, 2, 2, 2, 3, 4)), random, without)
        rivals = [block for block in members(kind, blocks) if block != target]
        noun = noun_for(kind, random)
        if not rivals and random.random() < 0.85:
            return f"the {'only ' * (random.random() < 0.06)}{noun}"
        clues = _extremes(target, rivals, noun, random) if rivals else []
        if depth and random.random() < 0.5:
            clues += _related(target, rivals, blocks, noun, random) + _denied(
                target, rivals, noun, random, without
            )
        if clues and random.random() < 0.6:
            return f"the {random.choice(clues)}"
    return None


def _extremes(target: Block, rivals: Sequence[Block], noun: str, random: Random) -> list[str]:
    return [
        choose(wording, random).format(noun)
        for measure, wording in EXTREMES
        if measure(target) > max(map(measure, rivals)) + CLEAR
    ]


def _related(
    target: Block, rivals: Sequence[Block], blocks: Sequence[Block], noun: str, random: Random
) -> list[str]:
    others = sorted((block for block in blocks if block != target), key=target.distance)
    # People locate a thing by one that is near it.
    landmark = others[0] if random.random() < 0.6 else random.choice(others)
    name = name_one(landmark, blocks, random, depth=0)
    if not name:
        return []
    rivals = [rival for rival in rivals if rival != landmark]
    distance = target.distance(landmark)
    wordings = []
    if all(rival.distance(landmark) > distance + CLEAR for rival in rivals):
        wordings.append("(closest to|closest to|nearest (|to)|next to|next to|beside|near|adjacent to)")
    if rivals and all(rival.distance(landmark) < distance - CLEAR for rival in rivals):
        wordings.append("(farthest|furthest) (|away )from")
    for offset, wording in DIRECTIONS:
        # Of several things on that side, the nearest is meant.
        on_that_side = [rival for rival in rivals if offset(rival, landmark) > rival.distance(landmark) / 2]
        if offset(target, landmark) > distance / 2 and all(
            rival.distance(landmark) > distance + CLEAR for rival in on_that_side
        ):
            wordings.append(f"(||||directly ){wording}")
    if landmark.y - target.y > 0.8 * distance and distance < HIDING_DISTANCE and landmark == others[0]:
        wordings.append("(hiding behind|(||partly |partially )(hidden behind|hidden by|obscured by))")
    clues = [f"{noun} {choose('(||that is )' + wording, random)} {name}" for wording in wordings]

    second = others[1] if landmark == others[0] else others[0]
    if is_between(target, landmark, second) and (other := name_one(second, blocks, random, depth=0)):
        clues.append(f"{noun} {choose('(||that is )(|in )between', random)} {name} and {other}")
    return clues


def is_between(block: Block, first: Block, second: Block) -> bool:
    """Whether the way from one to the other is hardly longer through it."""
    return block not in (first, second) and (
        block.distance(first) + block.distance(second) < 1.15 * first.distance(second)
    )


def _denied(target: Block, rivals: Sequence[Block], noun: str, random: Random, without: str) -> list[str]:
    shared = {name: {getattr(rival, name) for rival in rivals} for name in ATTRIBUTES}
    denial = choose("(that|that|which) is(n't| not| not)", random)
    return [
        f"{noun} {denial} {predicate_for(min(values), random, is_plural=False)}"
        for name, values in shared.items()
        if len(values) == 1 and getattr(target, name) not in values and name != without
    ]
