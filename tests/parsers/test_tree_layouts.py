import json

import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsers import (
    FORMATS,
    LAYOUTS,
    RELATIONS,
    Kind,
    Parse,
    ParserError,
    format_tree,
    make_tree,
    relation_index,
    relation_kind,
)
from parsers.tree import is_tree

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)

COLOR_OF_CUBE = (
    "What/PRON/0/root is/AUX/1/cop the/DET/4/det color/NOUN/1/nsubj of/ADP/8/case the/DET/8/det "
    "big/ADJ/8/amod cube/NOUN/4/nmod"
)
ITS_COLOR = (
    "There/PRON/2/expl is/VERB/0/root a/DET/4/det cube/NOUN/2/nsubj ;/PUNCT/6/punct what/PRON/2/parataxis "
    "is/AUX/6/cop its/PRON/9/nmod:poss color/NOUN/6/nsubj"
)


@st.composite
def parses(draw, relations=("nmod", "nsubj", "parataxis", "parataxis", "conj", "expl")):
    order = draw(st.permutations(range(draw(st.integers(1, 14)))))
    heads = [-1] * len(order)
    for placed in range(1, len(order)):
        heads[order[placed]] = order[draw(st.just(0) | st.integers(0, placed - 1))]
    entries = [("it", "PRON"), ("their", "PRON"), ("cube", "NOUN"), ("Ann", "PROPN"), ("red", "ADJ")]
    words, tags = zip(*(draw(st.sampled_from(entries)) for _ in order), strict=True)
    labels = tuple("root" if head == -1 else draw(st.sampled_from(relations)) for head in heads)
    return Parse(words, tags, tuple(heads), labels)


def labelled_edges(tree):
    return {(tree.label(head), tree.label(child)) for head, child in tree.graph().edges}


@quick
@given(parses(), st.sampled_from(LAYOUTS))
def test_every_layout_is_one_tree_that_holds_each_word_once(parse, layout):
    tree = make_tree(parse, layout)
    assert networkx.is_arborescence(tree.graph())
    assert sorted(word for _, words in tree.graph().nodes(data="words") for word in words) == sorted(
        parse.words
    )
    assert [tree.owners[anchor] for anchor in tree.anchors] == list(range(len(tree.anchors)))
    assert list(tree.anchors) == sorted(tree.anchors)
    assert [relation == "root" for relation in tree.relations] == [parent == -1 for parent in tree.parents]


@quick
@given(parses(relations=("nmod", "nsubj", "conj")))
def test_pruning_equals_folding_one_leaf_at_a_time(parse):
    held = {word: {word} for word in range(len(parse.words))}
    while leaves := [
        word
        for word in held
        if parse.heads[word] != -1
        and parse.tags[word] not in ("NOUN", "PROPN")
        and all(parse.heads[other] != word for other in held)
    ]:
        held[parse.heads[leaves[0]]] |= held.pop(leaves[0])
    tree = make_tree(parse)
    assert {word: tree.anchors[owner] for word, owner in enumerate(tree.owners)} == {
        word: anchor for anchor, words in held.items() for word in words
    }


@quick
@given(st.lists(st.integers(-2, 5), min_size=1, max_size=5))
def test_the_tree_check_agrees_with_networkx(heads):
    graph = networkx.DiGraph([(head, word) for word, head in enumerate(heads)])
    expected = heads.count(-1) == 1 and len(graph) == len(heads) + 1 and networkx.is_arborescence(graph)
    assert is_tree(heads) == expected


def test_pruned_words_join_the_label_of_their_head(annotated):
    tree = make_tree(annotated(COLOR_OF_CUBE))
    assert labelled_edges(tree) == {("What is", "the color"), ("the color", "of the big cube")}
    assert tree.graph().edges[0, 1] == {"relation": "nsubj", "kind": Kind.PREDICATE}


def test_an_earlier_clause_hangs_under_the_pronoun_that_refers_to_it(annotated):
    tree = make_tree(annotated(ITS_COLOR))
    chain = ["; what is", "color", "its", "There is", "a cube"]
    assert labelled_edges(tree) == set(networkx.utils.pairwise(chain))
    assert relation_kind(tree.relations[0]) is Kind.MODIFIER


def test_clauses_without_such_a_pronoun_keep_their_order(annotated):
    tree = make_tree(annotated(ITS_COLOR.replace("its/", "my/")))
    assert tree.label(tree.root) == "There is"


def test_the_unpruned_layout_is_the_parse_itself(annotated):
    parse = annotated(ITS_COLOR)
    assert make_tree(parse, "unpruned").parents == parse.heads


def test_ablations_keep_the_nodes_and_change_the_edges(annotated):
    parse = annotated(ITS_COLOR)
    trees = {layout: make_tree(parse, layout) for layout in ("parse", "chain", "flat", "random")}
    assert len({tree.owners for tree in trees.values()}) == 1
    assert len({tree.parents for tree in trees.values()}) == 4
    assert trees["chain"].parents == (-1, 0, 1, 2, 3)
    assert trees["flat"].parents == (2, 2, -1, 2, 2)
    assert trees["random"] == make_tree(parse, "random")


def test_the_papers_relations_keep_their_kind_under_their_new_names():
    predicates = "nsubj nsubj:pass nsubjpass csubj obj dobj iobj ccomp xcomp"
    modifiers = "nmod nmod:poss obl amod nummod advmod appos acl acl:relcl det case compound"
    assert {relation_kind(relation) for relation in predicates.split()} == {Kind.PREDICATE}
    assert {relation_kind(relation) for relation in modifiers.split()} == {Kind.MODIFIER}
    assert {relation_kind(relation) for relation in ("conj", "parataxis", "made-up")} == {Kind.OTHER}


def test_every_relation_has_an_index_among_the_37_of_ud():
    assert len(RELATIONS) == 37
    assert [RELATIONS[relation_index(relation)] for relation in ("acl:relcl", "made-up")] == ["acl", "dep"]


def test_a_tree_is_drawn_with_its_relations(annotated):
    assert format_tree(make_tree(annotated(COLOR_OF_CUBE)), "tree").splitlines() == [
        "What is",
        "└─ the color  (nsubj, predicate)",
        "   └─ of the big cube  (nmod, modifier)",
    ]


def test_json_is_one_line_with_a_parent_for_each_node(annotated):
    (line,) = format_tree(make_tree(annotated(COLOR_OF_CUBE)), "json").splitlines()
    nodes = json.loads(line)["nodes"]
    assert [(node["word"], node["parent"]) for node in nodes] == [("What", None), ("color", 0), ("cube", 1)]


@pytest.mark.parametrize("format", FORMATS)
def test_a_tree_as_high_as_the_word_limit_can_be_written(format):
    parse = Parse(("box",) * 256, ("NOUN",) * 256, tuple(range(-1, 255)), ("root", *["nmod"] * 255))
    assert format_tree(make_tree(parse), format).count("nmod") == 255


def test_an_unknown_layout_or_format_lists_the_choices(annotated):
    parse = annotated(COLOR_OF_CUBE)
    with pytest.raises(ParserError, match="chain, flat"):
        make_tree(parse, "chian")
    with pytest.raises(ParserError, match="json, conllu"):
        format_tree(make_tree(parse), "xml")
