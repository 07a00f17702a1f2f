"""Questions about blocks, each with the answer that the scene gives it."""

from collections.abc import Callable, Iterator
from random import Random

from acmn.data.generated.blocks import likeness, phrases
from acmn.data.generated.blocks.asking import (
    HERE,
    NAMES,
    Question,
    Scene,
    some_attribute,
    the_same,
    yes_or_no,
)
from acmn.data.generated.blocks.phrases import Kind, members, name_one, noun_for, predicate_for, some_kind
from acmn.data.generated.blocks.scenes import Block
from acmn.data.generated.wording import NUMBER_WORDS
from acmn.data.inputs.scenes import ATTRIBUTES
from acmn.data.words.rewriting import choose


def questions(blocks: Scene, random: Random) -> Iterator[Question]:
    """Without end. The texts are in lower case, with no question mark."""
    while True:
        (make,) = random.choices(list(TYPES), list(TYPES.values()))
        if question := make(blocks, random):
            yield choose(question[0], random), question[1]


def query(blocks: Scene, random: Random) -> Question | None:
    """What color is the ball closest to the camera?"""
    name = some_attribute(random)
    target = random.choice(blocks)
    phrase = name_one(target, blocks, random, without=name)
    if not phrase:
        return None
    asked = NAMES[name]
    wordings = [f"what {asked} is {phrase}"] * 6 + [f"what is the {asked} of {phrase}"] * 4
    wordings += [f"{phrase} is what {asked}", f"what {asked} does {phrase} have"]
    if name == "material":
        wordings += [f"what (|material )is {phrase} made (of|out of|from)"] * 5
    first_words = phrase.split(maxsplit=2)
    if name == "shape" and first_words[1] in ("object", "item", "thing", "shape") and len(first_words) > 2:
        place = first_words[2].removeprefix("that is ")
        wordings += [f"(what|what|which) (shape|shape|object|item) is {place}", f"what is {place}"] * 6
    return random.choice(wordings), getattr(target, name)


def count_kind(blocks: Scene, random: Random) -> Question:
    """How many red cubes are there?"""
    kind = some_kind(blocks, random) if random.random() < 0.9 else {}
    nouns = noun_for(kind, random, True)
    wordings = [f"how many {nouns} are there{HERE}"] * 6
    wordings += [f"how many {nouns} (are|appear) in (the|this) (image|picture|photo|scene)"] * 2
    wordings += [f"how many {nouns} (are (shown|pictured|present|visible)|(do|can) you see){HERE}"] * 2
    wordings += [f"how many {nouns} in (the|this) (image|picture|photo)"]
    wordings += [f"(how many|what is the (|total )number of|count the (|number of )) {nouns}"]
    return random.choice(wordings), str(len(members(kind, blocks)))


def count_those(blocks: Scene, random: Random) -> Question | None:
    """How many cubes are not green?"""
    nouns, _, passing, condition = _subject_and_condition(blocks, random)
    return (f"how many (|||of the ){nouns} are {condition}", str(len(passing))) if condition else None


def difference(blocks: Scene, random: Random) -> Question | None:
    """How many more cubes are there than cylinders?"""
    (first, many), (second, few) = _two_sets(blocks, random)
    return (f"how many more {first} are there than {second}", str(many - few)) if many > few else None


def exists(blocks: Scene, random: Random) -> Question:
    """Is there a blue sphere?"""
    kind = {**some_kind(blocks, random), **(some_kind(blocks, random) if random.random() < 0.5 else {})}
    wording = f"(is there a {noun_for(kind, random)}|are there (any |any |){noun_for(kind, random, True)})"
    return wording + HERE, yes_or_no(bool(members(kind, blocks)))


def has_number(blocks: Scene, random: Random) -> Question | None:
    """Are there more than two cubes?"""
    kind = some_kind(blocks, random)
    count = len(members(kind, blocks))
    number = random.choice((2, 2, 3, 3, 4, 5))
    words, holds = random.choice(
        (("", count == number), ("more than ", count > number), ("at least ", count >= number))
    )
    wording = f"are there {words}({NUMBER_WORDS[number]}|{number}) {noun_for(kind, random, True)}"
    return (wording, yes_or_no(holds)) if holds or random.random() < 0.3 else None


