"""Cleaning for posts, after Dursun and Eken 2024."""

import re
from collections.abc import Callable
from functools import partial

from acmn.config import Config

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
    steps = [step for name, step in STEPS.items() if getattr(config.clean, name)]
    is_post = config.head.task == "sentiment"

    def clean(text: str) -> str:
        for step in steps:
            text = step(text)
        return text if text.strip() or not (steps or is_post) else NO_WORDS

    return (lambda text: NO_WORDS) if config.head.task == "few-shot" else clean
