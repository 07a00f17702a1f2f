"""Frozen models that score a box against a text. Each gives both a vector, whose dot product is a logit.

A box's vector is its key, [scale * embedding, shift]. A text's is [its unit embedding, 1].
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from einops import einsum, rearrange
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from acmn.data.boxes import coverage
from acmn.data.identity import cached_file_digest
from acmn.data.inputs import pretrained
from acmn.data.inputs.int8 import quantise
from acmn.data.io.feature_cache import cached_features
from acmn.errors import AcmnError

# On a CPU, the attention of this many heads stays in the cache.
HEADS_AT_ONCE = 2
# A patch's weight in a box's summary goes by this power of the share of it that the box covers.
COVERAGE_POWER = 2


class Tower:
    """By hub id or folder. The model is loaded only when something is not in the cache."""

    kind: ClassVar[str]
    loader: ClassVar[str]
    architectures: ClassVar[tuple[str, ...]]

    def __init__(
        self, name: str, precision: str, device: torch.device, grid: int | None = None, int8: bool = False
    ) -> None:
        """An image is shrunk to at most `grid` patches a side. `int8` is for the layers that read it."""
        self.name = name
        self.grid = grid
        self.int8 = int8
        self.device = device
        self.dtype: torch.dtype = getattr(torch, precision)
        self.weights = cached_file_digest(pretrained.weights_file(name))
        self.identity = f"{self.kind} {self.weights} {precision}"

    @cached_property
    def model(self) -> Any:
        """Its two encoders are in the tower's precision, and its heads in float32."""
        return _load(self.kind, self.name, self.weights, self.dtype, self.device, self.int8)

    @staticmethod
    def encoders(model: Any) -> list[Any]:
        """The parts that take nearly all of the time."""
        raise NotImplementedError

    def read(self, texts: Sequence[str], cache: Path | None) -> np.ndarray:
        """texts channels"""
        # In order of length, so that a chunk holds little padding.
        distinct = sorted(set(texts), key=lambda text: (len(text), text))

        @torch.no_grad()
        def compute(some: Sequence[int]) -> np.ndarray:
            embedded = self.embed_texts([distinct[index] for index in some])
            vectors = F.pad(F.normalize(embedded.float(), dim=-1), (0, 1), value=1)
            return vectors.half().cpu().numpy()[:, None]

        rows = cached_features([[text] for text in distinct], compute, self.identity, cache, "texts").first()
        row_of = {text: row for row, text in enumerate(distinct)}
        return rows[[row_of[text] for text in texts]]

    def embed_texts(self, texts: list[str]) -> Tensor:
        """texts width"""
        raise NotImplementedError

    def _tokens(self, texts: list[str], padding: str) -> Any:
        tokenizer = pretrained.load_tokenizer(self.name, add_prefix_space=False)
        limit = self.model.config.text_config.max_position_embeddings
        tokens = tokenizer(texts, padding=padding, truncation=True, max_length=limit, return_tensors="pt")
        return tokens.to(self.device)

    @cached_property
    def side(self) -> int:
        """The patches along each side of an image."""
        vision = self.model.config.vision_config
        own = vision.image_size // vision.patch_size
        return min(own, self.grid or own)

    def _planes(self, image: Image.Image, statistics: pretrained.Statistics) -> Tensor:
        """The whole image, squashed to the model's square, so that boxes line up with it."""
        vision = self.model.config.vision_config
        side = self.side * vision.patch_size if self.grid else vision.image_size
        pixels = np.array(image.resize((side, side), Image.Resampling.BICUBIC))
        return pretrained.standardise(pixels[None], statistics, self.device).to(self.dtype)


class Detector(Tower):
    """OWL-ViT (Minderer et al. 2022): each patch proposes a box. It knows nouns best."""

    kind = "detector"
    loader = "AutoModelForZeroShotObjectDetection"
    architectures = ("owlvit", "owlv2")

    @staticmethod
    def encoders(model: Any) -> list[Any]:
        towers = _towers_of(model)
        return [towers.vision_model, towers.text_model, towers.text_projection]

    def embed_texts(self, texts: list[str]) -> Tensor:
        towers = _towers_of(self.model)
        return towers.text_projection(towers.text_model(**self._tokens(texts, "longest")).pooler_output)

    @torch.no_grad()
    def detect(self, image: Image.Image) -> tuple[Tensor, Tensor]:
        """-> patches 4, patches channels: each patch's box, by its corners, and its key"""
        model = self.model
        vision = _towers_of(model).vision_model
        planes = self._planes(image, pretrained.OPENAI)
        tokens = vision(planes, interpolate_pos_encoding=bool(self.grid)).last_hidden_state
        tokens = vision.post_layernorm(tokens)[0].float()
        features = model.layer_norm(tokens[1:] * tokens[0])
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16):
            offsets = model.box_head(features)
            embeddings = model.class_head.dense0(features)
        box_bias = model.compute_box_bias(self.side, self.side).to(self.device)
        centres, sides = (offsets.float() + box_bias).sigmoid().chunk(2, -1)
        boxes = torch.cat([centres - sides / 2, centres + sides / 2], -1).clamp(0, 1)
        scale = F.elu(model.class_head.logit_scale(features)) + 1
        shift = model.class_head.logit_shift(features)
        keys = scale * torch.cat([F.normalize(embeddings.float(), dim=-1), shift], -1)
        return boxes.cpu(), keys.cpu()


