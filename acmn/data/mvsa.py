"""MVSA-Single and MVSA-Multiple (Niu et al. 2016), as released."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bs4.dammit import UnicodeDammit

from acmn.config import Config
from acmn.data import posts
from acmn.data.cleaning import NO_WORDS
from acmn.data.example import Example, Split
from acmn.data.texts import read_lines
from acmn.errors import AcmnError, reading

LABELS = "labelResultAll.txt"
UNDECIDED = "posts on which the annotators have no majority"


def holds(path: Path) -> bool:
    return (path / LABELS).is_file()


def read(config: Config, name: str) -> Split:
    root = config.data.located()
    path = root / LABELS
    if name != "train":
        raise AcmnError(f"MVSA has no split {name}")
    rows, left_out, has_begun = list[tuple[str, str, int]](), Counter[str](), False
    for number, line in enumerate(read_lines(path), 1):
        id, *labels = re.findall(r"[^\s,;\"]+", line.lower()) or [""]
        has_begun = has_begun or id == "id" or id.isdecimal()
        if not id.isdecimal() and not (has_begun and set(labels) & set(posts.POLARITIES)):
            continue  # The header, a title or an empty row.
        if not id.isdecimal() or not labels or len(labels) % 2:
            raise AcmnError(
                f"{path}, row {number}: it needs a number, then pairs of a text and an image label"
            )
        text, image = _majority(labels[::2]), _majority(labels[1::2])
        label = posts.pool(text, image, f"{path}, row {number}") if text and image else None
        if label in (None, posts.CONFLICT):
            left_out[posts.CONFLICTS if label else UNDECIDED] += 1
        else:
            rows.append((id, label, number))
    if not rows:
        raise AcmnError(f"{path} holds no labelled post")
    texts = read_texts([root / "data" / f"{id}.txt" for id, _, _ in rows])
    examples = [
        Example(id, index, text, label, row=number)
        for index, ((id, label, number), text) in enumerate(zip(rows, texts, strict=True))
    ]
    # The release has a few empty image files.
    images = [root / "data" / f"{id}.jpg" for id, _, _ in rows]
    pictures = [None if image.exists() and not image.stat().st_size else image for image in images]
    return Split(name, str(path), examples, pictures, left_out=dict(left_out))


def read_texts(paths: Sequence[Path]) -> list[str]:
    """Decoded together, because a short text in GB18030 can be valid UTF-8 by chance."""
    contents = []
    for path in paths:
        with reading(path):
            contents.append(path.read_bytes().replace(b"\0", b""))
    joined = UnicodeDammit(b"\0".join(contents), user_encodings=["utf-8", "gb18030"]).unicode_markup or ""
    return [text.strip("\ufeff \r\n\t") or NO_WORDS for text in joined.split("\0")]


def _majority(labels: Sequence[str]) -> str | None:
    ((label, votes),) = Counter(labels).most_common(1)
    return label if 2 * votes > len(labels) else None
