"""One node of the Adversarial Composition Modular Network (Cao et al. 2018), under the paper's names.

With v the image's cells and w the node's word:

    (1) att_in  = the sum of att_out over the modifier children
    (2) h_in    = the sum of h_out over the predicate children
    (3) mask    = relu(1 - att_in)
    (4) att_out = softmax f_a(mask * v, w)                          adversarial attention
    (5) h'      = the sum of v, weighted by att_out
    (6) h_out   = f_h([h_in, h'], w) + the sum of all children's h_out    residual composition

All the nodes of one level run together, so each tensor has a row for each of them.
"""

from typing import NamedTuple

from torch import Tensor, nn

from acmn.model.tree.level import Level


class Messages(NamedTuple):
    """What the nodes of one level tell their parents. A gate is zero for a child that it does not pass."""

    att_out: Tensor  # children cells
    h_out: Tensor  # children width
    evidence: Tensor  # children channels cells: further maps, which the paper does not have
    modifier_gate: Tensor  # children 1
    predicate_gate: Tensor  # children 1, or children width where it is learnt
    scores: Tensor | None = None  # children cells, from an attention that gives them


class Attended(NamedTuple):
    """An attention's output."""

    att_out: Tensor  # nodes cells
    logits: Tensor  # nodes cells: what att_out is the softmax of
    h_prime: Tensor  # nodes width
    query: Tensor  # nodes width: what the word alone looks for, which the binding loss trains
    att_for_parent: Tensor  # nodes cells: att_out, as it enters the parent's att_in
    evidence: Tensor  # nodes channels cells
    scores: Tensor | None = None  # nodes cells: the logits, before presence


def node_step(
    attention: "Attention", composition: nn.Module, w: Tensor, children: Messages, level: Level
) -> tuple[Attended, Tensor, Tensor]:
    """The module, on the nodes whose words are w (nodes width). Returns what they saw, the mask and h_out."""
    att_in = level.sum_children(children.modifier_gate * children.att_out)  # (1)
    h_in = level.sum_children(children.predicate_gate * children.h_out)  # (2)
    mask = (1 - att_in).relu()  # (3)
    attended = attention(w, mask, children, level)  # (4) and (5)
    residual = level.sum_children(children.h_out)
    h_out = composition(w, h_in, attended.h_prime, residual)  # (6)
    return attended, mask, h_out


class Attention(nn.Module):
    """Equations (4) and (5). A subclass supplies f_a, or replaces `forward` as a whole."""

    evidence_channels = 0

    def __init__(self, word_width: int, cell_width: int, fusion_width: int) -> None:
        super().__init__()
        self.h_prime_width = cell_width
        self.query = nn.Sequential(
            nn.Linear(word_width, fusion_width),
            nn.Tanh(),
            nn.Linear(fusion_width, cell_width, bias=False),
        )

    def f_a(self, w: Tensor, query: Tensor, mask: Tensor, level: Level) -> Tensor:
        """-> nodes cells. The paper's, as a low-rank bilinear form: (mask * v) . W tanh(U w).

        It is linear in v, so the mask and the projection move to the cheap side of the product.
        """
        return mask * level.match(query)

    def forward(self, w: Tensor, mask: Tensor, children: Messages, level: Level) -> Attended:
        """w: nodes width, mask: nodes cells"""
        query = self.query(w)
        scores = level.override_scores(self.f_a(w, query, mask, level))
        logits = scores + level.log_presence
        att_out = logits.softmax(-1)  # (4)
        h_prime = level.pool(att_out)  # (5)
        no_evidence = mask.new_zeros(len(mask), 0, mask.shape[1])
        return Attended(att_out, logits, h_prime, query, att_out, no_evidence)

    def count_of(self, attended: Attended, level: Level) -> Tensor | None:
        """nodes: how many objects each stands for. None, since a softmax cannot count."""
        return None

    def has_found(self, logits: Tensor) -> Tensor | None:
        """nodes cells -> nodes. None, since a softmax finds something whatever its logits."""
        return None
