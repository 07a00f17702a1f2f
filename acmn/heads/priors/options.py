"""The options of question answering."""

from acmn.options import PATH, Section, Traits, option
from acmn.registry import REMEDIES


class RemedyOptions(Section):
    remedy: str = option(
        "none", "against language priors, for head.task answer", Traits(choices=REMEDIES, keywords=("none",))
    )
    strength: float | None = option(None, "a remedy's weight, if not its own", ge=0)
    importance: str | None = option(
        None, "a JSON Lines file of maps for HINT and SCR, if not the data's programs", PATH
    )


SECTIONS = {"head": RemedyOptions}
