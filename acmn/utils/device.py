"""What `auto` means on this machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import torch

from acmn.errors import AcmnError

Nested = TypeVar("Nested")
CPU = torch.device("cpu")


def choose_device(name: str) -> torch.device:
    """`auto` takes a CUDA GPU if there is one. Apple's must be asked for."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise AcmnError("the device is cuda, but torch finds no GPU")
    if name == "mps" and not torch.backends.mps.is_available():
        raise AcmnError("the device is mps, but torch finds no Apple GPU")
    return torch.device(name)


def choose_precision(name: str, device: torch.device) -> str:
    """bfloat16 only where the hardware computes in it; emulated, it is slower than float32."""
    if name != "auto":
        return name
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if native else "float32"


def to_device(tensors: Nested, device: torch.device) -> Nested:
    """Batches are made on the CPU, where they can stay without the second that importing Accelerate takes."""
    if device.type == "cpu":
        return tensors
    from accelerate.utils import send_to_device

    return send_to_device(tensors, device, non_blocking=device.type == "cuda")


@contextmanager
def private_randomness(device: torch.device = CPU) -> Iterator[None]:
    """Draw from seed 0 on the CPU and on this device, and leave every generator as it was."""
    gpus = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(0)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(0)
        yield
