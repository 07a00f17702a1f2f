"""Layout agreement: how often a tree orders a CLEVR question's object phrases as its program does.

python -m experiments.parser.agreement CLEVR/questions/CLEVR_val_questions.json --parser bundled

No gold trees are needed. A program says which object is found from which: in "the cube left of the ball"
the ball is the cube's reference. A tree agrees with it when

1. every object phrase has a node of its own;
2. every reference leads to the very object that it locates: that object is the next one above it, or,
   as UD has it for "the cube is left of the ball", the subject of the predicate that holds it;
3. no other phrase (a thing compared, a side of an "or") hangs from a reference.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, permutations, product
from pathlib import Path
from typing import Any, NamedTuple

import ijson

from parsers import LAYOUTS, Tree, load_parser, make_tree
from parsers.relations import base_relation
from parsers.tree import ROOT

# CLEVR's synonyms, for finding a program's objects in the text.
NOUNS = {"cube": "cube", "block": "cube", "sphere": "sphere", "ball": "sphere", "cylinder": "cylinder"}
NOUNS |= {"thing": "", "object": "", "anything": ""}
ATTRIBUTES = {"big": "large", "tiny": "small", "metallic": "metal", "shiny": "metal", "matte": "rubber"}
ATTRIBUTES |= {name: name for name in ATTRIBUTES.values()}
ATTRIBUTES |= {name: name for name in ("gray", "red", "blue", "green", "brown", "purple", "cyan", "yellow")}

Program = Sequence[dict[str, Any]]


class Phrase(NamedTuple):
    description: frozenset[str]
    locates: int | None  # index of the phrase that this one is the reference of


def program_phrases(program: Program) -> list[Phrase]:
    """An object phrase is a run of filters, which may be empty ("the thing")."""
    consumers = {source: index for index, step in enumerate(program) for source in step["inputs"]}
    names = [step["function"] for step in program]
    descriptions: dict[int, frozenset[str]] = {}
    sources: dict[int, int] = {}
    for start, name in enumerate(names):
        opens = name in ("scene", "relate", "intersect", "union") or name.startswith("same_")
        if not opens or start not in consumers or names[consumers[start]] == "intersect":
            continue
        values, step = [], consumers[start]
        while names[step].startswith("filter_"):
            values += program[step]["value_inputs"]
            step = consumers[step]
        descriptions[start] = frozenset(values)
        if names[step] == "unique" and names[consumers[step]].startswith(("relate", "same_")):
            link = consumers[step]
            sources[start] = consumers[link] if names[consumers[link]] == "intersect" else link
    starts = list(descriptions)
    return [Phrase(descriptions[s], starts.index(sources[s]) if s in sources else None) for s in starts]


def text_phrases(words: Sequence[str]) -> dict[int, frozenset[str]]:
    """The description of each object phrase, by the position of its noun."""
    phrases = {}
    attributes: set[str] = set()
    for position, word in enumerate(word.lower() for word in words):
        if word.removesuffix("s") in NOUNS:
            phrases[position] = frozenset({*attributes, NOUNS[word.removesuffix("s")]} - {""})
        attributes = {*attributes, ATTRIBUTES[word]} if word in ATTRIBUTES else set()
    return phrases


def alignments(phrases: Sequence[Phrase], words: Sequence[str]) -> Iterator[list[int]]:
    """The word position of each phrase: several answers when two objects are described alike."""
    in_text = text_phrases(words)
    if Counter(in_text.values()) != Counter(phrase.description for phrase in phrases):
        return
    groups = {d: [position for position in in_text if in_text[position] == d] for d in in_text.values()}
    for orders in product(*map(permutations, groups.values())):
        remaining = dict(zip(groups, map(iter, orders), strict=True))
        yield [next(remaining[phrase.description]) for phrase in phrases]


def verdict(tree: Tree, program: Program) -> str:
    """The word "agrees", or the first condition that fails."""
    phrases = program_phrases(program)
    result = "phrases not found in the words"
    for positions in alignments(phrases, tree.parse.words):
        if not set(positions) <= set(tree.anchors):
            return "a phrase has no node"
        nodes = [tree.owners[position] for position in positions]
        references = {
            node: nodes[p.locates] for node, p in zip(nodes, phrases, strict=True) if p.locates is not None
        }
        if any(_located(tree, node, nodes) != target for node, target in references.items()):
            result = "a reference leads elsewhere"
        elif any(_hangs_from(tree, node, nodes) in references for node in nodes if node not in references):
            result = "another phrase hangs from a reference"
        else:
            return "agrees"
    return result


def _located(tree: Tree, reference: int, objects: Sequence[int]) -> int | None:
    below, node = None, reference
    while node != ROOT:
        # In "behind A and left of B", UD hangs B's phrase from A, which it does not locate.
        if below is not None and node in objects and base_relation(tree.relations[below]) != "conj":
            return node
        for child, parent in enumerate(tree.parents):
            is_subject = parent == node and child != below and base_relation(tree.relations[child]) == "nsubj"
            if is_subject and (found := _top_object(tree, child, objects)) is not None:
                return found
        below, node = node, tree.parents[node]
    return None


def _top_object(tree: Tree, node: int, objects: Sequence[int]) -> int | None:
    """The highest object at or below a node: the cubes of "what number of cubes"."""
    level = [node]
    while level and not set(level) & set(objects):
        level = [child for child, parent in enumerate(tree.parents) if parent in level]
    return min(set(level) & set(objects), default=None)


def _hangs_from(tree: Tree, node: int, objects: Sequence[int]) -> int | None:
    """The next object above a node, unless the node is in that object's subject."""
    while node != ROOT and base_relation(tree.relations[node]) != "nsubj":
        node = tree.parents[node]
        if node in objects:
            return node
    return None


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("questions", type=Path, help="a CLEVR questions file with programs")
    options.add_argument("--parser", default="bundled")
    options.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=["parse"])
    options.add_argument("--limit", type=int, help="score only the first questions")
    options.add_argument("--show", type=int, default=0, help="print this many questions that disagree")
    arguments = options.parse_args()
    with arguments.questions.open("rb") as file:
        questions = list(islice(ijson.items(file, "questions.item"), arguments.limit))
    parses = list(load_parser(arguments.parser).parse([q["question"] for q in questions], progress=True))
    for layout in arguments.layouts:
        verdicts = [
            verdict(make_tree(p, layout), q["program"]) for p, q in zip(parses, questions, strict=True)
        ]
        print(f"{layout}: {len(verdicts):,} questions")
        for name, count in Counter(verdicts).most_common():
            print(f"  {count / len(verdicts):7.2%}  {name}")
        failures = [(name, p.text) for name, p in zip(verdicts, parses, strict=True) if name != "agrees"]
        for name, text in failures[: arguments.show]:
            print(f"{name}: {text}")


if __name__ == "__main__":
    main()
