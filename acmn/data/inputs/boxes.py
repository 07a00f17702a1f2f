"""Annotated boxes, each pooled from a ResNet's map."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from einops import einsum
from torch import Tensor, nn

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.inputs.backbone import BackboneInput
from acmn.data.inputs.base import ImageInput, load_picture, region_rows
from acmn.data.inputs.labels import AnnotatedBoxes
from acmn.data.io.feature_cache import RaggedArray
from acmn.data.pictures import Picture, Regions, open_regions
from acmn.errors import AcmnError


class BoxInput(AnnotatedBoxes, BackboneInput):
    """Each box's mean of the backbone's map, beside the whole image's (Luo and Shakhnarovich 2017)."""

    is_grid = False
    takes_any_box = True

    @classmethod
    def build_encoder(cls, config: Config, channels: int, finds_objects: bool) -> nn.Module:
        return ImageInput.build_encoder(config, channels, finds_objects)

    def fit(self, split: Split, cache: Path) -> None:
        super().fit(_opened(split), cache)

    def encode(self, split: Split, cache: Path | None = None) -> RaggedArray:
        return super().encode(_opened(split), cache / "boxes" if cache else None)

    def features(self, split: Split, indices: Sequence[int]) -> Sequence[np.ndarray]:
        """cells channels, for each of these pictures"""
        items = []
        for index, maps in zip(indices, self.reduced(split, indices).cpu(), strict=True):
            boxes = open_regions(split.pictures[index]).boxes
            down = _overlap(boxes[:, 1::2], maps.shape[0])
            across = _overlap(boxes[:, ::2], maps.shape[1])
            own = einsum(down, across, maps, "cells rows, cells columns, rows columns width -> cells width")
            whole = maps.mean((0, 1)).expand_as(own)
            items.append(region_rows(boxes, torch.cat([own, whole], -1).numpy()))
        return items


def _opened(split: Split) -> Split:
    def opened(picture: Picture) -> Regions:
        regions = open_regions(picture)
        if regions.image is None:
            raise AcmnError("its image is missing; give --data.images, or use --image.input labels")
        return regions

    return replace(
        split, pictures=[load_picture(split, index, opened) for index in range(len(split.pictures))]
    )


def _overlap(spans: np.ndarray, cells: int) -> Tensor:
    """boxes 2 -> boxes cells: the share of each span that lies in each cell of a row"""
    edges = np.arange(cells + 1) / cells
    starts = spans[:, :1].clip(max=1 - 1e-4)
    inside = np.diff(edges.clip(starts, np.maximum(spans[:, 1:], starts + 1e-4)))
    return torch.from_numpy(inside / inside.sum(1, keepdims=True)).float()
