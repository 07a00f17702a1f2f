"""A post's label, from those of its text and its image."""

from collections.abc import Iterable

from acmn.errors import AcmnError, needs_extra

POLARITIES = ("positive", "neutral", "negative")
CONFLICT = "conflict"
CONFLICTS = "posts whose text and image have opposite labels"


def check_labels(labels: Iterable[str], where: str) -> None:
    """Each must be a polarity."""
    for label in labels:
        if label not in POLARITIES:
            raise AcmnError(f"{where}: the label {label!r} is not one of {', '.join(POLARITIES)}")


def pool(text: str, image: str, where: str) -> str:
    """Equal labels stand, neutral yields to a polar one, and opposites conflict."""
    check_labels((text, image), where)
    polar = {text, image} - {"neutral"}
    return CONFLICT if len(polar) == 2 else next(iter(polar), "neutral")


def label_of(whole: str, of_text: str, of_image: str, text_to_rate: str | None, where: str) -> str | None:
    """The whole post's label, or else its parts' pooled. TextBlob rates `text_to_rate` if it has no label."""
    if whole:
        return whole.lower()
    if not of_text and text_to_rate is not None:
        of_text = _textblob_label(text_to_rate)
    if not (of_text or of_image):
        return None
    return pool(of_text.lower() or "neutral", of_image.lower() or "neutral", where)


def _textblob_label(text: str) -> str:
    with needs_extra("textblob"):
        from textblob import TextBlob

    polarity = TextBlob(text).sentiment.polarity
    if polarity == 0:
        return "neutral"
    return "positive" if polarity > 0 else "negative"
