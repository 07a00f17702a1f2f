"""Ways to say the same thing in English. A rule is a pattern, and the wordings that may replace it.

In a wording, `{1}` is the pattern's first group, and `(a|b)` is one of its alternatives.
"""

import re
from random import Random
from typing import NamedTuple


class Rule(NamedTuple):
    """It is applied with this `chance`, wherever it matches."""

    pattern: re.Pattern[str]
    chance: float
    wordings: tuple[str, ...]


def rule(pattern: str, chance: float, *wordings: str) -> Rule:
    """In a pattern, NP is a definite noun phrase, and SHORT one that has nothing after its noun."""
    pattern = pattern.replace("NP", r"(the [^;,]+?)").replace("SHORT", r"(the (?:\w+ ){0,3}?\w+)")
    return Rule(re.compile(rf"\b{pattern}(?!\w)"), chance, wordings)


PICTURE = "(image|picture|scene|frame|photo|drawing)"
LIES = "(is|is|is|lies|sits|stands|is located|is placed|is positioned|appears)"
PROPERTY = "(color|shape|size|material|texture|pattern|kind|type|name|age|brand)"

# At most one of these is applied. Texts are in lower case, without their last stop.
SENTENCES = (
    rule(
        r"^what is the shape of the (?:object|thing) (closest|furthest) (to|from) NP$",
        0.35,
        f"(what|which) (shape|shape|kind of shape|type of object|object) {LIES} (|the ){{1}} {{2}} {{3}}",
        f"what {LIES} {{1}} {{2}} {{3}}",
        "(what|which) is the {1} shape {2} {3}",
        "(which|what) of the (other |)(shapes|objects) is {1} {2} {3}",
        "(find|look at|consider|locate|start from) {3}(.|,|;) (what|which) shape is {1} {2} it",
        "(find|look at|consider|locate) {3}(.|,|;) what is the shape of the object {1} {2} it",
        "(for|given|from) {3}, (what shape is|what is the shape of) the {1} (other |)object",
    ),
    rule(
        rf"^what is the {PROPERTY} of NP$",
        0.8,
        *["(what|what|which) {1} is {2}"] * 3,
        "(what|which) {1} does {2} have",
        "(what|which) {1} has {2}",
        "{2} (is|has|is of) (what|which) {1}",
        "(what|which) (kind|type) of {1} is {2}",
        "(tell me|name|give|give me|identify|describe|state|say|determine|find) the {1} of {2}",
        "(can you tell me|do you know|tell me|i wonder|say) (what|which) {1} {2} (is|has)",
        "(can you tell me|do you know|can you name|what about|i want to know) the {1} of {2}",
        "(|the ){1} of {2}",
        "the {1} of {2} is what",
        "(look at|find|consider|see|locate) {2}(.|;|,| and tell me) (what {1} is it|what is its {1})",
        "(as for |for |){2}(,|:| -) (what {1} is it|what is its {1}|which {1})",
        "what is the {1} of {2}",
    ),
    rule(
        r"^is NP (on the \w+)$",
        0.7,
        "does {1} (lie|sit|appear|stand|fall|belong) {2}",
        "is {1} (located|placed|positioned|situated|found|shown|somewhere|sitting|lying) {2}",
        "(is it true that|do you think|tell me if|check if|can you tell me if|i wonder if) {1} is {2}",
        "{1} (is |){2}",
        "{1} is {2}, (correct|yes or no|isn't it|true or false)",
        "(look at|find|consider|locate) {1}(.|;|,) is it {2}",
        "(do|can) you see {1} {2}",
        "(as for |){1}(,|:) (is it|does it lie) {2}",
        "is {1}'s (position|location) {2}",
    ),
    rule(
        rf"^how many (?:other )?([\w ]+?) (?:have|are) the same {PROPERTY} as NP$",
        0.8,
        *["how many (|other ){1} LIKE"] * 5,
        "how many of the (|other ){1} LIKE",
        "(count|count up|tally|tell me the number of|find the number of) (|the |all )(|other ){1} that LIKE",
        "what is the (number|total number|count|amount) of (|other ){1} (that|which) LIKE",
        "(number of|count the|what is the number of) (|other ){1} (with|of|having) the same {2} as {3}",
        "how many (|other ){1} (with|of) the same {2} as {3} (are there|do you see|exist|can you find)",
        "how many (|other ){1} are there (with|of|that have) the same {2} as {3}",
        "(tell me|count|do you know|can you tell me) how many (|other ){1} LIKE",
        "(look at|find|consider) {3}(.|;|,) how many (|other ){1} (have|share) (its|the same|that) {2}",
        "(besides|other than|excluding|not counting) {3}, how many {1} (have|share|are) (its|the same) {2}",
        "{3} (has the same {2} as|shares its {2} with) how many (|other ){1}",
    ),
    rule(
        r"^(?:how many|what number of) ([\w ]+?) are there$",
        0.6,
        f"how many {{1}} (are in (the|this) {PICTURE}|(can|do) you see|are (shown|present|visible|pictured))",
        "(count the|count the number of|what is the number of|how many|number of) {1}",
    ),
    rule(r"^what is NP made of$", 0.4, "what material is {1} made (of|from|out of)", "{1} is made of what"),
)
LIKE = (
    "(have|are|share|are of) (the same|an identical|the identical|a matching) {2} (as|as|as|to) {3}",
    "(have|are) the same {2} as {3}",
    "share (a|the|their|the same|a common) {2} with {3}",
    "(share|match|have) the {2} of {3}",
    "(share|match|have) {3}'s {2}",
    "(match|resemble|are like|are the same as|are identical to|equal) {3} in {2}",
    "are {2}ed (like|the same as|just like) {3}",
)

