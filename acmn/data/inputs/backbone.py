"""A frozen pretrained ResNet's feature map, in half precision."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from einops import rearrange, reduce
from filelock import FileLock
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.inputs import pretrained
from acmn.data.inputs.base import cache_keys, extract
from acmn.data.inputs.pixels import GridInput
from acmn.data.io.feature_cache import CHUNK, RaggedArray
from acmn.errors import AcmnError
from acmn.utils.device import private_randomness
from acmn.utils.files import digest
from acmn.utils.tensors import hash_tensors, load_tensors, save_tensors

PCA_IMAGES = 256
# Small chunks keep a CPU's activations in its cache.
CPU_CHUNK = 4


class BackboneInput(GridInput):
    """One stage's map, or with `image.pyramid` three, reduced by PCA or else normalised."""

    gives_way_on_photographs = True

    def __init__(self, config: Config, device: torch.device) -> None:
        super().__init__(config, device)
        image = config.image
        self.channels = image.channels
        self.device = device
        self.dtype = getattr(torch, image.precision)
        self.grid_stage = image.stage
        self.kept = range(max(1, image.stage - image.pyramid), image.stage + image.pyramid + 1)
        layers, widths = _load_resnet(image.backbone, self.kept[-1])
        self.widths = [widths[stage - 1] for stage in self.kept]
        weights = hash_tensors(layers.state_dict().values())
        stages = f"stage {image.stage}{' pyramid' * image.pyramid}"
        self.identity = f"resnet {weights} {stages} {image.precision} from {self.identity}"
        self.layers = _fold_batch_norms(layers).to(device, self.dtype)
        self.layers.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def fit(self, split: Split, cache: Path) -> None:
        if self.channels is None:
            return
        if self.channels > min(self.widths):
            raise AcmnError(
                f"image.channels is {self.channels}, but the backbone has only {min(self.widths)}"
            )
        keys = cache_keys(split)
        if keys is None:
            self.state = self._principal_components(split, self.channels)
            return
        # Cached, since rounding differs with the thread count and would make the features' cache miss.
        path = cache / f"{digest([self.identity, self.channels, keys])}.safetensors"
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            try:
                self.state = load_tensors(path)
            except AcmnError:
                self.state = self._principal_components(split, self.channels)
                save_tensors(path, self.state)

    def _principal_components(self, split: Split, count: int) -> dict[str, Tensor]:
        """Taken about each position's own mean, so that the backbone's border effects drop out."""
        sampled = np.linspace(0, len(split.pictures) - 1, PCA_IMAGES // len(self.kept))
        sample = np.unique(sampled.astype(int)).tolist()
        maps = torch.cat(
            [self.maps(split, sample[i : i + CHUNK]).cpu() for i in range(0, len(sample), CHUNK)]
        )
        mean = reduce(maps, "images rows columns channels -> rows columns channels", "mean")
        projections = []
        for centred in maps.sub_(mean).flatten(0, 2).split(self.widths, -1):
            variances, directions = torch.linalg.eigh((centred.T @ centred).double() / len(centred))
            variances = variances[-count:].clamp(min=1e-12)
            directions = directions[:, -count:]
            # Half-way to whitening: small components carry fine detail, but also more noise.
            projections.append(directions * variances**-0.25 / variances.sqrt().mean().sqrt())
        return {"mean": mean, "projection": torch.block_diag(*projections).float().contiguous()}

    def encode(self, split: Split, cache: Path | None = None) -> RaggedArray:
        identity = f"{self.identity} {hash_tensors(tensor for _, tensor in sorted(self.state.items()))}"
        return extract(split, lambda indices: self.features(split, indices), identity, cache)

    def features(self, split: Split, indices: Sequence[int]) -> Sequence[np.ndarray]:
        """rows columns channels, for each of these pictures"""
        return list(self.reduced(split, indices).half().cpu().numpy())

    def reduced(self, split: Split, indices: Sequence[int]) -> Tensor:
        """images rows columns channels, after the PCA"""
        maps = self.maps(split, indices)
        if not self.state:
            return F.normalize(maps, dim=-1)
        return (maps - self.state["mean"].to(self.device)) @ self.state["projection"].to(self.device)

    @torch.no_grad()
    def maps(self, split: Split, indices: Sequence[int]) -> Tensor:
        """images rows columns channels, as the ResNet gives them"""
        planes = pretrained.standardise(self.pixels(split, indices), pretrained.IMAGENET, self.device)
        parts = planes.to(self.dtype).split(CHUNK if planes.is_cuda else CPU_CHUNK)
        maps = torch.cat([self._stages(part) for part in parts])
        return rearrange(maps.float(), "images channels rows columns -> images rows columns channels")

    def _stages(self, planes: Tensor) -> Tensor:
        outputs = []
        for layer in self.layers.children():
            planes = layer(planes)
            outputs.append(planes)
        grid = outputs[self.grid_stage].shape[2:]
        return torch.cat([F.adaptive_avg_pool2d(outputs[stage], grid) for stage in self.kept], 1)


def _load_resnet(name: str, stages: int) -> tuple[nn.Sequential, list[int]]:
    config = pretrained.open_part("AutoConfig", name)
    if config.model_type != "resnet":
        raise AcmnError(f"{name} is no ResNet: it is a {config.model_type}, which needs image.input patches")
    if stages > len(config.depths):
        raise AcmnError(f"stage {stages} of {name} is wanted, but it has only {len(config.depths)} stages")
    with private_randomness():
        resnet = pretrained.open_part("ResNetModel", name)
    return nn.Sequential(resnet.embedder, *resnet.encoder.stages[:stages]).eval(), config.hidden_sizes


def _fold_batch_norms(layers: nn.Module) -> nn.Module:
    for layer in list(layers.modules()):
        convolution = getattr(layer, "convolution", None)
        norm = getattr(layer, "normalization", None)
        if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
            layer.convolution = nn.utils.fuse_conv_bn_eval(convolution, norm)
            layer.normalization = nn.Identity()
    return layers
