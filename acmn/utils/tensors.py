"""Named tensors on disk, in a format whose loading runs no code."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

from acmn.errors import read_errors
from acmn.utils.files import atomic_write


def save_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    """All or nothing."""
    on_cpu = {name: tensor.contiguous().cpu() for name, tensor in tensors.items()}
    with atomic_write(path) as draft:
        draft.write_bytes(safetensors.torch.save(on_cpu))


def load_tensors(path: Path) -> dict[str, Tensor]:
    """Onto the CPU."""
    with read_errors(path, SafetensorError):
        return safetensors.torch.load(path.read_bytes())


def hash_tensors(tensors: Iterable[Tensor]) -> str:
    """A short hash of their values, the same on every device."""
    hashed = hashlib.sha256()
    for tensor in tensors:
        hashed.update(tensor.float().cpu().contiguous().numpy().data)
    return hashed.hexdigest()[:16]