def is_even(blocks: Scene, random: Random) -> Question:
    """Is there an even number of cubes?"""
    kind = some_kind(blocks, random, least=0)
    parity = random.choice((0, 0, 1))
    wording = f"(is|are) there an {('even', 'odd')[parity]} number of {noun_for(kind, random, True)}"
    return wording, yes_or_no(len(members(kind, blocks)) % 2 == parity)


def any_or_all(blocks: Scene, random: Random) -> Question | None:
    """Are all of the balls large?"""
    nouns, group, passing, condition = _subject_and_condition(blocks, random)
    if not group or not condition:
        return None
    if random.random() < 0.5:
        wording = f"(are any (|of the ){nouns}|are there any {nouns} that are) {condition}"
        return wording, yes_or_no(bool(passing))
    both = "|both (|of the )" if len(group) == 2 else ""
    return f"are (all (|the |the |of the ){both}){nouns} {condition}", yes_or_no(passing == group)


def same_value(blocks: Scene, random: Random) -> Question | None:
    """Is the cube the same color as the ball on the left?"""
    name = random.choice(list(ATTRIBUTES))
    first, second = random.sample(list(blocks), 2)
    one = name_one(first, blocks, random, without=name, depth=0)
    other = name_one(second, blocks, random, without=name, depth=0)
    if not one or not other:
        return None
    if name == "size" and random.random() < 0.5:
        words, size = random.choice((("(larger|bigger|taller)", "large"), ("smaller", "small")))
        return f"is {one} {words} than {other}", yes_or_no(first.size == size != second.size)
    wordings = (
        *[f"is {one} {the_same(name)} as {other}"] * 2,
        f"are {one} and {other} {the_same(name)}",
        f"(does {one} have the same {name} as {other}|do {one} and {other} have the same {name})",
    )
    return random.choice(wordings), yes_or_no(getattr(first, name) == getattr(second, name))


def is_so(blocks: Scene, random: Random) -> Question | None:
    """Is the blue ball shiny? Is it matte or metallic?"""
    name = random.choice(("material", "material", "material", "size", "color", "shape"))
    target = random.choice(blocks)
    phrase = name_one(target, blocks, random, without=name)
    if not phrase:
        return None
    value = getattr(target, name)
    offered = [value, random.choice([other for other in ATTRIBUTES[name] if other != value])]
    random.shuffle(offered)
    first, second = (predicate_for(own, random, is_plural=False) for own in offered)
    if random.random() < 0.4:
        return f"is {phrase} {first} or {second}", value
    return f"is {phrase} {first}", yes_or_no(offered[0] == value)


def is_there(blocks: Scene, random: Random) -> Question | None:
    """Is the cube behind the ball?"""
    first, second = random.sample(list(blocks), 2)
    offset, wording = random.choice(phrases.DIRECTIONS)
    one = name_one(first, blocks, random, depth=0)
    other = name_one(second, blocks, random, depth=0)
    if not one or not other:
        return None
    subject = random.choice((f"is {one}", f"is there a {one.removeprefix('the ')}"))
    return f"{subject} {wording} {other}", yes_or_no(offset(first, second) > 0)


def is_closer(blocks: Scene, random: Random) -> Question | None:
    """Is the cube closer than the ball?"""
    first, second = random.sample(list(blocks), 2)
    one = name_one(first, blocks, random, depth=0)
    other = name_one(second, blocks, random, depth=0)
    if not one or not other:
        return None
    sign = random.choice((1, -1))
    words = "(closer|nearer)(|| to the camera)" if sign > 0 else "(farther|further) (away|back)"
    return f"is {one} {words} than {other}", yes_or_no(sign * (first.y - second.y) > 0)


def more(blocks: Scene, random: Random) -> Question:
    """Are there more shiny objects than large objects?"""
    (first, one), (second, other) = _two_sets(blocks, random)
    wording, holds = random.choice(
        (
            *[(f"are there more {first} than (||there are ){second}", one > other)] * 5,
            (f"are there (fewer|less) {first} than {second}", one < other),
            (
                f"(are|is) there (an equal|the same) (number|amount) of {first} (and|as) {second}",
                one == other,
            ),
            (f"is the number of {first} (equal to|the same as) the number of {second}", one == other),
        )
    )
    return wording, yes_or_no(holds)


