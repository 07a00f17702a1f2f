"""Whether torch has Intel's kernels for this CPU. Unlike `parsers.batched`, it does not import Stanza."""

import torch


def has_onednn() -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return is_x86 and torch.backends.mkldnn.is_available() and hasattr(torch.ops.mkldnn, "_linear_pointwise")
