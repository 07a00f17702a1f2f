"""English for things."""

from random import Random

from acmn.data.generated.scene import Thing

IRREGULAR = {
    "person": "people",
    "man": "men",
    "woman": "women",
    "child": "children",
    "foot": "feet",
    "knife": "knives",
    "shelf": "shelves",
    "bookshelf": "bookshelves",
    "leaf": "leaves",
    "scarf": "scarves",
    "goose": "geese",
    "mouse": "mice",
    "sheep": "sheep",
    "fish": "fish",
    "deer": "deer",
    "potato": "potatoes",
    "tomato": "tomatoes",
}
OTHER_NAMES = {
    "man": ("guy", "gentleman", "male", "person"),
    "woman": ("lady", "female", "girl", "person"),
    "boy": ("kid", "child", "young boy", "little boy"),
    "girl": ("kid", "child", "young girl", "little girl"),
    "child": ("kid", "toddler"),
    "baby": ("infant", "child"),
    "sofa": ("couch",),
    "television": ("tv",),
    "airplane": ("plane", "jet"),
    "bicycle": ("bike",),
    "motorcycle": ("bike", "motorbike"),
    "refrigerator": ("fridge",),
    "cell phone": ("phone",),
    "remote control": ("remote",),
    "computer mouse": ("mouse",),
    "teddy bear": ("bear", "stuffed animal"),
    "potted plant": ("plant",),
    "wine glass": ("glass",),
    "cup": ("mug", "glass"),
    "donut": ("doughnut",),
    "laptop": ("computer",),
    "suitcase": ("bag", "luggage"),
    "handbag": ("purse", "bag"),
    "trousers": ("pants",),
    "shirt": ("top", "t-shirt"),
}
NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def noun_for(thing: Thing, random: Random) -> str:
    """Mostly its finest name, and sometimes another word for that."""
    return other_name(thing.finer_name or thing.name, random)


def other_name(name: str, random: Random) -> str:
    """The name itself, two times in three."""
    return random.choice(OTHER_NAMES[name]) if name in OTHER_NAMES and random.random() < 1 / 3 else name


def plural(noun: str) -> str:
    """Of its last word."""
    first, space, last = noun.rpartition(" ")
    if last in IRREGULAR:
        last = IRREGULAR[last]
    elif last.endswith(("ss", "us", "ch", "sh", "x")):
        last += "es"
    elif last.endswith("y") and last[-2] not in "aeiou":
        last = last[:-1] + "ies"
    elif not last.endswith("s"):
        last += "s"
    return first + space + last


def with_article(phrase: str) -> str:
    """ "a" or "an", unless the phrase is a plural."""
    if phrase.endswith("s") and not phrase.endswith(("ss", "us")):
        return phrase
    return f"{'an' if phrase[0] in 'aeiou' else 'a'} {phrase}"
