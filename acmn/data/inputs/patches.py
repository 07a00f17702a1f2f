"""The last layer of any Hugging Face vision model: one vector for the whole image, and a coarse grid."""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from einops import rearrange
from torch import Tensor
from torch.nn import functional as F

from acmn.data import pretrained
from acmn.data.example import Split
from acmn.data.inputs import extract
from acmn.data.inputs.pixels import PixelInput
from acmn.data.store import Rows
from acmn.errors import AcmnError
from acmn.options import ImageConfig

CPU_CHUNK = 8


class PatchInput(PixelInput):
    # `ask` has no cache, and wants the same image's patches and then its summary.
    _latest: ClassVar[tuple[object, np.ndarray]] = None, np.empty(0)

    def __init__(self, name: str, size: tuple[int, int], config: ImageConfig, device: torch.device) -> None:
        from transformers import ImageProcessingMixin

        super().__init__(size)
        whole, weights = pretrained.load(name)
        self.model = getattr(whole, "vision_model", whole).to(device)
        if self.model.main_input_name != "pixel_values":
            raise AcmnError(f"{name} is a {whole.config.model_type}, which does not read images")
        self.is_paired = self.model is not whole
        self.projection = getattr(whole, "visual_projection", torch.nn.Identity()).to(device)
        self.statistics = pretrained.IMAGENET
        with suppress(OSError, KeyError):  # A model saved without its processor.
            is_local = pretrained.is_downloaded(name, "preprocessor_config.json")
            processor = ImageProcessingMixin.get_image_processor_dict(name, local_files_only=is_local)[0]
            self.statistics = processor["image_mean"], processor["image_std"]
        self.side, self.device = config.patches, device
        self.autocast = torch.autocast(device.type, torch.bfloat16, enabled=config.precision == "bfloat16")
        self.identity = (
            f"patches {weights} {self.statistics} {self.side} {config.precision} from {self.identity}"
        )

    def encode(self, split: Split, cache: Path | None = None) -> Rows:
        return self._rows(split, cache).rest((self.side, self.side))

    def summarise(self, split: Split, cache: Path | None = None) -> np.ndarray:
        """images channels"""
        return self._rows(split, cache).first()

    def _rows(self, split: Split, cache: Path | None) -> Rows:
        def compute(indices: Sequence[int]) -> np.ndarray:
            pixels = self.pixels(split, indices)
            key = self.identity, pixels.tobytes()
            if (latest := PatchInput._latest)[0] != key:
                latest = PatchInput._latest = key, self.describe(pixels)
            return latest[1]

        return extract(split, compute, self.identity, cache)

    @torch.no_grad()
    def describe(self, pixels: np.ndarray) -> np.ndarray:
        """-> images (1 + cells) channels, each of length 1"""
        planes = pretrained.planes_of(pixels, self.statistics, self.device)
        with self.autocast:
            rows = torch.cat(
                [self._read(p) for p in planes.split(len(planes) if planes.is_cuda else CPU_CHUNK)]
            )
        return F.normalize(rows.float(), dim=-1).half().cpu().numpy()

    def _read(self, planes: Tensor) -> Tensor:
        resizes = "interpolate_pos_encoding" in inspect.signature(self.model.forward).parameters
        output = self.model(planes, **({"interpolate_pos_encoding": True} if resizes else {}))
        maps = output.last_hidden_state
        if maps.ndim == 3:
            rows, columns = (side // self.model.config.patch_size for side in planes.shape[2:])
            patches = maps[:, -rows * columns :]
            # A model trained beside a text model pools for itself; any other has a class token.
            whole = self.projection(output.pooler_output) if self.is_paired else maps[:, 0]
            maps = rearrange(patches, "images (rows columns) width -> images width rows columns", rows=rows)
        else:
            whole = maps.mean((2, 3))
        cells = F.adaptive_avg_pool2d(maps, self.side).flatten(2).mT
        width = max(whole.shape[-1], cells.shape[-1])
        return torch.cat([F.pad(part, (0, width - part.shape[-1])) for part in (whole[:, None], cells)], 1)
