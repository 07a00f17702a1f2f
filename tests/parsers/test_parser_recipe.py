import json
import random
import shutil
from itertools import islice
from pathlib import Path

import ijson
import pytest
import torch
from torch import nn

from experiments.parser.agreement import verdict
from experiments.parser.corpus import Sentence, Word, from_words, read_sentences, write_conllu
from experiments.parser.grammar import generate
from experiments.parser.labels import Labels
from experiments.parser.loop import fit
from experiments.parser.noise import add_noise, casual
from experiments.parser.recombine import RelativeClauses, noun_phrases, without_articles
from experiments.parser.sample_text import Passage
from experiments.parser.student import Student
from experiments.parser.tokenizer_data import label_characters, label_plain_texts, vary_characters
from experiments.parser.train_tokenizer import train_tokenizer
from experiments.parser.treebank import as_parse, parse_gold_words, scores
from experiments.parser.word_vectors import WordVectors
from parsers import RELATIONS, Parse, make_tree
from parsers.pipeline import load_stanza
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


def sentence(text):
    """From words written as form/UPOS/XPOS/head/relation."""
    rows = [word.split("/") for word in text.split()]
    return from_words(
        [Word(form, upos, xpos, int(head), relation) for form, upos, xpos, head, relation in rows]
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


def test_the_grammar_never_joins_a_likeness_with_another_relation():
    """CLOSURE tests those combinations, so nothing may be trained on them."""
    likenesses = 0
    for text, words in generate(4000, seed=4):
        properties = [words[word.head - 1] for word in words if word.form == "same" and word.head]
        # "made of" and "has" stand between the property and the object that it picks out.
        tops = [words[w.head - 1] if w.relation in ("obj", "obl") else w for w in properties]
        if any(top.relation in ("acl", "acl:relcl", "nmod") for top in tops):
            likenesses += 1
            assert len(properties) == 1, text
            assert not {"and", "or", "than", "behind", "front", "side", "to"} & set(text.split()), text
    assert likenesses > 100


def test_training_files_keep_the_annotation(tmp_path):
    write_conllu(tmp_path / "a.conllu", [IS_IT, casual(IS_IT)])
    assert read_sentences(tmp_path / "a.conllu") == [IS_IT, casual(IS_IT)]
    assert casual(IS_IT).text == "is it"


def test_noise_keeps_the_tree_and_the_words_spell_the_text():
    rng = random.Random(0)
    changed = 0
    for clean in generate(500, seed=5):
        noisy = add_noise(clean, rng)
        changed += noisy != clean
        assert [word[1:] for word in noisy.words] == [word[1:] for word in clean.words[: len(noisy.words)]]
        varied = vary_characters(label_characters(noisy.text, noisy.forms), rng)
        assert len(varied.text) == len(varied.labels)
        assert len(varied.labels.replace("0", "")) == len(noisy.words)
    assert 50 < changed < 250


def test_a_rule_splits_only_the_texts_that_it_cannot_get_wrong():
    treebank = [
        Sentence("cannot", [Word("can", "AUX", "MD", 0, "root"), Word("not", "PART", "RB", 1, "advmod")])
    ]
    texts = ["Isn't it red?", "It cannot fly.", "A well-known man?", "It costs $5."]
    assert label_plain_texts(texts, treebank) == [("Isn't it red?", "0100100100012")]


def test_a_passage_is_cut_into_sentences_but_not_at_a_title():
    pieces = [" Ask", " Mr", ".", " Lee", " now", "\n"]
    passage = Passage([[0]], 0, pieces, random.Random(0))
    written = [passage.advance(token) for token in (4, 1, 2, 3, 2, 4, 5)]
    assert written == [0, 1, 2, 3, 2, 4, 0]
    assert passage.sentences == [[0, 1, 2, 3, 2], [4]]


def test_a_second_predicate_hangs_from_the_relative_clause():
    source = [
        sentence("The/DET/DT/2/det dog/NOUN/NN/4/nsubj is/AUX/VBZ/4/cop wet/ADJ/JJ/0/root"),
        sentence("It/PRON/PRP/2/nsubj chased/VERB/VBD/0/root us/PRON/PRP/2/obj"),
    ]
    clauses = RelativeClauses(source)
    rng = random.Random(0)
    drawn = {one.text: one for one in (clauses.draw(rng) for _ in range(300))}
    assert all(is_tree(as_parse(one.words).heads) for one in drawn.values())
    words = drawn["The dog that is wet and is wet is wet"].words
    assert [word.head for word in words] == [2, 10, 5, 5, 2, 8, 8, 5, 10, 0]
    assert (words[4].relation, words[7].relation) == ("acl:relcl", "conj")


def test_a_noun_phrase_is_cut_out_as_a_tree_of_its_own():
    (phrase,) = noun_phrases(
        sentence(
            "Look/VERB/VB/0/root at/ADP/IN/4/case the/DET/DT/4/det man/NOUN/NN/1/obl "
            "in/ADP/IN/7/case a/DET/DT/7/det hat/NOUN/NN/4/nmod"
        )
    )
    expected = sentence("man/NOUN/NN/0/root in/ADP/IN/3/case hat/NOUN/NN/1/nmod")
    assert without_articles(phrase) == expected.words


def test_a_resumed_training_equals_an_unbroken_one(tmp_path):
    def train(checkpoint, stop_at=None):
        torch.manual_seed(0)
        model = nn.Sequential(nn.Linear(4, 4), nn.Dropout(0.5))

        def draw_batches(epoch):
            if epoch == stop_at:
                raise InterruptedError
            return list(torch.randn(5, 3, 4))

        optimizer = torch.optim.AdamW(model.parameters(), 0.1)
        fit(model, [optimizer], 3, draw_batches, lambda batch: model(batch).square().sum(), str, checkpoint)
        return model[0].weight

    with pytest.raises(InterruptedError):
        train(tmp_path / "broken", stop_at=2)
    assert torch.equal(train(tmp_path / "broken"), train(tmp_path / "unbroken"))


def test_stock_stanza_reads_the_student_as_it_was_trained(tmp_path):
    sentences = [one for one in generate(400, seed=2) if len(one.words) == 7][:12]
    forms = [one.forms for one in sentences]
    words = sorted({form.lower() for one in forms for form in one})[5:]  # some stay unknown
    torch.manual_seed(0)
    pretrained = WordVectors(words, torch.randn(len(words), 8))
    student = Student(Labels.collect(sentences), set("".join(one.text for one in sentences)), pretrained)
    targets = student.labels.targets(sentences)
    optimizer = torch.optim.AdamW(student.parameters(), 0.003)
    for _ in range(60):
        optimizer.zero_grad()
        student(forms, targets.heads).loss(targets).backward()
        optimizer.step()
    folder = shutil.copytree(BUNDLED_FOLDER, tmp_path / "models")
    student.eval().export(folder)

    own = [as_parse(words) for words in student.labels.annotate(forms, student(forms).best())]
    stock = parse_gold_words(folder, sentences)
    assert [(p.tags, p.heads, p.relations) for p in stock] == [(p.tags, p.heads, p.relations) for p in own]
    assert scores(list(zip(sentences, stock, strict=True)))["LAS"] > 0.95
    assert not any(str(Path.home()).encode() + b"/" in path.read_bytes() for path in folder.rglob("*.pt"))


def test_stock_stanza_reads_the_trained_tokenizer(tmp_path):
    treebank = tmp_path / "UD_English-EWT"
    treebank.mkdir()
    for split in ("train", "dev"):
        write_conllu(treebank / f"en_ewt-ud-{split}.conllu", generate(20, seed=6))
    (tmp_path / "questions.json").write_text(json.dumps({"questions": [{"question": "Is it red?"}]}))
    train_tokenizer(tmp_path, tmp_path / "questions.json", tmp_path, tmp_path / "models", epochs=1)
    document = load_stanza(tmp_path / "models", ["tokenize"])("Is the cube red?")
    assert [word.text for word in document.iter_words()] == ["Is", "the", "cube", "red", "?"]


def test_a_score_matches_words_by_their_spans():
    parse = Parse(("Is", "it?"), ("VERB", "PRON"), (-1, 0), ("root", "nsubj"))
    assert scores([(IS_IT, parse)]) == {"Words": 0.4, "UPOS": 0.4, "UAS": 0.4, "LAS": 0.4}
    relabelled = Parse(("Is", "it", "?"), ("VERB", "PRON", "X"), (-1, 0, 0), ("root", "nsubj:pass", "dep"))
    assert scores([(IS_IT, relabelled)]) == {"Words": 1, "UPOS": 2 / 3, "UAS": 1, "LAS": 2 / 3}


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
    assert verdicts.count("agrees") >= 0.99 * len(verdicts)


def test_the_bundled_parser_still_reads_general_english(real_data):
    sentences = read_sentences(real_data("ud/UD_English-EWT/en_ewt-ud-dev.conllu"))[::8]
    pairs = list(zip(sentences, parse_gold_words(BUNDLED_FOLDER, sentences), strict=True))
    assert scores(pairs)["LAS"] > 0.86
