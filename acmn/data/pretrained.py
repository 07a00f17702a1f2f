"""Frozen Hugging Face models. None runs code from its folder, and each is known by its weights' hash."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from einops import rearrange
from safetensors import SafetensorError
from torch import Tensor

from acmn.errors import AcmnError, reading
from acmn.tensors import hash_tensors

Opened = TypeVar("Opened")
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # mean and deviation
MAIN_FILES = {"AutoConfig": "config.json", "AutoTokenizer": "tokenizer.json"}


class Pretrained(NamedTuple):
    model: Any
    weights: str


def _once(open: Callable[..., Opened]) -> Callable[..., Opened]:
    """Folds and streams share a model, so it is opened once for as long as its files stay the same."""
    remembered = lru_cache(maxsize=8)(lambda _, *arguments: open(*arguments))
    return lambda name, *rest: remembered(
        tuple(file.stat().st_mtime_ns for file in sorted(Path(name).glob("*.*"))), name, *rest
    )


@_once
def load(name: str) -> Pretrained:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)  # A layer that the file lacks, such as a pooler, must not change the hash.
        model = open_part("AutoModel", name, dtype=torch.float32)
    return Pretrained(model.eval().requires_grad_(False), hash_tensors(model.state_dict().values()))


@_once
def load_tokenizer(name: str, add_prefix_space: bool) -> Any:
    return open_part("AutoTokenizer", name, add_prefix_space=add_prefix_space)


def open_part(kind: str, name: str, **settings: Any) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if Path(name).is_absolute() and not Path(name).exists():
        raise AcmnError(f"the model's folder {name} does not exist")
    with reading(f"the model {name}", SafetensorError, ImportError, RuntimeError):
        settings["local_files_only"] = is_downloaded(name, MAIN_FILES.get(kind, "model.safetensors"))
        return getattr(transformers, kind).from_pretrained(name, trust_remote_code=False, **settings)


def is_downloaded(name: str, file: str) -> bool:
    """Then the hub is not asked: that takes seconds, and newer weights would not fit stored runs."""
    from huggingface_hub import try_to_load_from_cache

    return Path(name).is_dir() or isinstance(try_to_load_from_cache(name, file), str)


def planes_of(pixels: np.ndarray, statistics: Any, device: torch.device) -> Tensor:
    """images rows columns channels, as bytes -> images channels rows columns, standardised"""
    scaled = torch.from_numpy(pixels).to(device) / 255
    mean, deviation = (scaled.new_tensor(values) for values in statistics)
    return rearrange(
        (scaled - mean) / deviation, "images rows columns channels -> images channels rows columns"
    )
