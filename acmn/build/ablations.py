"""What each value of `model.ablation` changes."""

from functools import partial

from acmn.build.tree import Ablation, build_adversarial, build_find_relate, build_residual
from acmn.model.encoders.text import WordEncoder
from acmn.model.tree import ablations
from parsers import Kind

_BOTH = (Kind.MODIFIER, Kind.PREDICATE)
_PAPER = ("paper",)
_DEFAULT = ("default",)

NO_RESIDUAL = Ablation({"composition": partial(build_residual, kind=ablations.NoResidual)})
DUAL_PATH = Ablation({"composition": partial(build_residual, kind=ablations.DualPath)})
NO_MASK = Ablation({"modifiers": ()})
PER_HEIGHT = Ablation({"network": ablations.PerHeight})

RELOCATE = Ablation({"attention": partial(build_adversarial, kind=ablations.Relocate)}, _PAPER)
CONCAT = Ablation({"attention": partial(build_adversarial, kind=ablations.Concat)}, _PAPER)
MERGED = Ablation({"modifiers": _BOTH, "predicates": _BOTH}, _PAPER)
SWAPPED = Ablation({"modifiers": (Kind.PREDICATE,), "predicates": (Kind.MODIFIER,)}, _PAPER)

NO_PHRASE = Ablation({"words": WordEncoder}, _DEFAULT)
_without_relate = partial(
    build_find_relate,
    kind=ablations.NoRelate,
    grounded=ablations.GroundedNoRelate,
    causal=ablations.CausalNoRelate,
)
_without_count = partial(
    build_find_relate,
    kind=ablations.NoCount,
    grounded=ablations.GroundedNoCount,
    causal=ablations.CausalNoCount,
)
NO_RELATE = Ablation({"attention": _without_relate}, _DEFAULT)
NO_COUNT = Ablation({"attention": _without_count}, _DEFAULT)
NO_GATE = Ablation({"predicates": (Kind.PREDICATE,)}, _DEFAULT)
NO_PRESENCE = Ablation({"finds_objects": False}, _DEFAULT, needs_grid=True)
