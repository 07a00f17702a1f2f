"""The tree networks. A variant is a choice of parts, and an ablation changes one."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from acmn.build.encoders import Sizes, build_embedding, build_image_encoder
from acmn.config import Config
from acmn.data.inputs import input_class
from acmn.errors import AcmnError
from acmn.model.encoders.text import PhraseEncoder, SkeletonEncoder, WordEncoder
from acmn.model.tree.causal import CausalFindAndRelate
from acmn.model.tree.composition import KindGate, LearnedGate, ResidualComposition
from acmn.model.tree.find_relate import FindAndRelate
from acmn.model.tree.grounded import GroundedFindAndRelate
from acmn.model.tree.network import TreeNetwork
from acmn.model.tree.node import Attention
from acmn.registry import ABLATIONS, ATTENTIONS, COMPOSITIONS
from parsers import Kind


def build_adversarial(config: Config, word_width: int, kind: type[Attention] = Attention) -> Attention:
    """The paper's attention, or a `kind` with the same arguments."""
    return kind(word_width, config.model.cell, config.model.fusion)


def build_find_relate(
    config: Config,
    word_width: int,
    kind: type[FindAndRelate] = FindAndRelate,
    grounded: type[FindAndRelate] = GroundedFindAndRelate,
    causal: type[CausalFindAndRelate] = CausalFindAndRelate,
) -> Attention:
    """The default attention: of this `kind`, or `grounded` for the open input, or `causal`."""
    if has_causal_maps(config):
        return causal(word_width, config.model.cell, 2 * config.model.embedding)
    kind = grounded if input_class(config).shares_text_space else kind
    return kind(word_width, config.model.cell)


def has_causal_maps(config: Config) -> bool:
    """They are a form of the default attention, which an attention that is asked for by name replaces."""
    image_input = input_class(config)
    is_replaced = config.model.attention or image_input.shares_text_space
    return not is_replaced and image_input.cells_are_places and config.model.maps == "causal"


def build_residual(
    config: Config, word_width: int, h_prime_width: int, kind: type[ResidualComposition] = ResidualComposition
) -> ResidualComposition:
    """The paper's composition, or a `kind` with the same arguments."""
    return kind(word_width, h_prime_width, config.model.fusion, config.model.state)


class Design(NamedTuple):
    """A tree network's parts. The defaults are the paper's."""

    words: type[WordEncoder | PhraseEncoder] = WordEncoder
    attention: Callable[[Config, int], Attention] = build_adversarial
    composition: Callable[[Config, int, int], ResidualComposition] = build_residual
    network: type[TreeNetwork] = TreeNetwork
    modifiers: tuple[Kind, ...] = (Kind.MODIFIER,)  # the children that enter att_in
    predicates: tuple[Kind, ...] | None = (Kind.PREDICATE,)  # those that enter h_in; None learns a gate
    finds_objects: bool = False  # on a grid, whether cells learn their presence


class Ablation(NamedTuple):
    """A change to a `Design`."""

    changes: Mapping[str, Any]
    variants: tuple[str, ...] = ("paper", "default")  # those that have the part
    needs_grid: bool = False


PAPER = Design()
DEFAULT = Design(words=PhraseEncoder, attention=build_find_relate, predicates=None, finds_objects=True)


def build_paper(config: Config, sizes: Sizes) -> TreeNetwork:
    """The equations of Cao et al. 2018."""
    return build_tree(config, sizes, PAPER)


def build_default(config: Config, sizes: Sizes) -> TreeNetwork:
    """Phrases, find and relate, a learnt gate, and presence."""
    words = SkeletonEncoder if has_causal_maps(config) else PhraseEncoder
    return build_tree(config, sizes, DEFAULT._replace(words=words))


def build_tree(config: Config, sizes: Sizes, design: Design) -> TreeNetwork:
    """The design, with the config's own attention, composition and ablation."""
    design = design._replace(**_changes(config))
    words = design.words(build_embedding(config, sizes), config.model.lstm)
    attention = design.attention(config, words.width)
    composition = design.composition(config, words.width, attention.h_prime_width)
    if design.predicates is None:
        gate: LearnedGate | KindGate = LearnedGate(words.width, composition.state_width)
    else:
        gate = KindGate(*design.predicates)
    finds_objects = design.finds_objects or (input_class(config).is_grid and config.model.presence)
    image_encoder = build_image_encoder(config, sizes, finds_objects)
    return design.network(image_encoder, words, attention, KindGate(*design.modifiers), gate, composition)


def check_ablation(config: Config) -> None:
    """Refuse an ablation of a part that the variant does not have."""
    name = config.model.ablation
    if name in ABLATIONS and config.model.variant not in ABLATIONS[name].variants:
        raise AcmnError(f"model.ablation {name} needs model.variant {' or '.join(ABLATIONS[name].variants)}")


def _changes(config: Config) -> dict[str, Any]:
    model = config.model
    changes = {}
    if model.attention:
        changes["attention"] = ATTENTIONS[model.attention]
    if model.composition:
        changes["composition"] = COMPOSITIONS[model.composition]
    if model.ablation == "none":
        return changes
    ablation = ABLATIONS[model.ablation]
    if ablation.needs_grid and not input_class(config).is_grid:
        raise AcmnError(
            f"model.ablation {model.ablation} cannot act: image.input {config.image.input} is no grid"
        )
    if shared := changes.keys() & ablation.changes.keys():
        raise AcmnError(f"model.{min(shared)} cannot act: model.ablation {model.ablation} replaces that part")
    return changes | dict(ablation.changes)
