import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from parsers import Parse, Parser, ParserError, TextError, load_parser, make_tree
from parsers.base import BLOCK_SIZE


class CountingParser(Parser):
    """Records which texts reach the parser, to show what the shared machinery spares it."""

    identity = "counting"

    def __init__(self, cache_dir=None):
        super().__init__(cache_dir)
        self.seen = []

    def _parse_new(self, texts):
        self.seen += texts
        return [Parse((text,), ("NOUN",), (-1,), ("root",), text) for text in texts]


MANY = [f"text{number}" for number in range(BLOCK_SIZE + 10)]


def texts_of(parses):
    return [parse.text for parse in parses]


def test_duplicates_are_parsed_once_even_without_a_cache_folder():
    parser = CountingParser()
    assert texts_of(parser.parse(MANY + MANY[::-1])) == MANY + MANY[::-1]
    assert parser.seen == MANY


def test_an_interrupted_run_continues_where_it_stopped(tmp_path):
    unfinished = CountingParser(tmp_path).parse(MANY)
    next(unfinished)
    parser = CountingParser(tmp_path)
    assert texts_of(parser.parse(MANY)) == MANY
    assert parser.seen == MANY[BLOCK_SIZE:]


def test_a_bad_text_is_refused_before_any_is_parsed():
    parser = CountingParser()
    with pytest.raises(TextError) as error:
        parser.parse([*MANY, ""])
    assert (error.value.index, parser.seen) == (len(MANY), [])


def test_two_writers_share_one_cache(tmp_path):
    with ThreadPoolExecutor(2) as pool:
        results = pool.map(lambda texts: texts_of(CountingParser(tmp_path).parse(texts)), [MANY, MANY[::-1]])
    assert list(results) == [MANY, MANY[::-1]]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:8192] + b"\xff" * (len(data) - 8192),
        lambda data: data.replace(b"NOUN", b"VERB"),
    ],
    ids=["replaced", "cut off", "overwritten", "changed rows"],
)
def test_a_damaged_cache_is_rebuilt(tmp_path, damage):
    expected = list(CountingParser(tmp_path).parse(MANY[:500]))
    (file,) = tmp_path.rglob("*.sqlite")
    file.write_bytes(damage(file.read_bytes()))
    assert list(CountingParser(tmp_path).parse(MANY[:500])) == expected
    parser = CountingParser(tmp_path)
    assert list(parser.parse(MANY[:500])) == expected
    assert parser.seen == []


def test_a_locked_cache_is_reported_and_not_thrown_away(tmp_path, monkeypatch):
    monkeypatch.setattr("parsers.cache._LOCK_TIMEOUT_SECONDS", 0.01)
    list(CountingParser(tmp_path).parse(["a"]))
    (file,) = tmp_path.rglob("*.sqlite")
    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(ParserError, match="locked"):
            list(CountingParser(tmp_path).parse(["a"]))
    parser = CountingParser(tmp_path)
    assert (texts_of(parser.parse(["a"])), parser.seen) == (["a"], [])


def test_a_cache_folder_that_is_a_file_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ParserError, match="cannot use the parse cache"):
        list(CountingParser(tmp_path / "file").parse(["a"]))


def test_cached_texts_need_neither_stanza_nor_torch(tmp_path):
    expected = list(load_parser(cache_dir=tmp_path).parse(["the café left of the red cube"]))
    script = (
        "import sys; sys.modules.update(stanza=None, torch=None, networkx=None); import parsers;"
        "print(ascii(list(parsers.load_parser(cache_dir=sys.argv[1]).parse([sys.argv[2]]))))"
    )
    command = [sys.executable, "-c", script, str(tmp_path), expected[0].text]
    assert subprocess.check_output(command, text=True).strip() == ascii(expected)


def test_a_new_text_is_parsed_without_importing_torchs_compiler():
    script = "import sys, parsers; next(parsers.load_parser().parse(['a cube'])); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "stanza" in modules and "torch._dynamo" not in modules


def test_a_sequence_needs_only_the_tokenizer_and_leaves_the_parses_alone(tmp_path):
    parser = load_parser(cache_dir=tmp_path)
    texts = ["Isn't the café red? It is.", "How many cubes are there; 3.5?"]
    split = list(parser.for_layout("sequence").parse(texts))
    parsed = list(parser.for_layout("parse").parse(texts))
    assert [make_tree(own, "sequence") for own in split] == [make_tree(own, "sequence") for own in parsed]
    assert set(split[0].tags) == {"NOUN"} and "ADJ" in parsed[0].tags
