import random
import subprocess
import tarfile
import time
from io import BytesIO
from itertools import permutations, product

import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from experiments.parser.grammar import generate
from parsers import MAX_WORDS, TextError, load_parser, make_tree
from parsers.conllu import read_conllu
from parsers.pipeline import load_stanza, parse_with_stanza
from parsers.stanza_parser import BUNDLED_FOLDER
from parsers.text import normalise
from parsers.tree import is_tree

COLORS = ("red", "green", "blue", "orange", "gray", "yellow")
AWKWARD = [
    "?",
    "Really?!? It's John's 3.5-inch disk, isn't it...",
    "see https://example.com/a?b=c or write to ann@example.com.",
    "¿Qué? 猫 🙂 naïve",
    "the the the of of is is cube cube has has it it",
    "He she it they saw him her them us",
]


def edges(parse):
    tree = make_tree(parse)
    return {(tree.label(head), tree.label(child)) for head, child in tree.graph().edges}


def shape(parse):
    tree = make_tree(parse)
    return tree.anchors, tree.parents, tree.relations, tree.owners


@pytest.fixture(scope="module")
def stock():
    return load_stanza(BUNDLED_FOLDER, ["tokenize", "pos", "depparse"])


@pytest.mark.parametrize(
    "wording",
    [
        "What is the shape of the {} object?",
        "Is the {} object on the left?",
        "Is the {} object on the top?",
        "What is the shape of the object closest to the {} object?",
        "What is the shape of the object furthest from the {} object?",
        "How many objects have the same shape as the {} object?",
    ],
)
def test_a_sort_of_clevr_wording_gives_one_tree_for_all_colors(bundled, wording):
    assert len(set(map(shape, bundled.parse([wording.format(color) for color in COLORS])))) == 1


def test_attributes_do_not_change_the_tree(bundled):
    attributes = product(
        ("big", "tiny"), ("cyan", "brown"), ("metal", "rubber", "matte"), ("cube", "cylinder")
    )
    pairs = list(permutations(map(" ".join, attributes), 2))[::5]
    texts = [f"What color is the {first} right of the {second}?" for first, second in pairs]
    assert len(set(map(shape, bundled.parse(texts)))) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "What shape is the object closest to the red object?",
            {("What shape is ?", "the object"), ("the object", "closest"), ("closest", "to the red object")},
        ),
        ("the sphere right of the cube", {("the sphere", "right"), ("right", "of the cube")}),
        (
            "Are there more cubes behind the ball than cylinders?",
            {
                ("Are there ?", "more cubes"),
                ("more cubes", "behind the ball"),
                ("more cubes", "than cylinders"),
            },
        ),
        (
            "There is a cube; what color is it?",
            {("; what color is", "it"), ("it", "There is ?"), ("There is ?", "a cube")},
        ),
        ("what is the man holding", {("what is holding", "the man")}),
    ],
)
def test_visual_questions_get_the_trees_that_the_network_needs(bundled, text, expected):
    assert edges(next(bundled.parse([text]))) == expected


@pytest.mark.parametrize(
    ("text", "dependent", "head"),
    [
        ("Who owns the dog that is under the table and has a red collar?", "has", "table"),
        ("Where is the woman who wrote the letter and lives in Paris?", "lives", "wrote"),
        ("Which flights that leave at noon and stop in Denver are cheap?", "stop", "leave"),
        ("The woman who called is a doctor and lives in Rome.", "lives", "doctor"),
        ("Are there more apples in the bowl than oranges?", "oranges", "apples"),
        ("Is the man on the left taller than the woman?", "woman", "taller"),
        ("Is the small ball shiny?", "ball", "shiny"),
        ("What color is the cube that is shiny?", "shiny", "cube"),
        ("waht colour is the cylnder behind the red bal", "bal", "cylnder"),
        ("man in blue shirt on the left", "left", "man"),
    ],
)
def test_a_word_of_everyday_english_finds_its_head(bundled, text, dependent, head):
    (parse,) = bundled.parse([text])
    assert parse.words[parse.heads[parse.words.index(dependent)]] == head


def test_the_fast_path_gives_the_trees_of_stock_stanza(bundled, stock):
    texts = [sentence.text for sentence in generate(150, seed=1)] + AWKWARD
    assert bundled._pipeline.batched
    assert list(bundled.parse(texts)) == parse_with_stanza(stock, texts)


def test_the_fast_path_gives_those_trees_without_onednn(bundled, monkeypatch):
    texts = [sentence.text for sentence in generate(40, seed=1)]
    expected = list(bundled.parse(texts))
    monkeypatch.setattr("parsers.batched.linear.has_onednn", lambda: False)
    assert list(load_parser().parse(texts)) == expected