def more_of_which(blocks: Scene, random: Random) -> Question | None:
    """Are there more cylinders or balls?"""
    name = random.choice(("shape", "shape", "material", "material", "color", "size"))
    kind = some_kind(blocks, random, without=name) if random.random() < 0.2 else {}
    values = random.sample(ATTRIBUTES[name], 2)
    counts = [len(members({**kind, name: value}, blocks)) for value in values]
    first, second = (noun_for({**kind, name: value}, random, True) for value in values)
    if name != "shape" and random.random() < 0.5:
        first = phrases.word_for(values[0], random)
    wording = (
        f"(are there more|are there more|are there more|which (is|are) there more of,) {first} or {second}"
    )
    return None if counts[0] == counts[1] else (wording, values[counts[1] > counts[0]])


def _subject_and_condition(blocks: Scene, random: Random) -> tuple[str, list[Block], list[Block], str | None]:
    """A plural noun with its blocks, those of them that pass a test, and the test in words."""
    name = random.choice(list(ATTRIBUTES))
    kind = some_kind(blocks, random, without=name) if random.random() < 0.55 else {}
    group = members(kind, blocks)
    condition, holds = _condition(name, blocks, random)
    return noun_for(kind, random, True), group, list(filter(holds, group)), condition


def _condition(name: str, blocks: Scene, random: Random) -> tuple[str | None, Callable[[Block], bool]]:
    landmark = random.choice(blocks)
    value = getattr(landmark, name)
    so = predicate_for(value, random, is_plural=True)
    (form,) = random.choices(
        ("is", "not", "or", "and", "same", "side", "larger"), (9, 4, 1.5, 0.7, 2.5, 3, 0.4)
    )
    if form in ("is", "not"):
        return (
            f"not {so}" if form == "not" else so,
            lambda block: (getattr(block, name) == value) == (form == "is"),
        )
    if form in ("or", "and"):
        other_name = random.choice([own for own in ATTRIBUTES if own != name or form == "or"])
        other = random.choice([own for own in ATTRIBUTES[other_name] if own != value])
        join = any if form == "or" else all
        words = f"(|{'either' if form == 'or' else 'both'} ){so} {form} {predicate_for(other, random, True)}"
        return words, lambda block: join((getattr(block, name) == value, getattr(block, other_name) == other))
    phrase = name_one(landmark, blocks, random, without=name if form == "same" else "", depth=0)
    if form == "same":
        return (
            phrase and f"{the_same(name)} as {phrase}",
            lambda own: own != landmark and getattr(own, name) == value,
        )
    if form == "larger":
        words, size = random.choice((("(larger|bigger)", "large"), ("smaller", "small")))
        return phrase and f"{words} than {phrase}", lambda block: block.size == size != landmark.size
    offset, wording = random.choice(phrases.DIRECTIONS)
    return phrase and f"{wording} {phrase}", lambda block: offset(block, landmark) > 0


def _two_sets(blocks: Scene, random: Random) -> list[tuple[str, int]]:
    """Two plural nouns, which mostly differ in one attribute, each with its number of blocks."""
    first = some_kind(blocks, random)
    name = random.choice(list(first))
    second: Kind = {**first, name: random.choice([own for own in ATTRIBUTES[name] if own != first[name]])}
    second = second if random.random() < 0.7 else some_kind(blocks, random)
    return [(noun_for(kind, random, True), len(members(kind, blocks))) for kind in (first, second)]


# How often each is tried.
TYPES: dict[Callable[[Scene, Random], Question | None], float] = {
    query: 42,
    likeness.shared_value: 12,
    likeness.commonest: 5,
    count_kind: 10,
    count_those: 13,
    likeness.count_values: 1.2,
    likeness.odd_one_out: 7,
    likeness.has_twin: 1.5,
    difference: 0.7,
    is_even: 0.4,
    is_closer: 0.7,
    exists: 3.5,
    has_number: 2,
    any_or_all: 7,
    likeness.alike: 9,
    same_value: 8,
    is_so: 5,
    is_there: 3,
    more: 4,
    more_of_which: 3,
}
