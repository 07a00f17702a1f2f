import random
import shutil
from itertools import islice

import ijson
import pytest

from experiments.parser.agreement import verdict
from experiments.parser.corpus import (
    Sentence,
    Word,
    casual,
    read_sentences,
    write_conllu,
    write_tokenizer_data,
)
from experiments.parser.grammar import generate
from experiments.parser.train import train
from experiments.parser.treebank import parse_gold_words, scores
from parsers import RELATIONS, load_parser, make_tree
from parsers.stanza_parser import BUNDLED_FOLDER
from parsers.tree import is_tree

IS_IT = Sentence(
    "Is it?",
    [
        Word("Is", "VERB", "VBZ", 0, "root"),
        Word("it", "PRON", "PRP", 1, "nsubj"),
        Word("?", "PUNCT", ".", 1, "punct"),
    ],
)


def program(*steps):
    return [{"function": name, "inputs": inputs, "value_inputs": values} for name, inputs, values in steps]


# Are there more cubes behind the ball than cylinders?
COMPARISON = program(
    ("scene", [], []),
    ("filter_shape", [0], ["sphere"]),
    ("unique", [1], []),
    ("relate", [2], ["behind"]),
    ("filter_shape", [3], ["cube"]),
    ("count", [4], []),
    ("scene", [], []),
    ("filter_shape", [6], ["cylinder"]),
    ("count", [7], []),
    ("greater_than", [5, 8], []),
)


def test_the_grammar_gives_the_same_valid_trees_every_time():
    sentences = generate(1000, seed=3)
    assert sentences == generate(1000, seed=3)
    for sentence in sentences:
        assert is_tree([word.head - 1 for word in sentence.words])
        assert {word.relation.partition(":")[0] for word in sentence.words} <= set(RELATIONS)
    assert len({word.form.lower() for sentence in sentences for word in sentence.words}) > 500


def test_training_files_keep_the_annotation(tmp_path):
    write_conllu(tmp_path / "a.conllu", [IS_IT, casual(IS_IT)])
    assert [(s.text, len(s.words)) for s in read_sentences(tmp_path / "a.conllu")] == [
        ("Is it?", 3),
        ("is it", 2),
    ]
    write_tokenizer_data(tmp_path / "a", [IS_IT], random.Random(0))
    assert (tmp_path / "a.labels").read_text() == "010012\n"


def test_training_continues_from_a_model_with_another_vocabulary(tmp_path, bundled):
    (tmp_path / "data").mkdir()
    for name in ("tagger-train-grammar", "parser-train", "parser-grammar"):
        write_conllu(tmp_path / "data" / f"{name}.conllu", generate(150, seed=2))
    folder = shutil.copytree(BUNDLED_FOLDER, tmp_path / "models")
    for model in ("tagger", "parser"):
        train(tmp_path, folder, model, steps=1, start=BUNDLED_FOLDER)
    trained, texts = load_parser(str(folder)), ["What color is the cube behind the red ball?"]
    assert trained.identity != bundled.identity
    assert list(trained.parse(texts)) == list(bundled.parse(texts))
    assert not any(str(tmp_path).encode() in path.read_bytes() for path in folder.rglob("*.pt"))


@pytest.mark.parametrize(
    ("cubes", "ball", "cylinders", "expected"),
    [
        ("NOUN/1/nsubj", "NOUN/2/nmod", "NOUN/2/nmod", "agrees"),
        ("NOUN/3/nsubj", "NOUN/1/ccomp", "NOUN/1/obl", "agrees"),
        ("NOUN/1/nsubj", "NOUN/2/nmod", "NOUN/3/nmod", "another phrase hangs from a reference"),
        ("NOUN/1/nsubj", "NOUN/4/nmod", "NOUN/2/nmod", "a reference leads elsewhere"),
        ("NOUN/3/compound", "NOUN/1/nsubj", "NOUN/1/obl", "a reference leads elsewhere"),
        ("NOUN/1/nsubj", "ADJ/2/amod", "NOUN/2/nmod", "a phrase has no node"),
    ],
)
def test_agreement_tells_right_layouts_from_wrong_ones(annotated, cubes, ball, cylinders, expected):
    parse = annotated(f"Are/VERB/0/root cubes/{cubes} ball/{ball} cylinders/{cylinders}")
    assert verdict(make_tree(parse), COMPARISON) == expected


def test_the_bundled_parser_agrees_with_clevr_programs(bundled, real_data):
    with real_data("clevr-mini/questions/CLEVR_train_questions.json").open("rb") as file:
        questions = list(islice(ijson.items(file, "questions.item"), 500))
    parses = bundled.parse([question["question"] for question in questions])
    verdicts = [verdict(make_tree(p), q["program"]) for p, q in zip(parses, questions, strict=True)]
    assert verdicts.count("agrees") >= 0.95 * len(verdicts)


def test_the_bundled_parser_still_reads_general_english(real_data):
    sentences = read_sentences(real_data("ud/UD_English-EWT/en_ewt-ud-dev.conllu"))[::8]
    pairs = list(zip(sentences, parse_gold_words(BUNDLED_FOLDER, sentences), strict=True))
    assert scores(pairs)["LAS"] > 0.83
