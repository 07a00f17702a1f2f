import os
from pathlib import Path

import pytest

from parsers import Parse, load_parser


@pytest.fixture(scope="session")
def bundled():
    return load_parser()


@pytest.fixture(scope="session")
def parser_data():
    """Finds a file or folder in the real data, or skips the test."""

    def find(name):
        folder = os.environ.get("ACMN_TEST_DATA")
        if not folder or not Path(folder, name).exists():
            pytest.skip(f"set ACMN_TEST_DATA to a folder that holds {name}")
        return Path(folder, name)

    return find


@pytest.fixture(scope="session")
def annotated():
    """Builds a parse from words written as form/UPOS/head/relation, with heads counted from 1."""

    def build(text):
        words, tags, heads, relations = zip(*(word.split("/") for word in text.split()), strict=True)
        return Parse(words, tags, tuple(int(head) - 1 for head in heads), relations, " ".join(words))

    return build