class Matcher(Tower):
    """SigLIP (Zhai et al. 2023), pooled over each box. It knows scenes, clothes and actions."""

    kind = "matcher"
    loader = "AutoModel"
    architectures = ("siglip",)

    @staticmethod
    def encoders(model: Any) -> list[Any]:
        vision = model.vision_model
        return [vision.embeddings, vision.encoder, vision.post_layernorm, model.text_model]

    def embed_texts(self, texts: list[str]) -> Tensor:
        # It was trained on padded texts with no mask, and pools at the last position.
        return self.model.text_model(self._tokens(texts, "max_length").input_ids).pooler_output

    @torch.no_grad()
    def patches(self, image: Image.Image) -> Tensor:
        """-> patches width"""
        vision = self.model.vision_model
        planes = self._planes(image, pretrained.HALVES)
        embedded = vision.embeddings(planes, interpolate_pos_encoding=bool(self.grid))
        return vision.post_layernorm(vision.encoder(embedded).last_hidden_state)[0].float()

    @torch.no_grad()
    def describe(self, image: Image.Image, boxes: Tensor) -> Tensor:
        """cells 4 -> cells channels. The model's own pooling, kept to each box: one pass serves them all."""
        patches = self.patches(image)[None]
        down, across = coverage(boxes.to(self.device), self.side)
        covered = einsum(down, across, "cells rows, cells columns -> cells rows columns")
        bias = (
            COVERAGE_POWER * (rearrange(covered, "cells rows columns -> cells (rows columns)") + 1e-9).log()
        )
        head = self.model.vision_model.head
        pooled = head.attention(head.probe.expand(1, len(boxes), -1), patches, patches, attn_mask=bias)[0][0]
        embeddings = F.normalize(pooled + head.mlp(head.layernorm(pooled)), dim=-1)
        shift = self.model.logit_bias.expand(len(boxes), 1)
        return torch.cat([self.model.logit_scale.exp() * embeddings, shift], -1).cpu()


@lru_cache(maxsize=4)
def _load(kind: str, name: str, weights: str, dtype: torch.dtype, device: torch.device, int8: bool) -> Any:
    """Folds and runs share a model for as long as its `weights` stay the same."""
    import transformers

    tower = {Detector.kind: Detector, Matcher.kind: Matcher}[kind]
    architecture = pretrained.open_part("AutoConfig", name).model_type
    if architecture not in tower.architectures:
        wanted = " or ".join(tower.architectures)
        raise AcmnError(f"image.{tower.kind} must be of the kind {wanted}, and {name} is a {architecture}")
    model = pretrained.open_part(tower.loader, name, dtype=torch.float32).eval().requires_grad_(False)
    for encoder in tower.encoders(model):
        encoder.to(dtype)
    if device.type == "cpu":
        transformers.AttentionInterface.register("few_heads", _attend_by_few_heads)
        tower.encoders(model)[0].config._attn_implementation = "few_heads"
    model.to(device)
    if int8:
        quantise(model, "vision_model.encoder")
    return model


def _towers_of(detector: Any) -> Any:
    return getattr(detector, detector.config.model_type)


def _attend_by_few_heads(
    module: Any, queries: Tensor, keys: Tensor, values: Tensor, mask: None, scaling: float, **unused: Any
) -> tuple[Tensor, None]:
    """Plain attention over an image's patches, about twice as fast on a CPU as torch's fused kernel."""
    parts = [
        part.flatten(0, 1).contiguous().split(HEADS_AT_ONCE) for part in (queries * scaling, keys, values)
    ]
    attended = torch.cat([(q @ k.mT).softmax(-1) @ v for q, k, v in zip(*parts, strict=True)])
    return rearrange(
        attended, "(images heads) patches width -> images patches heads width", images=len(queries)
    ), None
