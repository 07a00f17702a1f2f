"""Questions about counts, existence, colour and relations."""

from collections import Counter
from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

from acmn.data.generated.expressions import MIN_AREA, MIN_LANDMARK_AREA, describe
from acmn.data.generated.relations import DOINGS, PLACES, Relation, across, down
from acmn.data.generated.scene import Scene, Thing
from acmn.data.generated.wording import NUMBER_WORDS, noun_for, other_name, plural, with_article
from acmn.data.inputs.open_vocabulary.colours import COLOURS
from acmn.data.inputs.open_vocabulary.things import kind_of_thing

TRIES = 4
SOMEWHERE = ("", " in the picture", " in this photo", " in the image", " here")
KIND_NOUNS = {
    "animal": ("animal",),
    "vehicle": ("vehicle",),
    "furniture": ("furniture",),
    "device": ("device", "electronic device"),
    "food": ("food",),
    "produce": ("food",),
}
# Nobody asks what is next to a hand, or counts skies.
UNASKED = ("body part", "clothing", "nature")


class Question(NamedTuple):
    """Its text has no question mark."""

    text: str
    spellings: tuple[str, ...]  # of its answer, the plainest first


def questions(scene: Scene, random: Random) -> Iterator[Question]:
    """A few times as many tries as the scene has things, each of a type drawn at random."""
    for _ in range(TRIES * len(scene.things)):
        # People ask about what they notice.
        (thing,) = random.choices(scene.things, [own.area**0.5 + 1e-6 for own in scene.things])
        if thing.area > MIN_LANDMARK_AREA and (question := random.choice(TYPES)(thing, scene, random)):
            yield question


def count(thing: Thing, scene: Scene, random: Random) -> Question | None:
    """How many cups are on the table?"""
    if thing.kind in UNASKED:
        return None
    name = _absent_like(thing, scene, random) if random.random() < 0.1 else thing.name
    counted = [own for own in scene.named(name) if own.area > thing.area / 30]
    ending = random.choice(
        (
            f"are there{random.choice(SOMEWHERE)}",
            "are in the picture",
            "can you see",
            "are shown",
            "are visible",
        )
    )
    if random.random() < 0.3 and (related := _related(thing, scene, random, is_subject=True)):
        relation, landmark, phrase = related
        counted = [own for own in counted if own != landmark and relation.holds(own, landmark)]
        ending = f"are {random.choice(relation.wordings)} the {phrase}"
    # Most things stand alone, and nobody would ask then.
    if len(counted) >= len(NUMBER_WORDS) or (len(counted) == 1 and random.random() < 0.6):
        return None
    return Question(
        f"how many {plural(other_name(name, random))} {ending}",
        (str(len(counted)), NUMBER_WORDS[len(counted)]),
    )


def existence(thing: Thing, scene: Scene, random: Random) -> Question | None:
    """Is there a cat here?"""
    is_there = random.random() < 0.5
    noun = noun_for(thing, random) if is_there else other_name(_absent_like(thing, scene, random), random)
    openings = (
        f"is there {with_article(noun)}",
        f"are there any {plural(noun)}",
        f"can you see {with_article(noun)}",
    )
    return Question(random.choice(openings) + random.choice(SOMEWHERE), _yes_or_no(is_there))


def colour(thing: Thing, scene: Scene, random: Random) -> Question | None:
    """What color is the bus on the left?"""
    phrase = describe(
        thing._replace(colour=None), _without_colour(thing, scene), random, is_brief=random.random() < 0.7
    )
    if not thing.colour or not phrase:
        return None
    if random.random() < 0.15:
        said = random.choice((thing.colour, random.choice(COLOURS)))
        return Question(f"is the {phrase} {said}", _yes_or_no(said == thing.colour))
    opening = random.choice(
        ("what color is", "what color is", "what is the color of", "what colour is", "what is the colour of")
    )
    return Question(
        f"{opening} the {phrase}", ("gray", "grey") if thing.colour == "gray" else (thing.colour,)
    )


def neighbour(thing: Thing, scene: Scene, random: Random) -> Question | None:
    """What is to the left of the lamp?"""
    related = _related(thing, scene, random, is_subject=False)
    if not related or thing.kind in UNASKED:
        return None
    relation, _, phrase = related
    others = [
        own for own in scene.things if own != thing and own.kind not in UNASKED and relation.holds(own, thing)
    ]
    if not others:
        return None
    # The nearest, unless a much larger one is hardly further.
    answer = min(others, key=lambda own: max(0, -across(own, thing), -down(own, thing)) - own.area**0.5 / 4)
    subject = random.choice(
        (
            "what is",
            "what is",
            "what is the object",
            "what can be seen",
            f"what {_kind_noun(answer, random)} is",
        )
    )
    return Question(
        f"{subject} {random.choice(relation.wordings)} the {phrase}", (answer.finer_name or answer.name,)
    )


