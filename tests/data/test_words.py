import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import acmn
from acmn.config import resolve
from acmn.data.formats.sort_of_clevr import COLOURS
from acmn.data.splits import DataSplits
from acmn.data.words.lexicon import Lexicon
from acmn.data.words.rewriting import reword
from acmn.data.words.roles import roles_of_nodes, roles_of_words
from acmn.heads.answer.paraphrases import recast, with_paraphrases
from acmn.model.batch import WordRole

KNOWN = (
    "red",
    "green",
    "gray",
    "circle",
    "square",
    "left",
    "top",
    "closest",
    "furthest",
    "shape",
    "high",
    "'s",
)


@pytest.mark.parametrize(
    ("word", "read_as"),
    [
        ("rde", "red"),
        ("closeset", "closest"),
        ("crimson", "red"),
        ("grey", "gray"),
        ("round", "circle"),
        ("nearest", "closest"),
        ("farthest", "furthest"),
        ("topmost", "top"),
        ("higher", "high"),
        ("s", "'s"),
        ("weather", None),
        ("xqzv", None),
        ("42", None),
    ],
)
def test_an_unknown_word_is_read_by_its_meaning_or_its_spelling(word, read_as):
    assert Lexicon(KNOWN).guess(word).word == read_as


def roles_in(text):
    (tree,) = acmn.parse([text])
    words = [word.lower() for word in tree.parse.words]
    word_roles = roles_of_words(words, tree.parse.tags)
    node_roles = roles_of_nodes(tree, words, word_roles).roles
    by_node = {words[anchor]: role.name for anchor, role in zip(tree.anchors, node_roles, strict=True)}
    return dict(zip(words, word_roles, strict=True)), by_node


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What is the color of the dog?", {"what": "SHOWS", "color": "SHOWS", "dog": "FINDS"}),
        ("How many things have the same size as the car?", {"things": "BLIND", "have": "CHOOSES"}),
        ("Is the red shape on the left?", {"shape": "FINDS", "left": "SHOWS"}),
        ("How many cups are behind the plate?", {"cups": "FINDS", "plate": "LOCATES"}),
        ("What is closest to the lamp?", {"closest": "FINDS"}),
    ],
)
def test_a_node_finds_only_if_it_has_an_object_of_its_own(text, expected):
    assert expected.items() <= roles_in(text)[1].items()


def test_not_denies_only_the_words_that_follow_it():
    roles, _ = roles_in("How many big cups are not red or blue?")
    assert [roles[word] for word in ("big", "cups", "red", "blue")] == [WordRole.DESCRIBES] * 2 + [
        WordRole.DENIES
    ] * 2


@pytest.fixture(scope="module")
def drawn():
    return DataSplits(resolve(overrides={"data.train_images": 60})).train


def test_a_paraphrase_keeps_its_row_and_its_colour_and_is_the_same_each_time(drawn):
    reworded = with_paraphrases(drawn, ["yes", "no"], 0.5)
    assert reworded.examples == with_paraphrases(drawn, ["yes", "no"], 0.5).examples
    changed = [(old, new) for old, new in zip(drawn.examples, reworded.examples, strict=True) if old != new]
    assert 0.4 < len(changed) / len(drawn.examples) < 0.55
    for old, new in changed:
        text = new.text.lower().replace("grey", "gray")
        assert {own for own in COLOURS if re.search(rf"\b{own}\b", text)} == set(COLOURS) & set(
            old.text.split()
        )
        if old.types[1] in ("left", "top"):
            is_turned = bool(re.search(r"\b(right|bottom|lower|below|low)\b", text))
            assert (new.answer != old.answer) == is_turned
        elif new.answer != old.answer:
            assert (new.answer == "yes") == (old.answer in text)


def test_a_recast_question_does_not_give_its_answer_away():
    values = {"color": ["red", "green", "blue"]}
    random = Random(0)
    recasts = [
        recast("what is the color of the cube", random.choice(values["color"]), values, random)
        for _ in range(4000)
    ]
    yes = [answer == "yes" for text, answer in recasts if text == "is the cube red"]
    first = [answer == "red" for text, answer in recasts if text.endswith("cube red or blue")]
    assert sum(yes) / len(yes) == pytest.approx(0.5, abs=0.08)
    assert sum(first) / len(first) == pytest.approx(0.5, abs=0.1)


@given(st.text("ab {}()|\\1", max_size=12), st.integers(0, 999))
def test_a_users_brackets_are_never_taken_for_a_rules(odd, seed):
    assert "".join(odd.split()) in "".join(reword(f"what is the size of the x{odd}x", Random(seed)).split())


def test_other_is_left_out_only_where_the_same_implies_it():
    def keeps_other(text):
        return {"other" in reword(text, Random(seed)).split() for seed in range(40)}

    assert keeps_other("are there any other cubes of the same color as the ball") == {True, False}
    assert keeps_other("are there any other cubes") == {True}
    assert keeps_other("is the other cube the same color as the ball") == {True}
