"""Generated text is true of its scene, by checks that share no code with the generators."""

import re
from itertools import islice
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from acmn.data.generated.blocks.chains import chained_questions
from acmn.data.generated.blocks.questions import questions as block_questions
from acmn.data.generated.blocks.scenes import Block, blocks_of, random_scene
from acmn.data.generated.expressions import expressions
from acmn.data.generated.questions import questions
from acmn.data.generated.scene import Scene, Thing
from acmn.data.inputs.scenes import ATTRIBUTES

LEFT_DOG = Thing("dog", 0.05, 0.4, 0.3, 0.8, "black")
RIGHT_DOG = Thing("dog", 0.6, 0.4, 0.9, 0.8, "white")
PHOTOGRAPH = Scene([LEFT_DOG, RIGHT_DOG], absent=["cat"])
BLOCKS = [
    Block("large", "red", "metal", "cube", -2, 0),
    Block("small", "red", "rubber", "sphere", 0, 2),
    Block("small", "blue", "rubber", "cylinder", 2, -2),
]


def answers_to(pattern, asked):
    found = {answer for text, answer in asked if re.fullmatch(pattern, " ".join(text.split()))}
    assert found, pattern
    return found


def test_an_expression_names_the_thing_that_it_describes():
    named = list(expressions(PHOTOGRAPH, 400, Random(0)))
    assert answers_to("(the |a )?(black dog|left dog|dog on (the )?left)", named) == {LEFT_DOG}
    assert answers_to("(the |a )?(white dog|right dog|dog on (the )?right)", named) == {RIGHT_DOG}
    assert not any(re.fullmatch("(the |a )?dog", text) for text, _ in named)


def test_questions_about_a_photograph_follow_its_boxes():
    asked = [
        (own.text, own.spellings[0]) for seed in range(300) for own in questions(PHOTOGRAPH, Random(seed))
    ]
    assert answers_to("how many dogs are there", asked) == {"2"}
    assert answers_to("is there a cat.*", asked) == {"no"}
    assert answers_to("what color is the left dog", asked) == {"black"}


def test_questions_about_blocks_follow_their_scene():
    asked = list(islice(block_questions(BLOCKS, Random(0)), 40_000))
    for pattern, answer in {
        "what shape is the (leftmost|largest) object": "cube",
        "what shape is the (closest|nearest) (object|item)": "sphere",
        "what color is the (object|item|thing) (that is )?(furthest|farthest) (away|back)": "blue",
        "how many (objects|items|things) are not red": "1",
        "how many (objects|items|things) are there": "3",
        "are all (the |of the )?(objects|items) red": "no",
        "what is the most common color": "red",
        "(what|which) color (is unique|appears only once)": "blue",
        "how many (different|distinct) colors are there": "2",
        "(is|are) there an even number of (objects|items|things)": "no",
        "is the (\\w+ )?(sphere|ball) (closer|nearer) than the (\\w+ )?(cylinder|cube)": "yes",
        "is there another object (with |of )?the same shape as .*": "no",
        "are there more (shiny|metal|metallic) (\\w+ )?or (matte|rubber) (objects|items|things)": "rubber",
        "is the (\\w+ )?(sphere|ball) in front of the (\\w+ )?(cylinder|cube)": "yes",
    }.items():
        assert answers_to(pattern, asked) == {answer}, pattern


@given(st.integers(0, 9999))
def test_every_generated_question_is_whole_and_has_one_of_clevrs_answers(seed):
    random = Random(seed)
    known = {"yes", "no", *map(str, range(11)), *(value for own in ATTRIBUTES.values() for value in own)}
    for text, answer in islice(block_questions(blocks_of(random_scene(random)), random), 20):
        assert answer in known and not re.search(r"[(){}|]|None", text)


def things_named(phrase, blocks):
    """Reads "red thing that is behind the cube" from its words alone."""
    words, _, clause = re.match(r"(.*?)( (?:that is|that are|are) (.*))?$", phrase).groups()
    wanted = {word.removesuffix("s") for word in words.split()} - {"thing", "object"}
    fitting = [block for block in blocks if wanted <= set(block[:4])]
    if clause in (None, "there"):
        return fitting
    relation, rest = re.match(r"(.*?(?: of|behind| as)) the (.*)", clause).groups()
    (other,) = things_named(rest, blocks)
    tests = {
        "left": lambda block: block.x < other.x,
        "right": lambda block: block.x > other.x,
        "front": lambda block: block.y > other.y,
        "behind": lambda block: block.y < other.y,
        **{
            name: lambda block, name=name: getattr(block, name) == getattr(other, name) for name in ATTRIBUTES
        },
    }
    (holds,) = (tests[word] for word in relation.split() if word in tests)
    return [block for block in fitting if block != other and holds(block)]


@given(st.integers(0, 9999))
def test_a_chained_question_has_the_answer_that_its_words_give(seed):
    random = Random(seed)
    blocks = blocks_of(random_scene(random))
    for text, answer, _ in islice(chained_questions(blocks, random), 10):
        if asked := re.fullmatch(r"What (?:is the )?(\w+) (?:is|of) the (.*)\?", text):
            assert [getattr(block, asked[1]) for block in things_named(asked[2], blocks)] == [answer]
        elif asked := re.fullmatch(r"How many (.*)\?", text):
            assert len(things_named(asked[1], blocks)) == int(answer)
        elif asked := re.fullmatch(r"Are there any (.*)\?", text):
            assert bool(things_named(asked[1], blocks)) == (answer == "yes")
        else:
            asked = re.fullmatch(r"Does the (.*) have the same (\w+) as the (.*)\?", text)
            ((one,), (other,)) = things_named(asked[1], blocks), things_named(asked[3], blocks)
            assert (getattr(one, asked[2]) == getattr(other, asked[2])) == (answer == "yes")
