"""The options of question answering."""

from typing import Literal

from acmn.options import PATH, Section, Traits, option
from acmn.registry import REMEDIES


class RemedyOptions(Section):
    remedy: str = option(
        "none", "against language priors, for head.task answer", Traits(choices=REMEDIES, keywords=("none",))
    )
    loss: Literal["auto", "softmax", "sigmoid"] = option(
        "auto",
        "over the answers, or one for each; auto is softmax, or what a remedy's authors use",
        Traits(if_not_stored=("softmax",)),
    )
    strength: float | None = option(None, "a remedy's weight, if not its own", ge=0)
    css_over: Literal["product-of-experts", "learned-mixin-h"] = option(
        "product-of-experts",
        "the ensemble that css and css-tree train in",
        Traits(if_not_stored=("learned-mixin-h",)),
    )
    importance: str | None = option(
        None, "a JSON Lines file of maps for HINT and SCR, if not the data's programs", PATH
    )


SECTIONS = {"head": RemedyOptions}
