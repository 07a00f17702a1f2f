"""The tree that a parse gives the network, and the ablations that ask whether its shape matters.

`chain`, `flat` and `random` keep the pruned tree's nodes, labels and relations and change only the edges.
"""

import random
from collections.abc import Callable, Sequence

from parsers.errors import ParserError
from parsers.pruning import CONTENT_TAGS, prune, with_nominals
from parsers.tree import ROOT, Parse, Tree


def _unpruned(parse: Parse) -> Tree:
    words = tuple(range(len(parse.words)))
    return Tree(parse, words, parse.heads, parse.relations, words)


def _content(parse: Parse) -> Tree:
    """Only function words are pruned. UD makes "not" a particle, and an adverbial modifier."""
    return prune(parse, CONTENT_TAGS, {"advmod"})


def sequence(words: Sequence[str], text: str = "") -> Tree:
    """Every word under the one before it, all alike. It needs no parse, so it suits generated words."""
    heads, relations = (ROOT, *range(len(words) - 1)), ("root", *["dep"] * (len(words) - 1))
    return _unpruned(Parse(tuple(words), ("NOUN",) * len(words), heads, relations, text))


def _chain(parse: Parse) -> Tree:
    """Each node hangs from the one before it, so the network reads from right to left."""
    tree = prune(parse)
    return _rewire(tree, [ROOT, *range(len(tree.anchors) - 1)])


def _flat(parse: Parse) -> Tree:
    tree = prune(parse)
    root = tree.root
    return _rewire(tree, [ROOT if parent == ROOT else root for parent in tree.parents])


def _random(parse: Parse) -> Tree:
    tree = prune(parse)
    generator = random.Random(" ".join(parse.words))  # a text gets the same tree in every process
    order = generator.sample(range(len(tree.anchors)), len(tree.anchors))
    parents = [ROOT] * len(order)
    for placed in range(1, len(order)):
        parents[order[placed]] = order[generator.randrange(placed)]
    return _rewire(tree, parents)


def _rewire(tree: Tree, parents: Sequence[int]) -> Tree:
    relations = list(tree.relations)
    relations[tree.root] = "dep"
    relations[parents.index(ROOT)] = "root"
    return Tree(tree.parse, tree.anchors, tuple(parents), tuple(relations), tree.owners)


_BUILDERS: dict[str, Callable[[Parse], Tree]] = {
    "parse": prune,
    "content": _content,
    "unpruned": _unpruned,
    "chain": _chain,
    "flat": _flat,
    "random": _random,
    "sequence": lambda parse: sequence(parse.words, parse.text),
}
LAYOUTS = tuple(_BUILDERS)


def make_tree(parse: Parse, layout: str = "parse", nominals: bool = False) -> Tree:
    """With `nominals`, an adjective in a noun's place counts as a noun."""
    if layout not in _BUILDERS:
        raise ParserError(f"unknown layout {layout!r}; choose from {', '.join(LAYOUTS)}")
    return _BUILDERS[layout](with_nominals(parse) if nominals else parse)
