"""From a parse to the tree that the network runs on (Cao et al. 2018, plus antecedents)."""

from collections.abc import Sequence, Set
from dataclasses import replace

from parsers.tree import ROOT, Parse, Tree

NOUN_TAGS = frozenset({"NOUN", "PROPN"})
CONTENT_TAGS = NOUN_TAGS | {"VERB", "ADJ", "ADV", "INTJ", "SYM"}
THIRD_PERSON_PRONOUNS = frozenset(
    {"it", "its", "he", "him", "his", "she", "her", "hers", "they", "them", "their", "theirs"}
)
NOMINAL_RELATIONS = frozenset({"nsubj", "obj", "obl", "nmod"})
ANTECEDENT_RELATION = "appos"  # a modifier that names the same thing as its head


def prune(parse: Parse, tags: Set[str] = NOUN_TAGS, keeping: Set[str] = frozenset()) -> Tree:
    """Fold leaves into their heads, until each has one of the `tags` or a relation worth `keeping`."""
    heads, relations = link_antecedents(parse)
    # What survives is the root, the nouns, and every word on the way from a noun to the root.
    kept = {heads.index(ROOT)}
    for word, tag in enumerate(parse.tags):
        if tag in tags or relations[word] in keeping:
            while word not in kept:
                kept.add(word)
                word = heads[word]
    anchors = sorted(kept)
    nodes = {anchor: node for node, anchor in enumerate(anchors)}
    nodes[ROOT] = ROOT
    owners = []
    for word in range(len(heads)):
        while word not in kept:
            word = heads[word]
        owners.append(nodes[word])
    parents = tuple([nodes[heads[anchor]] for anchor in anchors])
    return Tree(parse, tuple(anchors), parents, tuple([relations[a] for a in anchors]), tuple(owners))


def with_nominals(parse: Parse) -> Parse:
    """An adjective in a noun's place is tagged as a noun, so "closest to red" keeps a node for "red"."""
    tags = tuple(
        "NOUN" if tag == "ADJ" and relation in NOMINAL_RELATIONS else tag
        for tag, relation in zip(parse.tags, parse.relations, strict=True)
    )
    return replace(parse, tags=tags)


def link_antecedents(parse: Parse) -> tuple[Sequence[int], Sequence[str]]:
    """Heads and relations in which an earlier clause hangs under the pronoun that refers back to it.

    The network runs from the leaves to the root, so in "There is a cube; what is its color?" the cube
    must be found below "its". UD instead hangs the second clause from the first.
    """
    if "parataxis" not in parse.relations:
        return parse.heads, parse.relations
    heads, relations = list(parse.heads), list(parse.relations)
    first = root = heads.index(ROOT)
    for clause in range(first + 1, len(heads)):
        if parse.heads[clause] != first or parse.relations[clause] != "parataxis":
            continue
        pronoun = _first_pronoun(parse, clause)
        if pronoun is None:
            heads[clause] = root
        else:
            heads[root], relations[root] = pronoun, ANTECEDENT_RELATION
            heads[clause], relations[clause] = ROOT, "root"
            root = clause
    return heads, relations


def _first_pronoun(parse: Parse, clause: int) -> int | None:
    for index, word in enumerate(parse.words):
        refers = parse.tags[index] == "PRON" and parse.relations[index] != "expl"
        if refers and word.lower() in THIRD_PERSON_PRONOUNS:
            ancestor = index
            while ancestor not in (clause, ROOT):
                ancestor = parse.heads[ancestor]
            if ancestor == clause:
                return index
    return None
