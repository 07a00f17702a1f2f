"""Referring expressions: a noun, and enough clues to tell one thing from the others of its name."""

from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

from acmn.data.generated.relations import CLEAR, DOINGS, HAVING, PLACES, WEARING
from acmn.data.generated.scene import Scene, Thing
from acmn.data.generated.wording import noun_for, with_article

# As shares of the image. People seldom speak of smaller things, nor weigh those far smaller than theirs.
MIN_AREA = 0.015
MIN_LANDMARK_AREA = 0.002
RIVAL_SHARE = 0.2
TRIES = 8


class Clue(NamedTuple):
    """Words around a noun, and the rivals of which they are true as well."""

    template: str  # with a place for the noun
    also_fits: frozenset[Thing] = frozenset()


class Extreme(NamedTuple):
    """The thing with the highest `measure`, by a clear margin."""

    measure: Callable[[Thing], float]
    templates: tuple[str, ...]


def _side(word: str) -> tuple[str, ...]:
    usual = (f"{word} {{}}", f"{{}} on the {word}") * 3
    return (
        *usual,
        f"{word}most {{}}",
        f"far {word} {{}}",
        f"{{}} to the {word}",
        f"{{}} at the far {word}",
        f"{{}} on the {word} side",
        f"{{}} on the {word} side of the picture",
    )


def _corner(words: str) -> tuple[str, ...]:
    return f"{words} {{}}", f"{{}} at the {words}", f"{{}} in the {words} corner"


EXTREMES = (
    *[Extreme(lambda thing: -thing.x, _side("left")), Extreme(lambda thing: thing.x, _side("right"))] * 3,
    Extreme(lambda thing: -thing.y, ("top {}", "upper {}", "{} at the top", "{} on top", "highest {}")),
    Extreme(
        lambda thing: thing.y, ("bottom {}", "lower {}", "{} at the bottom", "{} on the bottom", "lowest {}")
    ),
    Extreme(
        lambda thing: thing.bottom + thing.area / 2,
        (
            "front {}",
            "{} in front",
            "{} in the foreground",
            "closest {}",
            "nearest {}",
            "{} closest to the camera",
        ),
    ),
    Extreme(
        lambda thing: -thing.bottom - thing.area / 2,
        ("back {}", "{} in the back", "{} in the background", "farthest {}", "{} behind the other"),
    ),
    Extreme(lambda thing: thing.area**0.5, ("big {}", "large {}", "biggest {}", "larger {}", "largest {}")),
    Extreme(lambda thing: -(thing.area**0.5), ("small {}", "little {}", "smallest {}", "smaller {}")),
    Extreme(lambda thing: (thing.bottom - thing.top) / 2, ("tall {}", "taller {}", "tallest {}")),
    Extreme(lambda thing: (thing.top - thing.bottom) / 2, ("short {}", "shorter {}")),
)
MIDDLE = ("middle {}", "center {}", "{} in the middle", "{} in the center")
FILLERS = ("",) * 8 + ("that is ", "which is ", "standing ", "sitting ", "placed ")


def expressions(scene: Scene, count: int, random: Random) -> Iterator[tuple[str, Thing]]:
    """Up to `count` texts, each with the thing that it names."""
    targets = [thing for thing in scene.things if thing.area >= MIN_AREA]
    # A thing with rivals teaches more, and one whose box a person drew is surer.
    weights = [t.area**0.5 * min(3, len(scene.named(t.name))) * (4 if t.is_annotated else 1) for t in targets]
    for target in random.choices(targets, weights, k=count) if targets else ():
        if phrase := describe(target, scene, random):
            yield _in_some_register(phrase, random), target


def describe(target: Thing, scene: Scene, random: Random, is_brief: bool = False) -> str | None:
    """A phrase with no article that fits the target alone. A brief one relates it to nothing else."""
    noun = noun_for(target, random)
    rivals = [t for t in scene.named(target.name) if t != target and t.area > RIVAL_SHARE * target.area]
    kinds_of_clue = [_place_clues(target, rivals, random), _colour_clues(target, rivals)]
    if not is_brief:
        kinds_of_clue += [
            _relation_clues(target, rivals, scene, random),
            _clothes_clues(target, rivals, scene, random),
        ]
    offers = [clues for clues in map(list, kinds_of_clue) if clues]
    for _ in range(TRIES):
        wanted = random.choice((0, 0, 0, 1) if is_brief else (0, 1, 1, 1, 1, 2, 2))
        clues = [random.choice(own) for own in random.sample(offers, min(wanted, len(offers)))]
        left = [rival for rival in rivals if all(rival in clue.also_fits for clue in clues)]
        if all(target.finer_name == noun and rival.finer_name not in (None, noun) for rival in left):
            phrase = noun
            if clues and rivals and not is_brief and random.random() < 0.06 and not left:
                phrase = "one"
            for clue in sorted(clues, key=lambda clue: not clue.template.endswith("{}")):
                phrase = clue.template.format(phrase)
            return phrase
    return None


