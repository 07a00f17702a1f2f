"""What `forward` takes and returns. These are NamedTuples so that torch can pin and move them."""

from enum import IntEnum
from typing import NamedTuple

import torch
from torch import Tensor

from acmn.utils.device import to_device

PADDING = 0
ABSENT = -1e4  # the log presence of a cell that is not there


class WordRole(IntEnum):
    """What a word does in a question."""

    STRUCTURAL = 0  # "left", "color", "closest"
    DESCRIBES = 1  # "red", "cube"
    MINOR = 2  # "the", "is", "located"
    DENIES = 3  # "red", after "not"


class NodeRole(IntEnum):
    """Where a node's map comes from, in `CausalFindAndRelate`."""

    FINDS = 0  # "the red cube"
    PREDICATES = 1  # it finds among its subject's objects: "are red cubes"
    LOCATES = 2  # it finds what its subject is placed by: "are behind the cube"
    CHOOSES = 3  # among what its children hold: "have", over "how many cubes" and "the same size"
    SHOWS = 4  # its only child's map: "the color", over "of the cube"
    BLIND = 5  # it has no map: "what color"


class Link(IntEnum):
    """How a node's set bears on its parent's."""

    OTHER = 0
    SUBJECT = 1
    ALTERNATIVE = 2  # "or small balls"


class Texts(NamedTuple):
    """The distinct texts of a batch, longest first."""

    tokens: Tensor  # texts words
    lengths: Tensor  # texts
    owners: Tensor  # texts words: the position of the word whose node holds each word
    spans: tuple[tuple[int, int], ...]  # how many texts the LSTM runs, and up to which word
    of_example: Tensor  # examples: each example's text
    vectors: Tensor | None = None  # texts words channels: from a frozen text encoder, or the open input's
    roles: Tensor | None = None  # texts words: a WordRole


class Forest(NamedTuple):
    """All nodes of a batch, deepest level first.

    Levels go by depth, so a node's children are all in the level just before its own, and the last
    level is the roots, in the order of the examples.
    """

    word: Tensor  # nodes: index into the flattened (texts words)
    relation: Tensor  # nodes: index into parsers.RELATIONS
    kind: Tensor  # nodes: a parsers.Kind, so modifier, predicate or other
    is_noun_or_root: Tensor  # nodes
    parent: Tensor  # nodes: index within the next level
    image: Tensor  # nodes
    slot: Tensor  # nodes: index into the level's flattened (images slots)
    example: Tensor  # nodes
    own_slot: Tensor  # nodes: `slot`, were each example to have an image of its own
    sizes: tuple[int, ...]  # nodes in each level
    slots: tuple[int, ...]  # slots in each level
    own_slots: tuple[int, ...]
    #: nodes queries channels. For the open input: each node's word, its phrase, and its whole text twice.
    phrases: Tensor | None = None
    role: Tensor | None = None  # nodes: a NodeRole
    link: Tensor | None = None  # nodes: a Link
    is_set: Tensor | None = None  # nodes: whether it stands for several objects
    #: nodes width. The summed embeddings of its describing and its denying words, from the text encoder.
    descriptions: Tensor | None = None

    def has_role(self, role: NodeRole, *others: NodeRole) -> Tensor:
        """nodes 1: whether each has one of these"""
        assert self.role is not None
        has = self.role[:, None] == role
        return has | self.has_role(*others) if others else has


class Edits(NamedTuple):
    """Interventions, for each node of the forest. Here `cells` means all of the input's."""

    silenced: Tensor  # nodes: whether its parent hears nothing from it
    pinned: Tensor  # nodes: whether `scores` replace its own
    scores: Tensor  # nodes cells

    @classmethod
    def none(cls, nodes: int, cells: int) -> "Edits":
        """To be filled in."""
        silenced, pinned = torch.zeros(2, nodes, dtype=torch.bool)
        return cls(silenced, pinned, torch.zeros(nodes, cells))


class Targets(NamedTuple):
    """The right answers, the best first. One that the model does not know has a soft target of zero."""

    ids: Tensor  # examples references
    soft_targets: Tensor  # examples references: the score that each would earn


class Batch(NamedTuple):
    """Questions with their trees. Each image stands once, however many questions are about it."""

    images: Tensor  # images rows columns channels, or images cells channels
    image_of_example: Tensor  # examples
    texts: Texts
    forest: Forest
    targets: Targets
    examples: Tensor  # examples: where each stands in its split
    streams: tuple[Tensor, ...] = ()  # each examples channels: a frozen model's view of the whole example
    edits: Edits | None = None

    @property
    def answers(self) -> Tensor:
        """examples: the id of each one's best answer"""
        return self.targets.ids[:, 0]

    def to(self, device: torch.device | str) -> "Batch":
        """With every tensor on the device. Batches are made on the CPU."""
        return to_device(self, torch.device(device))


class Detections(NamedTuple):
    """What the open input's cells have besides v."""

    keys: Tensor  # images towers cells channels: times a text's vector, a frozen model's logit
    relations: Tensor  # images i (channels j): how box j stands to box i
    is_whole: Tensor  # images cells: the cell of the whole image
    is_candidate: Tensor  # images cells: those that a listener may point to


class Cells(NamedTuple):
    """An image encoder's output. `features` is the paper's v."""

    features: Tensor  # images cells width
    positions: Tensor  # images cells xy
    log_presence: Tensor  # images cells: objectness, how far each cell stands for an object of its own
    origin: Tensor  # images cells: index into the input's flattened grid, or its regions
    shape: tuple[int, ...]  # (rows, columns) or (regions,) of all that `origin` can point to
    detections: Detections | None = None


class Encoded(NamedTuple):
    """The image and the words before they meet, where a head may change or differentiate them."""

    cells: Cells
    embedded: Tensor  # texts words width


class Roots(NamedTuple):
    """What a head needs to look further from where each tree ends."""

    image: Tensor  # examples
    words: Tensor  # examples words: the ids of the text's
    evidence: Tensor  # examples channels cells: what the root would tell a parent
    size: Tensor | None = None  # examples: of the root's set, from an attention that has one


class Reading(NamedTuple):
    """A trunk's output, which every head reads. Nodes are in the forest's order; a baseline has none."""

    summary: Tensor  # examples width: the root's h_out
    cells: Cells
    question: Tensor  # examples width: the text alone
    attention: Tensor | None = None  # nodes cells: att_out
    mask: Tensor | None = None  # nodes cells
    queries: Tensor | None = None  # nodes width
    logits: Tensor | None = None  # nodes cells: what the attention is the softmax of
    states: Tensor | None = None  # nodes width: h_out
    root: Roots | None = None
    #: nodes: whether each found anything, from an attention under which the nodes keep to their roles
    has_found: Tensor | None = None
