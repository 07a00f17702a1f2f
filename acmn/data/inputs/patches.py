"""The last layer of a Hugging Face vision model: one vector for the whole image, and a coarse grid."""

import inspect
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from einops import rearrange
from torch import Tensor
from torch.nn import functional as F

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.inputs import pretrained
from acmn.data.inputs.base import extract
from acmn.data.inputs.pixels import GRID_OPTIONS, GridInput
from acmn.data.inputs.pretrained import HALVES, OPENAI
from acmn.data.io.feature_cache import RaggedArray
from acmn.data.kinds import POSTS, kind_of
from acmn.errors import AcmnError, read_errors, warn

CPU_CHUNK = 8
OWN_OPTIONS = {"image.backbone", "image.height", "image.width", "image.patches", "image.assume"}
# What the released models of these architectures expect. Most others expect ImageNet's.
USUAL_STATISTICS = {"clip": OPENAI, "siglip": HALVES, "vit": HALVES, "beit": HALVES}


class PatchInput(GridInput):
    """Takes convolutional models, and transformers whose last layer is a grid of tokens."""

    def __init__(self, config: Config, device: torch.device, name: str | None = None) -> None:
        """`name` is the model's, if not `image.backbone`."""
        super().__init__(config, device)
        self.name = name or config.image.backbone
        whole, weights = pretrained.load(self.name, device)
        self.model = getattr(whole, "vision_model", whole)
        if self.model.main_input_name != "pixel_values":
            raise AcmnError(f"{self.name} is a {whole.config.model_type}, which does not read images")
        self.projection = getattr(whole, "visual_projection", torch.nn.Identity())
        goes_by_architecture = config.image.assume == "architecture"
        self.statistics = pretrained.saved_statistics(self.name) or _assumed(
            self.name, whole, goes_by_architecture
        )
        # A model trained beside a text model pools for itself, and so does one with no class token.
        has_class_token = any(
            "cls_token" in n or "class_embedding" in n for n, _ in self.model.named_parameters()
        )
        is_paired = self.model is not whole
        self.pools = is_paired or (goes_by_architecture and not has_class_token)
        self.side = config.image.patches
        self.device = device
        self.in_bfloat16 = config.image.precision == "bfloat16"
        pooled = " pooled" * (self.pools and not is_paired)
        settings = f"{self.statistics} {self.side} {config.image.precision}{pooled}"
        self.identity = f"patches {weights} {settings} from {self.identity}"

    @classmethod
    def is_asked_for(cls, config: Config) -> bool:
        return kind_of(config) == POSTS and bool(config.given & (OWN_OPTIONS | GRID_OPTIONS))

    def encode(self, split: Split, cache: Path | None = None) -> RaggedArray:
        return self._rows(split, cache).rest((self.side, self.side))

    def summarise(self, split: Split, cache: Path | None = None) -> np.ndarray:
        """images channels"""
        return self._rows(split, cache).first()

    @torch.no_grad()
    def describe(self, pixels: np.ndarray) -> np.ndarray:
        """images rows columns channels -> images (1 + cells) channels, each of length 1"""
        planes = pretrained.standardise(pixels, self.statistics, self.device)
        chunks = planes.split(len(planes) if planes.is_cuda else CPU_CHUNK)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.in_bfloat16):
            rows = torch.cat([self._read(chunk) for chunk in chunks])
        return F.normalize(rows.float(), dim=-1).half().cpu().numpy()

    def _rows(self, split: Split, cache: Path | None) -> RaggedArray:
        def compute(indices: Sequence[int]) -> np.ndarray:
            return self.describe(self.pixels(split, indices))

        return extract(split, compute, self.identity, cache)

    def _read(self, planes: Tensor) -> Tensor:
        parameters = inspect.signature(self.model.forward).parameters
        settings: dict[str, Any] = (
            {"interpolate_pos_encoding": True} if "interpolate_pos_encoding" in parameters else {}
        )
        if "noise" in parameters:  # A masked autoencoder would drop and shuffle the patches.
            self.model.config.mask_ratio = 0.0
            count = math.prod(side // self.model.config.patch_size for side in planes.shape[2:])
            settings["noise"] = torch.arange(count, device=planes.device).float().expand(len(planes), -1)
        with read_errors(
            f"images of {self.size[0]}x{self.size[1]} with {self.name}", RuntimeError, AttributeError
        ):
            output = self.model(planes, **settings)
            maps = output.last_hidden_state
            if maps.ndim == 4:
                whole = maps.mean((2, 3))
            else:
                whole = self._whole(output)
                maps = self._as_grid(maps, planes)
        cells = F.adaptive_avg_pool2d(maps, self.side).flatten(2).mT
        width = max(whole.shape[-1], cells.shape[-1])
        return torch.cat([F.pad(part, (0, width - part.shape[-1])) for part in (whole[:, None], cells)], 1)

    def _whole(self, output: Any) -> Tensor:
        if not self.pools:
            return output.last_hidden_state[:, 0]
        pooled = getattr(output, "pooler_output", None)
        return output.last_hidden_state.mean(1) if pooled is None else self.projection(pooled)

    def _as_grid(self, tokens: Tensor, planes: Tensor) -> Tensor:
        """images tokens width -> images width rows columns, without any class or register tokens"""
        rows, columns = (side // self.model.config.patch_size for side in planes.shape[2:])
        while rows * columns > tokens.shape[1]:  # Each stage of a model like Swin halves the grid.
            rows = math.ceil(rows / 2)
            columns = math.ceil(columns / 2)
        patches = tokens[:, -rows * columns :]
        return rearrange(patches, "images (rows columns) width -> images width rows columns", rows=rows)


def _assumed(name: str, model: Any, goes_by_architecture: bool) -> pretrained.Statistics:
    if not goes_by_architecture:
        return pretrained.IMAGENET
    architecture = model.config.model_type.removesuffix("_vision_model")
    mean, deviation = USUAL_STATISTICS.get(architecture, pretrained.IMAGENET)
    warn(f"{name} has no preprocessor_config.json, so pixels get the usual mean {mean} of a {architecture}")
    return mean, deviation
