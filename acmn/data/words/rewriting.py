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

# Texts are in lower case, without their last stop. People leave out the "other" that "the same" implies.
IMPLIED = (
    rule(r"(any|many|number of) other(?= [^;,]* same )", 0.7, "{1}"),
    rule(r"another(?= [^;,]* same )", 0.7, "a"),
    rule(r"anything else(?= [^;,]* same )", 0.7, "anything"),
)

# At most one of these is applied.
SENTENCES = (
    rule(
        r"^what is the shape of the (?:object|thing) (closest|furthest) (to|from) NP$",
        0.35,
        f"(what|which) (shape|shape|form|KIND shape|KIND object|object) {LIES} (|the ){{1}} {{2}} {{3}}",
        f"what {LIES} {{1}} {{2}} {{3}}",
        "(what|which) is the {1} shape {2} {3}",
        "(which|what) of the (other |)(shapes|objects) is {1} {2} {3}",
        f"the (object|object|shape) (|that {LIES} ){{1}} {{2}} {{3}} (has|is|is of) (what|which) shape",
        "(is|would you call) the object {1} {2} {3} (which|what) shape",
        "LOOK {3}(.|,|;) (what|which) shape is {1} {2} it",
        "LOOK {3}(.|,|;) what is the shape of the object {1} {2} it",
        "(for|given|from) {3}, (what shape is|what is the shape of) the {1} (other |)object",
    ),
    rule(
        rf"^what is the {PROPERTY} of NP$",
        0.8,
        *["(what|what|which) {1} is {2}"] * 3,
        "(what|which) {1} does {2} have",
        "(what|which) {1} has {2}",
        "{2} (is|has|is of) (what|which) {1}",
        "(what|which) KIND {1} (is {2}|does {2} have)",
        "(what|which) {1} (would you say|do you think|do you reckon) {2} (is|has)",
        "(what|which) {1} (would|do) you (call|give|see for) {2}",
        "(tell me|name|give|give me|identify|describe|state|say|determine|find) the {1} of {2}",
        "(can you tell me|do you know|tell me|i wonder|say) (what|which) {1} {2} (is|has)",
        "(can you tell me|do you know|can you name|what about|i want to know) the {1} of {2}",
        "(|the ){1} of {2}",
        "the {1} of {2} is what",
        "(how is {2} {1}ed|what is {2} like in {1}|how would you describe the {1} of {2})",
        "LOOK {2}(.|;|,| and tell me) (what {1} is it|what is its {1})",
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
        "LOOK {1}(.|;|,) is it {2}",
        "(do|can) (you|we|i) (see|find|spot) {1} {2}",
        "(would you say|do you know if|tell me whether|say whether|confirm that) {1} (is|lies|sits) {2}",
        "(can|could|will) {1} be (found|seen) {2}",
        "(has|was) {1} (been |)(put|placed|drawn) {2}",
        "(as for |){1}(,|:) (is it|does it lie) {2}",
        "is {1}'s (position|location) {2}",
        "does {1} (occupy|take up) a (place|position) {2}",
    ),
    rule(
        r"^is NP on the (left|right|top|bottom)$",
        0.2,
        "does the {2} (half|side|part|region) (contain|hold|have|include|show) {1}",
        "is {1} (further|more|mostly) (to|toward|towards) the {2}",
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
        "LOOK {3}(.|;|,) how many (|other ){1} (have|share) (its|the same|that) {2}",
        "(besides|other than|excluding|not counting) {3}, how many {1} (have|share|are) (its|the same) {2}",
        "(count the|how many|what is the number of) {1} whose {2} (is|matches|equals) (that of |){3}",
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
    "are {2}ed (like|the same as|just like|the same way as) {3}",
    "(come in|take|show) the same {2} as {3}",
    "have a {2} that (matches|equals|is the same as) (that of |){3}",
)
KIND = "(kind|kind|type|type|sort|sort|variety) of"
LOOK = "(look at|look at|find|find|consider|locate|take|see|pick|focus on|start from)"

# Any number of these are applied, in this order.
PHRASES = (
    rule(rf"the {PROPERTY} of SHORT$", 0.15, "{2}'s {1}"),
    rule(r"the object (closest|furthest) (to|from)", 0.25, "the {1} (|other )object {2}"),
    rule(r"the object closest to SHORT$", 0.1, "{1}'s (nearest|closest) (neighbor|neighbour|object)"),
    rule(r"the object (closest|furthest)", 0.06, "(whatever|what|whichever object) (is|lies) {1}"),
    rule(r"the object (closest|furthest)", 0.35, f"the object (that|which) {LIES} (|the ){{1}}"),
    rule(
        r"(?<!the )closest to",
        0.55,
        *["nearest (to|to|)"] * 4,
        "(next to|right next to|beside|adjacent to|near|close to|closest by|closer to|nearer to)",
        "at the (shortest|smallest|least|minimum|lowest) distance (to|from)",
    ),
    rule(
        r"(?<!the )furthest from",
        0.55,
        *["(farthest|farthest|furthest) (|away |off )(from|from|from|to)"] * 4,
        "(most distant|most remote|most far|far away|far|farther|further away) from",
        "at the (longest|largest|greatest|biggest|maximum) distance (to|from)",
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
    rule(
        r"(?:object|thing)", 0.45, "(thing|thing|object|item|item|one|one|shape|shape|(figure|piece|element))"
    ),
    rule(
        r"(?:objects|things)",
        0.4,
        "(things|objects|items|items|shapes|shapes|ones|(figures|pieces|elements))",
    ),
    rule(
        r"shape(?= (?:of|as|with|does|is it))", 0.15, "form", "form", "(outline|geometric shape|basic shape)"
    ),
    rule(r"shapeed", 1, "shaped"),
    rule(r"sizeed", 1, "sized"),
    rule(r"color", 0.1, "colour"),
    rule(r"gray", 0.15, "grey"),
    rule(r"what is", 0.15, "what's", "what's", "whats"),
    rule(r"what number of", 0.3, "how many"),
    rule(r"that (is|are)", 0.15, "which {1}"),
    rule(
        r"^(tell|name|give|identify|describe|state|say|determine|find|count|check|look)",
        0.3,
        "(can|could|would|will) you (|please ){1}",
        "(please|try to|i need you to|let's) {1}",
    ),
    rule(r"the", 0.03, "", "this", "that"),
    rule(r"^(?=\w)(\w+)", 0.08, f"(please|so|now|ok,|hey,|and|here,|in (this|the) {PICTURE},) {{1}}"),
    rule(
        r"^(?=wh|how)(\w+)",
        0.06,
        "(among|out of|of|of|from) (|all )(the|these) (|other )(things|shapes|objects), {1}",
    ),
    rule(
        r"^(?=wh|how|is )(\w+)",
        0.05,
        f"(looking at|judging by|based on|going by) (the|this) {PICTURE}, {{1}}",
        "(tell me|i wonder|quick question|let me ask|i'd like to know|could you tell me)(,|:) {1}",
    ),
    rule(r"(\w+)$", 0.08, f"{{1}}(, please| here| exactly| in (this|the) {PICTURE})"),
)

# Some texts lose most of their small words, as when people type in haste.
CLIPPED_SHARE = 0.1
_SMALL_WORD = re.compile(r"\b(the|is|are|have|does|that|objects?|things?)\b")
_INNERMOST_CHOICE = re.compile(r"\(([^()]*)\)")


def reword(text: str, random: Random) -> str:
    """Another wording of a text that is in lower case and has no last stop. It may be the same."""
    for own in IMPLIED:
        text = _apply(own, text, random)
    for own in SENTENCES:
        if (match := own.pattern.search(text)) and random.random() < own.chance:
            wording = random.choice(own.wordings).replace("LIKE", random.choice(LIKE))
            text = fill(wording.replace("KIND", KIND).replace("LOOK", LOOK), match, random)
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
