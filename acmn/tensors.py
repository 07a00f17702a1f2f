"""Named tensors on disk, in a format whose loading runs no code."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

from acmn.errors import reading
from acmn.files import replacing


def save_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    with replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save({name: t.contiguous().cpu() for name, t in tensors.items()}))


def load_tensors(path: Path) -> dict[str, Tensor]:
    with reading(path, SafetensorError):
        return safetensors.torch.load(path.read_bytes())


def hash_tensors(tensors: Iterable[Tensor]) -> str:
    hashed = hashlib.sha256()
    for tensor in tensors:
        hashed.update(tensor.float().cpu().contiguous().numpy().data)
    return hashed.hexdigest()[:16]
