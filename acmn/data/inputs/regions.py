"""Inputs whose cells are boxes: pooled from a CNN, described by labels, or read from bottom-up features."""

import base64
import re
import zlib
from collections.abc import Sequence
from functools import cache as memoise
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from einops import einsum

from acmn.data.example import Split
from acmn.data.inputs import ImageInput, fingerprint, load_each, load_picture
from acmn.data.inputs.backbone import BackboneInput
from acmn.data.pictures import MOST_REGIONS, Picture, Regions, open_image, open_regions, save_regions
from acmn.data.store import Rows, remember
from acmn.errors import AcmnError, reading
from acmn.model.encoders.regions import REGION_HEADER

CODE_WIDTH = 32
BOX = slice(REGION_HEADER, REGION_HEADER + 4)


def region_rows(boxes: np.ndarray, features: np.ndarray) -> np.ndarray:
    """cells channels: 1, the centre from -1 to 1, the box, its area, and the features."""
    centres, area = boxes[:, :2] + boxes[:, 2:] - 1, (boxes[:, 2:] - boxes[:, :2]).prod(1)
    return np.column_stack([np.ones(len(boxes)), centres, boxes, area, features]).astype(np.float16)


@memoise
def word_code(word: str) -> np.ndarray:
    """A fixed random vector, so that labels need no vocabulary."""
    return np.random.default_rng(zlib.crc32(word.encode(errors="replace"))).choice([-0.5, 0.5], CODE_WIDTH)


class RegionPictures(ImageInput):
    def depict(self, picture: Picture, encoded: np.ndarray) -> Picture:
        return open_regions(picture)

    def save_sample(self, picture: Picture, folder: Path) -> Path:
        save_regions(open_regions(picture), folder / "sample.json")
        return folder / "sample.json"


class LabelInput(RegionPictures):
    identity = "labelled boxes"

    def encode(self, split: Split, cache: Path | None = None) -> Rows:
        def rows(picture: Picture) -> np.ndarray:
            regions = open_regions(picture)
            if not regions.labels:
                raise AcmnError("this run reads the boxes' labels, and the picture has none")
            codes = [sum(map(word_code, label.lower().split() or [""])) for label in regions.labels]
            return region_rows(regions.boxes, np.array(codes))

        return load_each(split, rows)


class BoxInput(RegionPictures, BackboneInput):
    """Each box's mean of the backbone's map, beside the whole image's (Luo and Shakhnarovich 2017)."""

    def fit(self, split: Split, cache: Path) -> None:
        super().fit(_opened(split), cache)

    def encode(self, split: Split, cache: Path | None = None) -> Rows:
        return super().encode(_opened(split), cache and cache / "boxes")

    def features(self, split: Split, indices: Sequence[int]) -> Sequence[np.ndarray]:
        items = []
        for index, maps in zip(indices, self.reduced(split, indices).cpu(), strict=True):
            boxes = open_regions(split.pictures[index]).boxes
            down, across = _overlap(boxes[:, 1::2], maps.shape[0]), _overlap(boxes[:, ::2], maps.shape[1])
            own = einsum(down, across, maps, "cells rows, cells columns, rows columns width -> cells width")
            items.append(region_rows(boxes, torch.cat([own, maps.mean((0, 1)).expand_as(own)], -1).numpy()))
        return items


def _opened(split: Split) -> Split:
    def opened(picture: Picture) -> Regions:
        regions = open_regions(picture)
        if regions.image is None:
            raise AcmnError("its image is missing; give --data.images, or use --image.input labels")
        return regions

    return split.with_pictures([load_picture(split, index, opened) for index in range(len(split.pictures))])


def _overlap(spans: np.ndarray, cells: int) -> torch.Tensor:
    """The share of each span that lies in each cell of a row."""
    edges = np.arange(cells + 1) / cells
    starts = spans[:, :1].clip(max=1 - 1e-4)
    inside = np.diff(edges.clip(starts, np.maximum(spans[:, 1:], starts + 1e-4)))
    return torch.from_numpy(inside / inside.sum(1, keepdims=True)).float()


class BottomUpInput(ImageInput):
    """The TSV of Anderson et al. 2018: image_id, image_w, image_h, num_boxes, boxes and features."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        with reading(path), path.open("rb") as file:
            self.identity = f"bottom-up {path.stat().st_size} {zlib.crc32(file.read(1 << 20))}"

    def encode(self, split: Split, cache: Path | None = None) -> Rows:
        ids = [load_picture(split, index, _image_id) for index in range(len(split.pictures))]

        def compute(indices: Sequence[int]) -> list[np.ndarray]:
            return [load_picture(split, index, self._read) for index in indices]

        return remember(ids, compute, f"{self.identity} {fingerprint(self.path)}", cache, "regions")

    def depict(self, picture: Picture, encoded: np.ndarray) -> Picture:
        image = picture if isinstance(picture, Path) and picture.exists() else None
        return Regions(encoded[:, BOX].astype(float), open_image(image).size, (), image)

    def save_sample(self, picture: Picture, folder: Path) -> Path:
        assert isinstance(picture, Path)
        sample = folder / f"sample_{_image_id(picture)}.png"
        open_image(picture if picture.exists() else None).save(sample)
        return sample

    @cached_property
    def _lines(self) -> dict[str, tuple[int, int]]:
        """Each image's row and offset."""
        lines, offset = {}, 0
        with reading(self.path), self.path.open("rb") as file:
            for row, line in enumerate(file, 1):
                if line.strip():
                    lines[_plain_id(line[:256].split(b"\t")[0].decode("utf-8-sig"))] = row, offset
                offset += len(line)
        return lines

    def _read(self, picture: Picture) -> np.ndarray:
        id = _image_id(picture)
        if id not in self._lines:
            raise AcmnError(f"{self.path} has no row for the image {id}")
        row, offset = self._lines[id]
        with reading(f"{self.path}, row {row}"), self.path.open("rb") as file:
            file.seek(offset)
            _, width, height, count, *encoded = file.readline().split(b"\t")
            if not 0 < int(count) <= MOST_REGIONS:
                raise ValueError(f"it has {int(count)} boxes, and needs 1 to {MOST_REGIONS}")
            boxes, features = (
                np.frombuffer(base64.b64decode(part), np.float32).reshape(int(count), -1) for part in encoded
            )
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


class NoInput(ImageInput):
    """One empty cell, for a model that is meant to be blind."""

    identity = "none"

    def encode(self, split: Split, cache: Path | None = None) -> Rows:
        return load_each(split, lambda _: region_rows(np.array([[0.0, 0, 1, 1]]), np.zeros((1, 0))))

    def depict(self, picture: Picture, encoded: np.ndarray) -> Picture:
        return Regions(encoded[:, BOX].astype(float), (1, 1))

    def save_sample(self, picture: Picture, folder: Path) -> Path:
        return super().save_sample(None, folder)
