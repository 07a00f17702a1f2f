"""The options of sentiment."""

from typing import Literal

from acmn.options import PATH, Section, option


class ReadoutOptions(Section):
    readout: Literal["additive", "tree", "se-mlnn"] = option("tree", "of sentiment")
    textblob: bool = option(False, "let TextBlob label the posts of a table that have no label")


class StreamOptions(Section):
    """Frozen models that each sum up a whole post in one vector."""

    objects: str | None = option(None, "for sentiment, a vision model that knows objects", PATH)
    places: str | None = option(None, "for sentiment, one that knows places", PATH)
    faces: str | None = option(
        None, "for sentiment, one for expressions, averaged over the faces found", PATH
    )
    affect: str | None = option(None, "for sentiment, one that knows an image's emotion", PATH)
    clip_image: str | None = option(None, "for sentiment, CLIP's or SigLIP's image vector", PATH)
    clip_text: str | None = option(None, "for sentiment, CLIP's or SigLIP's text vector", PATH)
    text: str | None = option(None, "for sentiment, a text model such as RoBERTa", PATH)
    tone: str | None = option(None, "for sentiment, a text model that was tuned for it", PATH)


SECTIONS = {"head": ReadoutOptions, "streams": StreamOptions}