def _place_clues(target: Thing, rivals: list[Thing], random: Random) -> Iterator[Clue]:
    if not rivals:  # Then its place is said of the image.
        if abs(target.x - 0.5) > 0.2:
            yield Clue(random.choice(_side("left" if target.x < 0.5 else "right")))
        return
    for measure, templates in EXTREMES:
        if measure(target) > max(map(measure, rivals)) + CLEAR:
            yield Clue(random.choice(templates))

    def quarter(thing: Thing) -> str:
        return f"{'top' if thing.y < 0.5 else 'bottom'} {'left' if thing.x < 0.5 else 'right'}"

    if min(abs(target.x - 0.5), abs(target.y - 0.5)) > 2 * CLEAR and quarter(target) not in map(
        quarter, rivals
    ):
        yield Clue(random.choice(_corner(quarter(target))))
    before = sum(rival.x < target.x for rival in rivals)
    after = len(rivals) - before
    if before and after:
        if all(abs(rival.x - 0.5) > abs(target.x - 0.5) for rival in rivals):
            yield from [Clue(random.choice(MIDDLE))] * 3
        for side, passed in (("left", before), ("right", after)):
            if passed == 1 or (passed == 2 and random.random() < 0.3):
                yield Clue(f"{('second', 'third')[passed - 1]} {{}} from the {side}")


def _colour_clues(target: Thing, rivals: list[Thing]) -> Iterator[Clue]:
    if target.colour:
        yield Clue(
            f"{target.colour} {{}}",
            frozenset(rival for rival in rivals if rival.colour in (None, target.colour)),
        )


def _relation_clues(target: Thing, rivals: list[Thing], scene: Scene, random: Random) -> Iterator[Clue]:
    landmarks = [
        t
        for t in scene.things
        if t != target and t.area > MIN_LANDMARK_AREA and t.kind not in ("clothing", "body part")
    ]
    true = [(own, t) for t in landmarks for own in (*PLACES, HAVING, *DOINGS * 3) if own.holds(target, t)]
    for relation, landmark in random.sample(true, min(3, len(true))):
        alike = [landmark]
        phrase = describe(landmark, scene, random, is_brief=True) if random.random() < 0.6 else None
        if phrase:
            phrase = f"the {phrase}"
        else:
            alike = scene.named(landmark.name)
            phrase = with_article(noun_for(landmark, random))
        also_fits = frozenset(r for r in rivals if any(r != own and relation.holds(r, own) for own in alike))
        filler = random.choice(FILLERS) if relation in PLACES else ""
        yield Clue(f"{{}} {filler}{random.choice(relation.wordings)} {phrase}", also_fits)


def _clothes_clues(target: Thing, rivals: list[Thing], scene: Scene, random: Random) -> Iterator[Clue]:
    for worn in (thing for thing in scene.things if WEARING.holds(target, thing)):
        alike = [
            t
            for t in scene.things
            if t.kind == "clothing" and (t.colour == worn.colour if worn.colour else t.name == worn.name)
        ]
        also_fits = frozenset(r for r in rivals if any(WEARING.holds(r, own) for own in alike))
        phrase = with_article(f"{worn.colour or ''} {noun_for(worn, random)}".strip())
        if worn.colour and worn.area > target.area / 5 and random.random() < 0.3:
            phrase = worn.colour
        yield Clue(f"{{}} {random.choice(('in', 'in', 'wearing', 'with'))} {phrase}", also_fits)


def _in_some_register(phrase: str, random: Random) -> str:
    """In full, or clipped as people write in haste."""
    if random.random() < 0.5:
        return " ".join(word for word in phrase.split() if word not in ("the", "a", "an"))
    return f"the {phrase}" if random.random() < 0.7 else with_article(phrase)
