"""Answers as people type them: "Yes" and "yes ", or 2 and 2.0, are one answer, and 007 is not 7."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

_DECIMAL = re.compile(r"-?(?:0|[1-9]\d*)\.\d+")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


@lru_cache(maxsize=200_000)
def answer_key(answer: str) -> str:
    """The same for every spelling of one answer."""
    key = " ".join(unicodedata.normalize("NFC", answer).translate(_FULL_WIDTH).casefold().split())
    return key.rstrip("0").rstrip(".") if _DECIMAL.fullmatch(key) else key


def count_answers(answers: Iterable[str]) -> Counter[str]:
    """How often each answer occurs, under one of its spellings: the plainest, or else the commonest."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for answer, count in Counter(answers).items():
        spellings[answer_key(answer)][answer] = count
    counts = Counter[str]()
    for key, own in spellings.items():
        spelling = key if key in own else max(sorted(own), key=own.__getitem__)
        counts[spelling] = own.total()
    return counts
