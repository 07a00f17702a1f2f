"""The text without trees that the recipe learns from."""

import json
from pathlib import Path

from parsers.text import normalise

MIN_WORDS = 2
MAX_WORDS = 50
MAX_CHARACTERS = 400


def read_vqa_questions(path: Path) -> list[str]:
    """The distinct questions of one of VQA v2's question files."""
    return _usable([entry["question"] for entry in json.loads(path.read_bytes())["questions"]])


def read_sampled_text(work: Path) -> list[str]:
    """The distinct sentences that `sample_text` wrote."""
    shards = sorted((work / "text").glob("*.txt"))
    return _usable([line for shard in shards for line in shard.read_text(encoding="utf-8").splitlines()])


def _usable(texts: list[str]) -> list[str]:
    return [
        text
        for text in dict.fromkeys(map(normalise, texts))
        if MIN_WORDS <= len(text.split()) <= MAX_WORDS
        and len(text) <= min(MAX_CHARACTERS, 12 * len(text.split()))  # more letters a word is not prose
        and "\ufffd" not in text  # the language model wrote part of a character
    ]
