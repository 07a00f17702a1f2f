"""A post's label, from those of its text and its image."""

from collections.abc import Mapping

from acmn.errors import AcmnError, needs

POLARITIES = ("positive", "neutral", "negative")
CONFLICT = "conflict"
CONFLICTS = "posts whose text and image have opposite labels"


def pool(text: str, image: str, where: str) -> str:
    """Equal labels stand, neutral yields to a polar one, and opposites conflict."""
    for label in (text, image):
        if label not in POLARITIES:
            raise AcmnError(f"{where}: the label {label!r} is not one of {', '.join(POLARITIES)}")
    polar = {text, image} - {"neutral"}
    return CONFLICT if len(polar) == 2 else next(iter(polar), "neutral")


def label_of(row: Mapping[str, str], textblob: bool, where: str) -> str | None:
    whole, text, image = (row.get(column, "").lower() for column in ("answer", "text label", "image label"))
    if textblob and not (whole or text):
        text = textblob_label(row.get("question", ""))
    return whole or (pool(text or "neutral", image or "neutral", where) if text or image else None)


def textblob_label(text: str) -> str:
    with needs("textblob"):
        from textblob import TextBlob

    polarity = TextBlob(text).sentiment.polarity
    return "positive" if polarity > 0 else "negative" if polarity < 0 else "neutral"