def test_a_tree_does_not_depend_on_the_size_of_its_batch(bundled):
    nouns = ("cube", "ball", "dog", "Zorb", "is", "of", "running")
    texts = [f"Is the {a} {b} behind the {c}?" for a, b, c in product(COLORS, nouns, nouns)]
    assert list(bundled.parse(texts))[::7] == [next(bundled.parse([text])) for text in texts[::7]]


def test_the_weights_in_runs_of_the_last_release_still_give_their_trees(tmp_path, monkeypatch):
    command = ["git", "archive", "96e93c2:parsers/weights"]
    archive = subprocess.run(command, cwd=BUNDLED_FOLDER.parents[1], capture_output=True)
    if archive.returncode:
        pytest.skip("these weights are read from git's history")
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path, filter="data")
    texts = [sentence.text for sentence in generate(60, seed=1)] + AWKWARD
    expected = parse_with_stanza(load_stanza(tmp_path, ["tokenize", "pos", "depparse"]), texts)
    monkeypatch.delattr("torch.optim.Adam")  # they load without building an optimizer
    parser = load_parser(str(tmp_path))
    assert list(parser.parse(texts)) == expected
    assert parser._pipeline.batched


def test_the_fast_path_gives_those_trees_on_web_text_too(bundled, stock, real_data):
    parses = list(read_conllu(real_data("ud/UD_English-EWT/en_ewt-ud-dev.conllu")))[::10]
    texts = [parse.text for parse in parses]
    assert list(bundled.parse(texts)) == parse_with_stanza(stock, texts)


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(
    st.text(st.characters(exclude_categories=()), max_size=60)
    | st.text("ab .?;'\n\t\x00\x97<PAD>", max_size=80)
)
@example("cube " * MAX_WORDS)
@example("a, " * 200)
def test_any_text_gives_one_valid_tree_or_a_named_error(bundled, text):
    try:
        before, parse, after = bundled.parse(["a cube", text, "a ball"])
    except TextError as error:
        assert error.index == 1
        assert "\n" not in str(error)
    else:
        assert (before.words, after.words) == (("a", "cube"), ("a", "ball"))
        assert is_tree(parse.heads)
        assert len(parse.words) == len(parse.tags) == len(parse.heads) == len(parse.relations) <= MAX_WORDS
        assert "".join(parse.words).replace(" ", "") == normalise(text).replace(" ", "")


def test_blank_lines_and_several_sentences_stay_in_their_row(bundled):
    texts = ["a cube", "one\n\ntwo", "There is a cube. What color is it?", "a cube"]
    assert [len(parse.words) for parse in bundled.parse(texts)] == [2, 2, 10, 2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the text is empty"),
        (" \n", "the text is empty"),
        ("word " * 2000, "the text has 2,000 words; the limit is 256"),
        ("x" * 1_000_000, "the text has 1,000,000 characters; the limit is 4,096"),
        ("x" * 300, "one word has 300 characters; the limit is 200"),
        ("\ud800", "the text is not valid Unicode"),
        (None, "the text is of type NoneType, not a string"),
    ],
    ids=["empty", "blank", "words", "characters", "one word", "surrogate", "none"],
)
def test_a_bad_text_is_refused_at_once_by_its_row(text, cause):
    start = time.perf_counter()
    with pytest.raises(TextError) as error:
        load_parser().parse(["a cube", text, "a ball"])
    assert (error.value.index, error.value.cause) == (1, cause)
    assert time.perf_counter() - start < 1


def test_punctuation_counts_towards_the_limit(bundled):
    with pytest.raises(TextError, match=r"text 3: the text has \d+ words; the limit is 256"):
        list(bundled.parse(["a cube", "a cube", "cubes, " * 200]))


def test_parsing_leaves_the_callers_state_alone(bundled):
    texts = ["Is there a cube left of the ball?"]
    original = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        before = torch.get_rng_state().tolist(), random.getstate()
        with torch.autocast("cpu"):
            parses = list(load_parser().parse(texts))
        assert (torch.get_rng_state().tolist(), random.getstate()) == before
        assert (torch.is_grad_enabled(), torch.get_num_threads()) == (True, 3)
    finally:
        torch.set_num_threads(original)
    assert parses == list(bundled.parse(texts))


def test_the_weights_fit_in_25_megabytes():
    assert sum(path.stat().st_size for path in BUNDLED_FOLDER.rglob("*")) <= 25_000_000


@pytest.mark.parametrize("word", ["café", "éclair", "Zoë", "fiancé", "Ångström", "куб"])
def test_a_word_is_never_cut_at_an_accent(bundled, word):
    assert all(
        word in parse.words for parse in bundled.parse([f"the cube behind the {word}", f"Is a {word} red?"])
    )
