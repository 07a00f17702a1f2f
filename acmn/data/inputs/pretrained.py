"""Frozen Hugging Face models. None runs code from its folder, and each is known by its weights' hash."""

import sys
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from einops import rearrange
from safetensors import SafetensorError
from torch import Tensor

from acmn.errors import AcmnError, read_errors
from acmn.utils.device import private_randomness
from acmn.utils.tensors import hash_tensors

Statistics = tuple[Any, Any]  # each colour's mean, and its deviation
IMAGENET: Statistics = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
HALVES: Statistics = (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)
OPENAI: Statistics = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
WEIGHTS = "model.safetensors"
MAIN_FILES = {"AutoConfig": "config.json", "AutoTokenizer": "tokenizer_config.json"}


class Pretrained(NamedTuple):
    """A model in evaluation mode."""

    model: Any
    weights: str  # their hash


def load(name: str, device: torch.device) -> Pretrained:
    """Folds and streams share a model, so each device has one copy for as long as its files stay the same."""
    return _load(name, device, _version_of(name))


def load_tokenizer(name: str, add_prefix_space: bool) -> Any:
    """Shared in the same way."""
    return _load_tokenizer(name, add_prefix_space, _version_of(name))


@lru_cache(maxsize=8)
def _load(name: str, device: torch.device, version: object) -> Pretrained:
    with private_randomness():  # A layer that the file lacks, such as a pooler, must not change the hash.
        model = open_part("AutoModel", name, dtype=torch.float32)
    weights = hash_tensors(model.state_dict().values())
    return Pretrained(model.eval().requires_grad_(False).to(device), weights)


@lru_cache(maxsize=8)
def _load_tokenizer(name: str, add_prefix_space: bool, version: object) -> Any:
    return open_part("AutoTokenizer", name, add_prefix_space=add_prefix_space)


def _version_of(name: str) -> object:
    return tuple(file.stat().st_ctime_ns for file in sorted(Path(name).glob("*.*")))


def open_part(kind: str, name: str, **settings: Any) -> Any:
    """`from_pretrained` of one of transformers' classes, by hub id or folder."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if name.startswith((".", "/")) and not Path(name).exists():
        raise AcmnError(f"the model's folder {name} does not exist")
    with read_errors(f"the model {name}", SafetensorError, ImportError, RuntimeError):
        settings["local_files_only"] = is_downloaded(name, MAIN_FILES.get(kind, WEIGHTS))
        return getattr(transformers, kind).from_pretrained(name, trust_remote_code=False, **settings)


def weights_file(name: str) -> Path:
    """Of a model in a folder or on the hub. The first time, it is downloaded under a progress bar."""
    from huggingface_hub import hf_hub_download

    if Path(name).is_dir() or name.startswith((".", "/")):
        if not Path(name, WEIGHTS).is_file():
            raise AcmnError(f"the model's folder {name} has no {WEIGHTS}")
        return Path(name, WEIGHTS)
    is_here = is_downloaded(name, WEIGHTS)
    if not is_here:
        print(f"Downloading {name}, once", file=sys.stderr)
    try:
        return Path(hf_hub_download(name, WEIGHTS, local_files_only=is_here))
    except (OSError, ValueError, RuntimeError) as fault:
        cause = str(fault).strip().splitlines()[0]
        raise AcmnError(f"cannot download the model {name} from the Hugging Face hub: {cause}") from None


def is_downloaded(name: str, file: str) -> bool:
    """Then the hub is not asked: that takes seconds, and newer weights would not fit stored runs."""
    from huggingface_hub import try_to_load_from_cache

    return Path(name).is_dir() or isinstance(try_to_load_from_cache(name, file), str)


def saved_statistics(name: str) -> Statistics | None:
    """What the model's preprocessor standardises pixels by, if it was saved with one."""
    from transformers import ImageProcessingMixin

    try:
        is_local = is_downloaded(name, "preprocessor_config.json")
        processor = ImageProcessingMixin.get_image_processor_dict(name, local_files_only=is_local)[0]
        return processor["image_mean"], processor["image_std"]
    except (OSError, KeyError):
        return None


def standardise(pixels: np.ndarray, statistics: Statistics, device: torch.device) -> Tensor:
    """images rows columns channels, as bytes -> images channels rows columns"""
    scaled = torch.from_numpy(pixels).to(device) / 255
    mean, deviation = (scaled.new_tensor(values) for values in statistics)
    return rearrange(
        (scaled - mean) / deviation, "images rows columns channels -> images channels rows columns"
    )
