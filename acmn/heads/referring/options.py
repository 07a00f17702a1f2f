"""The options of the listener and the speaker."""

from typing import Literal

from acmn.options import Section, Traits, option
from acmn.registry import SPEAKERS


class ReferringOptions(Section):
    listener: Literal["softmax", "logistic"] = option("softmax", "the listener's loss, for head.task refer")
    speaker: str = option("likelihood", "how a speaker is trained", Traits(choices=SPEAKERS))
    speaker_width: int = option(96, "of a speaker's LSTM and its regions", ge=4)


SECTIONS = {"head": ReferringOptions}
