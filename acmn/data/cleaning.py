"""Cleaning for posts, after Dursun and Eken 2024."""

import re
from collections.abc import Callable
from functools import partial

from acmn.config import Config
from acmn.data.kinds import kind_of

# Stands for a text with no words, which is then a tree of one node.
NO_WORDS = "."


def _without_emoji(text: str) -> str:
    import emoji

    return emoji.replace_emoji(text, " ")


STEPS: dict[str, Callable[[str], str]] = {
    "links": partial(re.compile(r"\b(?:https?:|www\.)\S*", re.IGNORECASE).sub, " "),
    "handles": partial(re.compile(r"^\s*RT\b|(?<!\w)@\w+:?").sub, " "),
    "hashes": partial(re.compile(r"#(?=\w)").sub, " "),
    "numbers": partial(re.compile(r"\b\d+(?:[.,:]\d+)*\b").sub, " "),
    "emoji": _without_emoji,
    "non_ascii": lambda text: text.encode("ascii", "ignore").decode(),
}


def cleaner(config: Config) -> Callable[[str], str]:
    """What the `clean` options do to a text."""
    kind = kind_of(config)
    if not kind.has_text:
        return lambda text: NO_WORDS
    steps = [step for name, step in STEPS.items() if getattr(config.clean, name)]
    may_be_empty = bool(steps) or kind.parts_are_optional

    def clean(text: str) -> str:
        for step in steps:
            text = step(text)
        return NO_WORDS if may_be_empty and not text.strip() else text

    return clean


def wording_of(text: str) -> str:
    """What a post shares with its retweets: its words, apart from links, handles and punctuation."""
    return " ".join(re.findall(r"\w+", STEPS["handles"](STEPS["links"](text)).casefold()))
