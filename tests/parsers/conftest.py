import pytest

from parsers import Parse, load_parser


@pytest.fixture(scope="session")
def bundled():
    return load_parser()


@pytest.fixture(scope="session")
def annotated():
    """Builds a parse from words written as form/UPOS/head/relation, with heads counted from 1."""

    def build(text):
        words, tags, heads, relations = zip(*(word.split("/") for word in text.split()), strict=True)
        return Parse(words, tags, tuple(int(head) - 1 for head in heads), relations, " ".join(words))

    return build
