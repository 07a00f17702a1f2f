"""A text about the image takes its place: each word is a cell."""

import re
from pathlib import Path

import numpy as np
import torch
from torch import nn

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.inputs.base import ImageInput, load_each
from acmn.data.inputs.labels import word_code
from acmn.data.inputs.scenes import attributes_of, scene_regions
from acmn.data.io.feature_cache import RaggedArray
from acmn.data.io.text_files import read_text
from acmn.data.pictures import Caption, Picture, Regions, is_json, is_text_file
from acmn.errors import AcmnError
from acmn.model.encoders.regions import DescriptionEncoder
from acmn.utils.files import write_text

MAX_WORDS = 512
# A written place is one of this many steps across, and as many down.
STEPS = 10


class DescriptionInput(ImageInput):
    """A caption, or a text that is written from a scene or from labelled boxes."""

    accepts = ("caption", "scene", "boxes")
    cells_are_places = False

    def __init__(self, config: Config, device: torch.device) -> None:
        super().__init__(config, device)
        self.identity = "description"

    @classmethod
    def build_encoder(cls, config: Config, channels: int, finds_objects: bool) -> nn.Module:
        return DescriptionEncoder(channels, config.model.cell)

    def encode(self, split: Split, cache: Path | None = None) -> RaggedArray:
        def rows(picture: Picture) -> np.ndarray:
            words = words_of(caption_of(picture))
            header = [(1, 2 * place / len(words) - 1, 0) for place in range(len(words))]
            return np.column_stack([header, [word_code(word) for word in words]]).astype(np.float16)

        return load_each(split, rows)

    def depict(self, picture: Picture, encoded: np.ndarray) -> Picture:
        return caption_of(picture)

    def save_sample(self, picture: Picture, folder: Path) -> Path:
        write_text(folder / "sample.txt", caption_of(picture).text)
        return folder / "sample.txt"


def words_of(caption: Caption) -> list[str]:
    """The words that become cells."""
    words = re.findall(r"\w+", caption.text.lower())
    if not 0 < len(words) <= MAX_WORDS:
        raise AcmnError(f"the description has {len(words):,} words, and needs 1 to {MAX_WORDS}")
    return words


def caption_of(picture: Picture) -> Caption:
    """The picture in words."""
    if isinstance(picture, Caption):
        return picture
    if isinstance(picture, Path) and is_text_file(picture):
        return Caption(read_text(picture))
    if isinstance(picture, Regions) and picture.labels:
        names = picture.labels
        places = (picture.boxes[:, :2] + picture.boxes[:, 2:]) / 2
    elif is_json(picture):
        rows = scene_regions(picture)
        names = tuple(" ".join(attributes_of(row).values()) for row in rows)
        places = rows[:, 1:3] / 3 + 0.5
    else:
        raise AcmnError("this run reads descriptions: give a caption column, a .txt file or a scene")
    steps = (places * STEPS).astype(int).clip(0, STEPS - 1)
    return Caption(" ".join(f"{name} x{x} y{y}." for name, (x, y) in zip(names, steps, strict=True)))
