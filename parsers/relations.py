"""The one table that sorts Universal Dependencies v2 relations into the paper's two kinds.

The paper lists UD v1 names. `obj` is its `dobj`, `obl` was part of its `nmod`, and its passive
subjects are now subtypes. `advcl` is unlisted there and joins `acl` and `advmod`, since it restricts
its head as they do. Everything else is OTHER: a conjunct, say, neither restricts nor completes its head.
"""

from enum import IntEnum


class Kind(IntEnum):
    MODIFIER = 0  # the child's attention map masks its head's
    PREDICATE = 1  # the child's state feeds its head's composition
    OTHER = 2  # the child reaches its head through the residual sum only


_TABLE = {
    Kind.MODIFIER: "nmod obl amod nummod advmod appos acl advcl det case compound",
    Kind.PREDICATE: "nsubj csubj obj iobj ccomp xcomp",
    Kind.OTHER: (
        "conj cc parataxis list orphan aux cop mark expl clf fixed flat goeswith reparandum "
        "vocative discourse dislocated punct root dep"
    ),
}
_KINDS = {relation: kind for kind, relations in _TABLE.items() for relation in relations.split()}

RELATIONS: tuple[str, ...] = tuple(sorted(_KINDS))

_INDICES = {relation: index for index, relation in enumerate(RELATIONS)}
_V1_NAMES = {"dobj": "obj", "nsubjpass": "nsubj", "csubjpass": "csubj", "auxpass": "aux", "neg": "advmod"}


def base_relation(relation: str) -> str:
    """The member of `RELATIONS` that covers a relation: `acl:relcl` is `acl`, an unknown one `dep`."""
    base = relation.partition(":")[0]
    return base if base in _KINDS else _V1_NAMES.get(base, "dep")


def relation_kind(relation: str) -> Kind:
    return _KINDS[base_relation(relation)]


def relation_index(relation: str) -> int:
    return _INDICES[base_relation(relation)]
