"""Questions about the values that blocks share: the commonest, the rarest, and whether all are alike."""

from random import Random

from acmn.data.generated.blocks.asking import (
    HERE,
    Question,
    Scene,
    some_attribute,
    the_same,
    values_of,
    yes_or_no,
)
from acmn.data.generated.blocks.phrases import members, name_one, noun_for, some_kind
from acmn.data.generated.wording import NUMBER_WORDS
from acmn.data.inputs.scenes import ATTRIBUTES


def shared_value(blocks: Scene, random: Random) -> Question | None:
    """What color are the two large cylinders?"""
    name = some_attribute(random)
    kind = some_kind(blocks, random, without=name)
    group = members(kind, blocks)
    if len(group) < 2 or len(values_of(group, name)) > 1:
        return None
    phrase = f"the (|{NUMBER_WORDS[len(group)]} ){noun_for(kind, random, True)}"
    return f"what ({name} are|is the {name} of) {phrase}", getattr(group[0], name)


def commonest(blocks: Scene, random: Random) -> Question | None:
    """What is the most common shape?"""
    name = some_attribute(random)
    kind = some_kind(blocks, random, without=name) if random.random() < 0.25 else {}
    ranked = values_of(members(kind, blocks), name).most_common()
    if len(ranked) < 2:
        return None
    nouns = noun_for(kind, random, True)
    if random.random() < 0.2 and ranked[-1][1] < ranked[-2][1] and not kind:
        rare = f"(what|which) ({name} (is (|the )least common|appears the least)|is the rarest {name})"
        return rare + HERE, ranked[-1][0]
    wordings = [f"what {name} are (most|the majority) of the {nouns}"]
    wordings += [f"what is the ({name} of (most|the majority) of|most common {name} (of|among)) the {nouns}"]
    if not kind:
        often = "(common|common|frequent|prevalent|abundant|numerous)"
        wordings += [f"what is the most {often} {name}{HERE}"] * 2
        wordings += [
            f"(what|which) {name} (is (|the )most {often}|(appears|occurs) (the most|most often)){HERE}"
        ] * 2
    return (random.choice(wordings), ranked[0][0]) if ranked[0][1] > ranked[1][1] else None


def odd_one_out(blocks: Scene, random: Random) -> Question | None:
    """Which shape is there only one of?"""
    name = some_attribute(random)
    ranked = values_of(blocks, name).most_common()
    if len(ranked) < 2 or ranked[-1][1] == ranked[-2][1]:
        return None
    value, count = ranked[-1]
    wordings = [f"(what|which) {name} has the (fewest|least) (objects|items)"]
    if count == 1:
        wordings += [
            f"(what|which) {name} is (unique|different|unlike the (others|rest)|the odd one out){HERE}",
            f"(what|which) {name} (is there only one of|appears (only|just) once|is on only one object)",
            f"what is the {name} of the (object|item) that is (unique|different|not like the others)",
        ]
    return random.choice(wordings), value


def has_twin(blocks: Scene, random: Random) -> Question | None:
    """Is there another object of the same shape as the red one?"""
    name = random.choice(("color", "color", "shape", "shape", "material"))
    target = random.choice(blocks)
    phrase = name_one(target, blocks, random, without=name, depth=0)
    is_shared = values_of(blocks, name)[getattr(target, name)] > 1
    if not phrase:
        return None
    if random.random() < 0.2:
        return f"is {phrase} unique in {name}", yes_or_no(not is_shared)
    wordings = (
        f"(is there another object|are there any (|other )objects) (|with |of )the same {name} as {phrase}",
        f"does {phrase} (share its {name} with|have the same {name} as) (another object|anything else)",
    )
    return random.choice(wordings), yes_or_no(is_shared)


def count_values(blocks: Scene, random: Random) -> Question:
    """How many different shapes are there?"""
    name = random.choice(("color", "color", "shape", "shape", "material"))
    kind = some_kind(blocks, random, without=name) if random.random() < 0.25 else {}
    where = f"are (there|shown|present){HERE}"
    if kind:
        where = f"(among|of) the {noun_for(kind, random, True)} are there"
    adjective = "(different|different|distinct|unique)" if name == "shape" else "(|different|distinct)"
    return f"how many {adjective} {name}s {where}", str(len(values_of(members(kind, blocks), name)))


def alike(blocks: Scene, random: Random) -> Question | None:
    """Are all the cubes the same color?"""
    name = random.choice(list(ATTRIBUTES))
    kind = some_kind(blocks, random, without=name, least=0)
    group = members(kind, blocks)
    if len(group) < 2:
        return None
    nouns = noun_for(kind, random, True)
    values = len(values_of(group, name))
    if random.random() < 0.25:
        return f"are any (|two )(|of the ){nouns} {the_same(name)}", yes_or_no(values < len(group))
    which = "(the two|the two|both|both of the|the) " if len(group) == 2 else "all (|the |the |of the )"
    wording = f"(are {which}{nouns} {the_same(name)}|do {which}{nouns} have the same {name})"
    return wording, yes_or_no(values == 1)
