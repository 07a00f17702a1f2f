"""Where each public data set comes from, and where it is kept. Nothing here imports torch."""

import os
from pathlib import Path
from typing import NamedTuple

import platformdirs

from acmn.config import Config
from acmn.errors import AcmnError

_CLEVR = "https://dl.fbaipublicfiles.com/clevr"
_VQA = "https://s3.amazonaws.com/cvmlp/vqa/mscoco/vqa"
_DAQUAR = "https://datasets.d2.mpi-inf.mpg.de/mateusz14visual-turing"
_OMNIGLOT = "https://raw.githubusercontent.com/brendenlake/omniglot/master/python"
_CLEVR_PAPER = (
    "Johnson et al., CLEVR: A Diagnostic Dataset for Compositional Language and Elementary Visual "
    "Reasoning, CVPR 2017"
)
_ASK_THE_MAKERS = "none that we know of; see the makers' page"


class PublicSet(NamedTuple):
    """Its files, whose archives are unpacked side by side."""

    urls: tuple[str, ...]
    licence: str
    citation: str
    presets: tuple[str, ...] = ()  # those that take it when they are given no data.path


PUBLIC_SETS = {
    "clevr-scenes": PublicSet(
        (f"{_CLEVR}/CLEVR_v1.0_no_images.zip",), "CC BY 4.0", _CLEVR_PAPER, ("clevr-scenes", "refer")
    ),
    "clevr": PublicSet(
        (f"{_CLEVR}/CLEVR_v1.0.zip",),
        "CC BY 4.0",
        _CLEVR_PAPER,
        ("clevr", "clevr-paper", "clevr-scenes", "refer"),
    ),
    "cogent": PublicSet((f"{_CLEVR}/CLEVR_CoGenT_v1.0.zip",), "CC BY 4.0", _CLEVR_PAPER),
    "clevr-humans": PublicSet(
        ("https://cs.stanford.edu/people/jcjohns/iep/CLEVR-Humans.zip",),
        _ASK_THE_MAKERS,
        "Johnson et al., Inferring and Executing Programs for Visual Reasoning, ICCV 2017",
        ("clevr-humans",),
    ),
    "closure": PublicSet(
        ("https://zenodo.org/record/3634090/files/closure.zip",),
        _ASK_THE_MAKERS,
        "Bahdanau et al., CLOSURE: Assessing Systematic Generalization of CLEVR Models, 2019",
    ),
    "vqa2": PublicSet(
        (
            f"{_VQA}/v2_Questions_Train_mscoco.zip",
            f"{_VQA}/v2_Annotations_Train_mscoco.zip",
            f"{_VQA}/v2_Questions_Val_mscoco.zip",
            f"{_VQA}/v2_Annotations_Val_mscoco.zip",
            # COCO's own bucket, by the name that its certificate covers.
            "https://s3.amazonaws.com/images.cocodataset.org/zips/train2014.zip",
            "https://s3.amazonaws.com/images.cocodataset.org/zips/val2014.zip",
        ),
        "CC BY 4.0 for the text; the photographs belong to their owners",
        "Goyal et al., Making the V in VQA Matter, CVPR 2017",
        ("vqa2",),
    ),
    "daquar": PublicSet(
        (
            f"{_DAQUAR}/qa.894.raw.train.txt",
            f"{_DAQUAR}/qa.894.raw.test.txt",
            f"{_DAQUAR}/nyu_depth_images.tar",
        ),
        _ASK_THE_MAKERS,
        "Malinowski and Fritz, A Multi-World Approach to Question Answering about Real-World Scenes "
        "based on Uncertain Input, NIPS 2014",
    ),
    "omniglot": PublicSet(
        (f"{_OMNIGLOT}/images_background.zip", f"{_OMNIGLOT}/images_evaluation.zip"),
        "MIT",
        "Lake et al., Human-level concept learning through probabilistic program induction, Science 2015",
        ("few-shot",),
    ),
}


def folder_of(name: str) -> Path:
    """Under ACMN_DATA, or the user's data folder. It exists only once the whole set is there."""
    return Path(os.environ.get("ACMN_DATA") or platformdirs.user_data_dir("acmn")).expanduser() / name


def with_public_data(config: Config, preset: str) -> Config:
    """A preset with no data.path takes its downloaded set, or else names the command that gets it."""
    names = [name for name, public in PUBLIC_SETS.items() if preset in public.presets]
    if config.data.path is not None or not names or "data.format" in config.given:
        return config
    for name in names:
        if folder_of(name).is_dir():
            return config.overridden({"data.path": str(folder_of(name))})
    raise AcmnError(f"{preset} needs --data.path, or else the download: acmn data {names[0]}")
