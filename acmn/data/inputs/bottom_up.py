"""The region features of Anderson et al. 2018."""

import base64
import re
import zlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.identity import file_stamp
from acmn.data.inputs.base import ImageInput, load_picture, region_rows
from acmn.data.io.feature_cache import RaggedArray, cached_features
from acmn.data.pictures import MAX_REGIONS, Picture, open_image
from acmn.errors import AcmnError, read_errors


class BottomUpInput(ImageInput):
    """A TSV with the columns image_id, image_w, image_h, num_boxes, boxes and features."""

    needs_images = False

    def __init__(self, config: Config, device: torch.device) -> None:
        super().__init__(config, device)
        if not config.image.regions:
            raise AcmnError("image.input bottom-up needs image.regions, the TSV file")
        self.path = Path(config.image.regions).expanduser()
        with read_errors(self.path), self.path.open("rb") as file:
            self.identity = f"bottom-up {self.path.stat().st_size} {zlib.crc32(file.read(1 << 20))}"

    @classmethod
    def is_asked_for(cls, config: Config) -> bool:
        return bool(config.image.regions)

    def encode(self, split: Split, cache: Path | None = None) -> RaggedArray:
        ids = [load_picture(split, index, _image_id) for index in range(len(split.pictures))]

        def compute(indices: Sequence[int]) -> list[np.ndarray]:
            return [load_picture(split, index, self._read) for index in indices]

        return cached_features(ids, compute, f"{self.identity} {file_stamp(self.path)}", cache, "regions")

    def depict(self, picture: Picture, encoded: np.ndarray) -> Picture:
        return super().depict(picture if isinstance(picture, Path) and picture.exists() else None, encoded)

    def save_sample(self, picture: Picture, folder: Path) -> Path:
        assert isinstance(picture, Path)
        sample = folder / f"sample_{_image_id(picture)}.png"
        open_image(picture if picture.exists() else None).save(sample)
        return sample

    @cached_property
    def _lines(self) -> dict[str, tuple[int, int]]:
        """Each image's row and offset."""
        lines = {}
        offset = 0
        with read_errors(self.path), self.path.open("rb") as file:
            for row, line in enumerate(file, 1):
                if line.strip():
                    name = line[:256].split(b"\t")[0].decode("utf-8-sig")
                    lines[_plain_id(name)] = (row, offset)
                offset += len(line)
        return lines

    def _read(self, picture: Picture) -> np.ndarray:
        id = _image_id(picture)
        if id not in self._lines:
            raise AcmnError(
                f"{self.path} has no row for the image {id}; name the file that has with --image.regions"
            )
        row, offset = self._lines[id]
        with read_errors(f"{self.path}, row {row}"), self.path.open("rb") as file:
            file.seek(offset)
            _, width, height, count, boxes_text, features_text = file.readline().split(b"\t")
            if not 0 < int(count) <= MAX_REGIONS:
                raise ValueError(f"it has {int(count)} boxes, and needs 1 to {MAX_REGIONS}")
            boxes = np.frombuffer(base64.b64decode(boxes_text), np.float32).reshape(int(count), -1)
            features = np.frombuffer(base64.b64decode(features_text), np.float32).reshape(int(count), -1)
            lengths = np.linalg.norm(features, axis=1, keepdims=True).clip(1e-6)
            fractions = (boxes / ([float(width), float(height)] * 2)).clip(0, 1)
            return region_rows(fractions, features / lengths * features.shape[1] ** 0.5)


def _image_id(picture: Picture) -> str:
    if not isinstance(picture, Path):
        raise AcmnError("bottom-up features are looked up by an image's file name, so give a path")
    return _plain_id(picture.stem)


def _plain_id(name: str) -> str:
    """COCO_val2014_000000000042 is image 42."""
    number = re.search(r"(?:^|_)(\d+)$", name)
    return str(int(number[1])) if number else name
