"""What a data format tells the rest of acmn."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from acmn.config import Config
from acmn.data.example import Grounding, Split
from acmn.data.kinds import QUESTIONS, DataKind

ALL_THREE = ("train", "val", "test")


class Format(NamedTuple):
    """Only `read` is needed. By default, acmn reads "train" and holds out the other splits by image."""

    read: Callable[[Config, str], Split]
    #: The splits that have answers.
    labelled: Callable[[Config], Collection[str]] = lambda config: ("train",)
    gives: Collection[DataKind] = (QUESTIONS,)
    #: Whether a path is in this layout, for `data.format auto`.
    detect: Callable[[Path], bool] = lambda path: False
    #: What `image.input auto` means for it.
    default_input: Callable[[Config], str] = lambda config: "backbone"
    #: Where its nouns point, by an example's row.
    ground: Callable[[Config, Split], dict[int, Grounding]] = lambda config, split: {}
    #: All its splits, if some may lack answers.
    names: Callable[[Config], Collection[str]] = lambda config: ()
    #: The share of the training images that chooses the checkpoint, if no split does.
    held_out_share: float = 0.1
    #: The kind of file that its test server takes.
    submission: str = ".jsonl"
    needs_path: bool = True
    #: Whether its test has other priors than its training, as released.
    shifts_priors: bool = False
    #: A release's rows stay in their order. Those of a file that people edit are put in order of content.
    has_fixed_order: bool = True
    #: The split that `--split all` reads.
    split_of_all: str = "train"
    #: Whether a run on another format can be scored on a file of this one.
    stands_in: bool = False
    #: Whether it holds questions alone, so that `eval` takes its pictures from the run's own data.
    borrows_pictures: bool = False
