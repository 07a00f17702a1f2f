"""Trees as text. Printing one result per tree gives a valid JSON Lines or CoNLL-U file."""

import json
from collections.abc import Callable, Iterator

from parsers.conllu import format_conllu
from parsers.errors import ParserError
from parsers.relations import relation_kind
from parsers.tree import ROOT, Tree


def _drawing(tree: Tree) -> str:
    labels = tree.labels()
    children: dict[int, list[int]] = {}
    for node, parent in enumerate(tree.parents):
        children.setdefault(parent, []).append(node)

    def branches(parent: int, indent: str) -> Iterator[str]:
        for node in children.get(parent, ()):
            fork, trunk = ("└─ ", "   ") if node == children[parent][-1] else ("├─ ", "│  ")
            relation = tree.relations[node]
            yield f"{indent}{fork}{labels[node]}  ({relation}, {relation_kind(relation).name.lower()})"
            yield from branches(node, indent + trunk)

    return "\n".join([labels[tree.root], *branches(tree.root, "")])


def _json(tree: Tree) -> str:
    parse = tree.parse
    nodes = [
        {
            "word": parse.words[anchor],
            "label": label,
            "tag": parse.tags[anchor],
            "parent": None if parent == ROOT else parent,
            "relation": relation,
            "kind": relation_kind(relation).name.lower(),
        }
        for anchor, label, parent, relation in zip(
            tree.anchors, tree.labels(), tree.parents, tree.relations, strict=True
        )
    ]
    return json.dumps({"text": parse.text, "words": parse.words, "owners": tree.owners, "nodes": nodes})


def _conllu(tree: Tree) -> str:
    """Always the whole parse, so that the file can be edited and read back. MISC shows the pruning."""
    anchors = [tree.anchors[owner] for owner in tree.owners]
    notes = ["_" if anchor == word else f"PrunedInto={anchor + 1}" for word, anchor in enumerate(anchors)]
    return format_conllu(tree.parse, notes)


_WRITERS: dict[str, Callable[[Tree], str]] = {"tree": _drawing, "json": _json, "conllu": _conllu}
FORMATS = tuple(_WRITERS)


def format_tree(tree: Tree, format: str = "tree") -> str:
    if format not in _WRITERS:
        raise ParserError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    return _WRITERS[format](tree)
