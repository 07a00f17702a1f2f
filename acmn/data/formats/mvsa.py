"""MVSA-Single and MVSA-Multiple (Niu et al. 2016), as released."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from bs4.dammit import UnicodeDammit

from acmn.config import Config
from acmn.data.cleaning import NO_WORDS
from acmn.data.example import Example, Split
from acmn.data.formats import posts
from acmn.data.formats.base import Format
from acmn.data.io.text_files import read_lines
from acmn.data.kinds import POSTS
from acmn.errors import AcmnError, read_errors

LABELS = "labelResultAll.txt"
UNDECIDED = "posts on which the annotators have no majority"


def read(config: Config, name: str) -> Split:
    """The release is undivided, so all of it is "train"."""
    root = config.data.located()
    path = root / LABELS
    if name != "train":
        raise AcmnError(f"MVSA has no split {name}")
    examples: list[Example] = []
    left_out = Counter[str]()
    for number, id, label in _labels(path):
        if label in (None, posts.CONFLICT):
            left_out[posts.CONFLICTS if label else UNDECIDED] += 1
        else:
            examples.append(Example(id, len(examples), "", label, row=number))
    if not examples:
        raise AcmnError(f"{path} holds no labelled post")
    texts = read_texts([root / "data" / f"{example.id}.txt" for example in examples])
    examples = [example._replace(text=text) for example, text in zip(examples, texts, strict=True)]
    images = [root / "data" / f"{example.id}.jpg" for example in examples]
    # The release has a few empty image files.
    pictures = [None if image.exists() and not image.stat().st_size else image for image in images]
    return Split(name, str(path), examples, pictures, left_out=dict(left_out))


def read_texts(paths: Sequence[Path]) -> list[str]:
    """Decoded together, because a short text in GB18030 can be valid UTF-8 by chance."""
    contents = []
    for path in paths:
        with read_errors(path):
            contents.append(path.read_bytes().replace(b"\0", b""))
    joined = UnicodeDammit(b"\0".join(contents), user_encodings=["utf-8", "gb18030"]).unicode_markup or ""
    return [text.strip("\ufeff \r\n\t") or NO_WORDS for text in joined.split("\0")]


def _labels(path: Path) -> Iterator[tuple[int, str, str | None]]:
    """Each row's number, id and pooled label."""
    has_begun = False
    for number, line in enumerate(read_lines(path), 1):
        id, *labels = re.findall(r"[^\s,;\"]+", line.lower()) or [""]
        has_begun = has_begun or id == "id" or id.isdecimal()
        if not id.isdecimal() and not (has_begun and set(labels) & set(posts.POLARITIES)):
            continue  # The header, a title or an empty row.
        where = f"{path}, row {number}"
        if not id.isdecimal() or not labels or len(labels) % 2:
            raise AcmnError(f"{where}: it needs a number, then pairs of a text and an image label")
        posts.check_labels(labels, where)
        of_text = _majority(labels[::2])
        of_image = _majority(labels[1::2])
        yield number, id, posts.pool(of_text, of_image, where) if of_text and of_image else None


def _majority(labels: Sequence[str]) -> str | None:
    ((label, votes),) = Counter(labels).most_common(1)
    return label if 2 * votes > len(labels) else None


FORMAT = Format(
    read, gives=(POSTS,), detect=lambda path: (path / LABELS).is_file(), default_input=lambda config: "open"
)