def doing(thing: Thing, scene: Scene, random: Random) -> Question | None:
    """What is the woman holding?"""
    true = [(relation, own) for relation in DOINGS for own in scene.things if relation.holds(thing, own)]
    phrase = describe(thing, scene, random, is_brief=True)
    if not true or not phrase:
        return None
    relation, own = random.choice(true)
    verb = random.choice(relation.wordings)
    if random.random() < 0.6:
        return Question(f"what is the {phrase} {verb}", (own.name,))
    is_true = random.random() < 0.5
    noun = own.name if is_true else _absent_like(own, scene, random)
    return Question(f"is the {phrase} {verb} {with_article(noun)}", _yes_or_no(is_true))


def placing(thing: Thing, scene: Scene, random: Random) -> Question | None:
    """Is the dog under the table?"""
    related = _related(thing, scene, random, is_subject=True)
    phrase = describe(thing, scene, random, is_brief=True)
    if not related or not phrase:
        return None
    relation, landmark, landmark_phrase = related
    if random.random() < 0.5:
        relation = random.choice([own for own in PLACES if not own.holds(thing, landmark)])
    text = f"is the {phrase} {random.choice(relation.wordings)} the {landmark_phrase}"
    return Question(text, _yes_or_no(relation.holds(thing, landmark)))


def naming(thing: Thing, scene: Scene, random: Random) -> Question | None:
    """What kind of animal is this? What is the red object?"""
    nameable = [
        own for own in scene.things if own.kind not in (*UNASKED, "person") and own.area > MIN_AREA / 3
    ]
    if thing not in nameable:
        return None
    texts = []
    if thing.kind in KIND_NOUNS and {own.name for own in nameable if own.kind == thing.kind} == {thing.name}:
        noun = _kind_noun(thing, random)
        texts += [f"what {noun} is this", f"what kind of {noun} is shown", f"which {noun} is in the picture"]
    if thing.colour and {own.name for own in nameable if own.colour == thing.colour} == {thing.name}:
        texts += [f"what is the {thing.colour} {random.choice(('object', 'thing'))}"]
    if thing == max(nameable, key=lambda own: own.area):
        texts += [f"what is the {random.choice(('largest', 'biggest'))} object"]
    for side, sign in (("left", -1), ("right", 1)):
        if (
            thing == max(nameable, key=lambda own: sign * (own.x - 0.5) * own.area**0.25)
            and abs(thing.x - 0.5) > 0.2
        ):
            texts += [f"what is on the {side}"]
    if (
        Counter(own.name for own in scene.things)[thing.name] == 1
        and abs(thing.x - 0.5) > 0.2
        and random.random() < 0.2
    ):
        return Question(f"which side is the {thing.name} on", ("left" if thing.x < 0.5 else "right",))
    return Question(random.choice(texts), (thing.name,)) if texts else None


TYPES: tuple[Callable[[Thing, Scene, Random], Question | None], ...] = (
    *(count, neighbour) * 3,
    existence,
    colour,
    doing,
    placing,
    naming,
)


def _related(
    thing: Thing, scene: Scene, random: Random, is_subject: bool
) -> tuple[Relation, Thing, str] | None:
    """A true relation with the thing as its subject or as its landmark, the landmark, and words for that."""
    others = [own for own in scene.things if own != thing and own.kind not in UNASKED]
    pairs = [(thing, own) if is_subject else (own, thing) for own in others]
    true = [(relation, b) for a, b in pairs for relation in PLACES if relation.holds(a, b)]
    if not true:
        return None
    relation, landmark = random.choice(true)
    phrase = describe(landmark, scene, random, is_brief=random.random() < 0.8)
    return (relation, landmark, phrase) if phrase else None


def _absent_like(thing: Thing, scene: Scene, random: Random) -> str:
    """Of the same kind if there is one, since "is there a tiger" about a kitchen teaches nothing."""
    alike = [
        name for name in scene.absent if kind_of_thing().get(name) == thing.kind and thing.kind != "person"
    ]
    return random.choice(alike or scene.absent or ["unicorn"])


def _without_colour(thing: Thing, scene: Scene) -> Scene:
    return scene._replace(things=[own._replace(colour=None) if own == thing else own for own in scene.things])


def _kind_noun(thing: Thing, random: Random) -> str:
    return random.choice(KIND_NOUNS.get(thing.kind, ("object", "thing")))


def _yes_or_no(is_true: bool) -> tuple[str, ...]:
    return ("yes",) if is_true else ("no",)
