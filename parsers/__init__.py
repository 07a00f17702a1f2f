"""Text to dependency trees. Importing this package loads neither torch, Stanza nor networkx."""

from parsers.base import Parser
from parsers.errors import ParserError, TextError
from parsers.formats import FORMATS, format_tree
from parsers.layouts import LAYOUTS, make_tree
from parsers.loading import load_parser
from parsers.relations import RELATIONS, Kind, relation_index, relation_kind
from parsers.text import MAX_WORDS
from parsers.tree import Parse, Tree

__all__ = [
    "FORMATS",
    "LAYOUTS",
    "MAX_WORDS",
    "RELATIONS",
    "Kind",
    "Parse",
    "Parser",
    "ParserError",
    "TextError",
    "Tree",
    "format_tree",
    "load_parser",
    "make_tree",
    "relation_index",
    "relation_kind",
]
