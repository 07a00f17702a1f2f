"""A frozen pretrained ResNet's feature map, in half precision."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from einops import rearrange, reduce
from filelock import FileLock
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.config import ImageConfig
from acmn.data.example import Split
from acmn.data.inputs.cache import CHUNK, extract, fingerprints
from acmn.data.inputs.pixels import PixelInput
from acmn.errors import AcmnError, reading
from acmn.files import digest
from acmn.tensors import hash_tensors, load_tensors, save_tensors

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)
PCA_IMAGES = 256
# Small chunks keep a CPU's activations in its cache.
CPU_CHUNK = 4


class BackboneInput(PixelInput):
    def __init__(self, config: ImageConfig, device: torch.device) -> None:
        super().__init__(config.height, config.width)
        self.channels = config.channels
        self.device = device
        self.dtype = getattr(torch, config.precision)
        layers = _load_resnet(config.backbone, config.stage)
        weights = hash_tensors(layers.state_dict().values())
        self.identity = f"resnet {weights} stage {config.stage} {config.precision} from {self.identity}"
        self.layers = _fold_batch_norms(layers).to(device, self.dtype).to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def fit(self, split: Split, cache: Path) -> None:
        if self.channels is None:
            return
        # Cached, since rounding differs with the thread count and would make the features' cache miss.
        path = cache / f"{digest([self.identity, self.channels, fingerprints(split)])}.safetensors"
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            try:
                self.state = load_tensors(path)
            except AcmnError:
                self.state = self._principal_components(split, self.channels)
                save_tensors(path, self.state)

    def _principal_components(self, split: Split, count: int) -> dict[str, Tensor]:
        """Taken about each position's own mean, so that the backbone's border effects drop out."""
        sample = np.unique(np.linspace(0, len(split.pictures) - 1, PCA_IMAGES).astype(int)).tolist()
        maps = torch.cat(
            [self._maps(split, sample[i : i + CHUNK]).cpu() for i in range(0, len(sample), CHUNK)]
        )
        if count > maps.shape[-1]:
            raise AcmnError(f"image.channels is {count}, but the backbone has only {maps.shape[-1]}")
        mean = reduce(maps, "images rows columns channels -> rows columns channels", "mean")
        centred = maps.sub_(mean).flatten(0, 2)
        variances, directions = torch.linalg.eigh((centred.T @ centred).double() / len(centred))
        variances, directions = variances[-count:].clamp(min=1e-12), directions[:, -count:]
        # Half-way to whitening: small components carry fine detail, but also more noise.
        scales = variances**-0.25 / variances.sqrt().mean().sqrt()
        return {"mean": mean, "projection": (directions * scales).float().contiguous()}

    def encode(self, split: Split, cache: Path | None = None) -> np.ndarray:
        state = {name: tensor.to(self.device) for name, tensor in sorted(self.state.items())}

        def features(indices: Sequence[int]) -> np.ndarray:
            maps = self._maps(split, indices)
            maps = (maps - state["mean"]) @ state["projection"] if state else F.normalize(maps, dim=-1)
            return maps.half().cpu().numpy()

        return extract(split, features, digest([self.identity, hash_tensors(state.values())]), cache)

    @torch.no_grad()
    def _maps(self, split: Split, indices: Sequence[int]) -> Tensor:
        pixels = torch.from_numpy(self.pixels(split, indices)).to(self.device) / 255
        pixels = (pixels - pixels.new_tensor(IMAGENET_MEAN)) / pixels.new_tensor(IMAGENET_DEVIATION)
        planes = rearrange(
            pixels.to(self.dtype), "images rows columns channels -> images channels rows columns"
        )
        maps = torch.cat([self.layers(part) for part in planes.split(CHUNK if planes.is_cuda else CPU_CHUNK)])
        return rearrange(maps.float(), "images channels rows columns -> images rows columns channels")


def _load_resnet(name: str, stage: int) -> nn.Module:
    from transformers import AutoConfig, ResNetModel, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with reading(f"the backbone {name}"), torch.random.fork_rng(devices=[]):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.model_type != "resnet":
            raise ValueError(f"it is a {config.model_type}, and only ResNets are supported")
        if stage > len(config.depths):
            raise ValueError(f"image.stage is {stage}, but it has only {len(config.depths)} stages")
        resnet = ResNetModel.from_pretrained(name)
    return nn.Sequential(resnet.embedder, *resnet.encoder.stages[:stage]).eval()


def _fold_batch_norms(layers: nn.Module) -> nn.Module:
    for layer in list(layers.modules()):
        convolution, norm = getattr(layer, "convolution", None), getattr(layer, "normalization", None)
        if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
            layer.convolution, layer.normalization = (
                nn.utils.fuse_conv_bn_eval(convolution, norm),
                nn.Identity(),
            )
    return layers
