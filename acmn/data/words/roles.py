"""Which words describe an object, and which nodes have an object of their own to find.

Stored runs with causal maps were trained under these rules, so a change here needs an option of its own.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from acmn.model.batch import Link, NodeRole, WordRole
from parsers import Tree
from parsers.pruning import NOUN_TAGS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Nouns for a place, a property or the picture itself.
ABSTRACT_NOUNS = _words("""
    left right top bottom front back middle center centre side corner edge end foreground background distance
    half part region area portion section row place position location direction way hand
    color colour shape form outline size kind type sort name material texture finish pattern brand style age
    gender number amount total count majority
    picture photo photograph image drawing frame scene view camera
    time day season weather activity action sport game room
""")
# Nouns that any object answers to.
GENERIC_NOUNS = _words("""
    thing object item one piece figure element pair group other neighbor neighbour
    anything something everything whatever
""")
# Adjectives of quantity, likeness and place, which say how to look and not what for.
LOGICAL_ADJECTIVES = _words("""
    many much more most fewer less least greater equal same identical similar different other else only true
    correct false minimum maximum common frequent non present visible
    close near far next distant remote adjacent upper lower higher high low closer nearer farther further
""")
QUESTION_WORDS = _words("what which who how")
COUNTING_WORDS = _words("many number count total amount")
# The prepositions of "the colour of", "the same size as" and "at a distance from".
OWNING_WORDS = _words("of as 's to with from in than like")
NEGATIONS = _words("not n't non neither")
WITHIN_A_DENIAL = _words("a an - or nor made of from out")
MINOR_TAGS = _words("DET AUX PUNCT VERB INTJ")
MEANINGFUL_DETERMINERS = _words("all no both another either neither what which")


def roles_of_words(words: Sequence[str | None], tags: Sequence[str]) -> list[WordRole]:
    """A word is in lower case, or None if it means nothing to the model."""
    roles = list(map(_role_of_word, words, tags))
    if NEGATIONS.isdisjoint(words):
        return roles
    is_denied = False
    for index, word in enumerate(words):
        if is_denied and roles[index] == WordRole.DESCRIBES:
            roles[index] = WordRole.DENIES
            is_denied = index + 1 < len(words) and words[index + 1] in ("or", "nor")
        else:
            is_denied = word in NEGATIONS or (is_denied and word in WITHIN_A_DENIAL)
    return roles


@lru_cache(maxsize=65_536)
def _role_of_word(word: str | None, tag: str) -> WordRole:
    if word is None or is_among(word, GENERIC_NOUNS - {"other"}):
        return WordRole.MINOR
    if tag in MINOR_TAGS and word not in MEANINGFUL_DETERMINERS:
        return WordRole.MINOR
    is_superlative = word.endswith(("est", "most"))
    is_logical = is_superlative or word in LOGICAL_ADJECTIVES or is_among(word, ABSTRACT_NOUNS)
    if (tag in NOUN_TAGS or tag == "ADJ") and not is_logical:
        return WordRole.DESCRIBES
    return WordRole.STRUCTURAL


def is_among(word: str, nouns: frozenset[str]) -> bool:
    """In the singular or the plural."""
    return word in nouns or word.removesuffix("s") in nouns


class NodeRoles(NamedTuple):
    """Each has an entry for each node."""

    roles: list[NodeRole]
    are_sets: list[bool]
    links: list[Link]


def roles_of_nodes(tree: Tree, words: Sequence[str], word_roles: Sequence[WordRole]) -> NodeRoles:
    """`words` are as the model reads them."""
    nodes = range(len(tree.anchors))
    children: list[list[int]] = [[] for _ in nodes]
    owned: list[list[int]] = [[] for _ in nodes]
    for node, parent in enumerate(tree.parents):
        if parent >= 0:
            children[parent].append(node)
    for index, owner in enumerate(tree.owners):
        owned[owner].append(index)
    roles = [NodeRole.FINDS for _ in nodes]
    are_sets = [False for _ in nodes]

    def has_object(node: int) -> bool:
        anchor = tree.anchors[node]
        word = words[anchor]
        is_described = any(
            word_roles[index] in (WordRole.DESCRIBES, WordRole.DENIES) for index in owned[node]
        )
        if tree.parse.tags[anchor] not in NOUN_TAGS and word not in GENERIC_NOUNS:
            return is_described or any(map(asks_for_an_object, owned[node]))
        if is_described or any(words[index].endswith(("est", "most")) for index in owned[node]):
            return True
        if is_among(word, ABSTRACT_NOUNS):  # "the shape of the cube", but "the shape behind the cube"
            return any(map(locates, children[node]))
        is_asked_for = any(words[index] in QUESTION_WORDS for index in owned[node])
        return bool(children[node]) or not (is_asked_for or _is_plural(word))

    def asks_for_an_object(index: int) -> bool:
        """As "what" does in "what is left of the cube"."""
        is_subject = tree.parse.relations[index].startswith("nsubj") and index not in tree.anchors
        is_relative = tree.relations[tree.owners[index]].startswith("acl")
        return (
            is_subject
            and not is_relative
            and (words[index] in QUESTION_WORDS or words[index] in GENERIC_NOUNS)
        )

    def locates(node: int) -> bool:
        relation = tree.relations[node]
        if relation in ("nmod", "obl"):
            return not any(words[index] in OWNING_WORDS for index in owned[node])
        return relation.startswith(("acl", "amod", "advmod"))

    def is_plural_set(node: int) -> bool:
        return are_sets[node] and (roles[node] != NodeRole.BLIND or _is_plural(words[tree.anchors[node]]))

    def visit(node: int) -> None:
        for child in children[node]:
            visit(child)
        word = words[tree.anchors[node]]
        if has_object(node):
            is_noun = tree.parse.tags[tree.anchors[node]] in NOUN_TAGS
            is_counted = any(words[index] in COUNTING_WORDS for index in owned[node])
            has_set = any(are_sets[own] for own in children[node])
            are_sets[node] = is_counted or (_is_plural(word) if is_noun else has_set)
        elif all(roles[child] == NodeRole.BLIND for child in children[node]):
            roles[node] = NodeRole.BLIND
            are_sets[node] = True
        elif len(children[node]) == 1:
            roles[node] = NodeRole.SHOWS
            are_sets[node] = are_sets[children[node][0]]
        else:
            roles[node] = NodeRole.CHOOSES
            is_counted = not COUNTING_WORDS.isdisjoint(words)
            are_sets[node] = is_counted or ("which" not in words and any(map(is_plural_set, children[node])))

    def link_of(node: int) -> Link:
        if tree.relations[node].startswith("nsubj"):
            return Link.SUBJECT
        is_alternative = tree.relations[node] == "conj" and any(words[index] == "or" for index in owned[node])
        return Link.ALTERNATIVE if is_alternative and roles[node] != NodeRole.BLIND else Link.OTHER

    visit(tree.root)
    links = list(map(link_of, nodes))
    if NodeRole.FINDS not in roles:  # With no noun to go by, any node may look.
        is_counted = not COUNTING_WORDS.isdisjoint(words)
        are_sets = [is_counted or _is_plural(words[anchor]) for anchor in tree.anchors]
        return NodeRoles([NodeRole.FINDS for _ in nodes], are_sets, links)
    for node in nodes:
        if roles[node] == NodeRole.FINDS and any(links[child] == Link.SUBJECT for child in children[node]):
            has_preposition = any(tree.parse.relations[index] == "case" for index in owned[node])
            roles[node] = NodeRole.LOCATES if has_preposition else NodeRole.PREDICATES
    return NodeRoles(roles, are_sets, links)


def _is_plural(noun: str) -> bool:
    return noun.endswith("s") and not noun.endswith(("ss", "us", "is"))