# Any number of these are applied, in this order.
PHRASES = (
    rule(rf"the {PROPERTY} of SHORT$", 0.15, "{2}'s {1}"),
    rule(r"the object (closest|furthest) (to|from)", 0.25, "the {1} (|other )object {2}"),
    rule(r"the object closest to SHORT$", 0.1, "{1}'s (nearest|closest) (neighbor|neighbour|object)"),
    rule(r"the object (closest|furthest)", 0.35, f"the object (that|which) {LIES} (|the ){{1}}"),
    rule(
        r"(?<!the )closest to",
        0.55,
        *["nearest (to|to|)"] * 4,
        "(next to|beside|adjacent to|near|close to|closest by)",
        "at the (shortest|least|minimum|lowest) distance (to|from)",
    ),
    rule(
        r"(?<!the )furthest from",
        0.55,
        *["(farthest|farthest|furthest) (|away )(from|from|from|to)"] * 4,
        "(most distant|most far|far away) from",
        "at the (longest|largest|maximum) distance (to|from)",
    ),
    rule(r"many other", 0.2, "many (more|additional|further|remaining)"),
    rule(r"closest", 0.3, "nearest"),
    rule(r"furthest(?! to)", 0.3, "farthest", "farthest", "most distant"),
    rule(
        r"on the (left|right)(?=$|,)",
        0.7,
        f"(on|in|at|to|towards|within) the {{1}} (|side|half|part|hand side|section)(|| of the {PICTURE})",
        f"(on|in) the {{1}} (side|half)(| of the {PICTURE})",
        "(|to the ){1} of (|the )(center|centre|middle)",
        "(on |){1}",
    ),
    rule(
        r"on the top(?=$|,)",
        0.8,
        f"(on|in|at|near|towards|within) the top (|side|half|part|section)(|| of the {PICTURE})",
        f"(in|in|on) the upper (half|half|part|section|side)(| of the {PICTURE})",
        "(above (|the )(center|centre|middle)|(on|up|at) top|high up|up high)",
    ),
    rule(
        r"on the bottom(?=$|,)",
        0.8,
        f"(on|in|at|near|towards|within) the bottom (|side|half|part|section)(|| of the {PICTURE})",
        f"(in|in|on) the lower (half|half|part|section|side)(| of the {PICTURE})",
        "(below (|the )(center|centre|middle)|(on|at) bottom|low down|down low)",
    ),
    rule(r"on the (left|right) side of", 0.3, "(to|on|at) the {1} of", "{1} of"),
    rule(r"in front of", 0.1, "(ahead of|before|to the front of)"),
    rule(r"behind", 0.1, "(in back of|at the back of|beyond)"),
    rule(
        r"the (red|green|blue|orange|gray|yellow|brown|purple|black|white|pink) (object|thing)(?=$|[,.;:])",
        0.2,
        "the {2} (that is|which is|colored|painted|in) {1}",
        "the {1}(-| )(colored|coloured) {2}",
        "(|the ){1}",
    ),
    rule(r"(?:object|thing)", 0.45, "(thing|thing|object|item|item|one|shape|shape|figure)"),
    rule(r"(?:objects|things)", 0.4, "(things|objects|items|items|shapes|shapes|figures|ones)"),
    rule(r"shape(?= (?:of|as|with|does|is it))", 0.12, "form"),
    rule(r"shapeed", 1, "shaped"),
    rule(r"sizeed", 1, "sized"),
    rule(r"color", 0.1, "colour"),
    rule(r"gray", 0.15, "grey"),
    rule(r"what is", 0.15, "what's"),
    rule(r"what number of", 0.3, "how many"),
    rule(r"that (is|are)", 0.15, "which {1}"),
    rule(r"the", 0.03, "", "this", "that"),
    rule(r"^(?=\w)(\w+)", 0.08, f"(please|so|now|ok,|hey,|and|here,|in (this|the) {PICTURE},) {{1}}"),
    rule(
        r"^(?=wh|how)(\w+)",
        0.05,
        "(among|out of|of|from) (|all )(the|these) (|other )(things|shapes|objects), {1}",
    ),
    rule(r"(\w+)$", 0.08, f"{{1}}(, please| here| exactly| in (this|the) {PICTURE})"),
)

# Some texts lose most of their small words, as when people type in haste.
CLIPPED_SHARE = 0.1
_SMALL_WORD = re.compile(r"\b(the|is|are|have|does|that|objects?|things?)\b")
_INNERMOST_CHOICE = re.compile(r"\(([^()]*)\)")


def reword(text: str, random: Random) -> str:
    """Another wording of a text that is in lower case and has no last stop. It may be the same."""
    for own in SENTENCES:
        if (match := own.pattern.search(text)) and random.random() < own.chance:
            text = fill(random.choice(own.wordings).replace("LIKE", random.choice(LIKE)), match, random)
            break
    for own in PHRASES:
        text = _apply(own, text, random)
    if random.random() < CLIPPED_SHARE:
        text = _SMALL_WORD.sub(lambda word: word[0] if random.random() < 0.25 else "", text)
    return " ".join(text.split()).replace(" ,", ",")


def fill(wording: str, match: re.Match[str], random: Random) -> str:
    """With each choice made, and each group put in."""
    return choose(wording, random).format(match[0], *match.groups())


def choose(wording: str, random: Random) -> str:
    """With one alternative in place of each `(a|b)`."""
    while _INNERMOST_CHOICE.search(wording):
        wording = _INNERMOST_CHOICE.sub(lambda choice: random.choice(choice[1].split("|")), wording)
    return wording


def _apply(own: Rule, text: str, random: Random) -> str:
    def replace(match: re.Match[str]) -> str:
        return fill(random.choice(own.wordings), match, random) if random.random() < own.chance else match[0]

    return own.pattern.sub(replace, text)
