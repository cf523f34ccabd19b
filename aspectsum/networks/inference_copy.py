"""Cache the reduced-precision copy of a network until its weights change."""

import functools
from typing import Any

import torch
from torch import Tensor

from aspectsum.decoding.precision import inference_copy
from aspectsum.decoding.settings import Precision
from aspectsum.networks.adapters import merged
from aspectsum.networks.interface import Network


class InferenceCopy:
    """Making the copy may convert or pack every weight, so each precision's is kept until a weight changes."""

    _cached: tuple[object, Tensor, dict[Precision, Network]] | None = None

    def get(self, network: Network, precision: Precision) -> Network:
        tensors = [*network.parameters(), *(buffer for buffer in network.buffers() if buffer.is_floating_point())]
        key, values = [(t.data_ptr(), t.dtype, t.shape) for t in tensors], _fingerprint(tensors)
        cached = self._cached  # read once, since another thread may clear it
        if cached is None or key != cached[0] or not torch.equal(values, cached[1]):
            cached = self._cached = key, values, {}
        copies = cached[2]
        if precision not in copies:
            plain = merged(network, torch.bfloat16 if precision == "bf16" else torch.float32)
            copies[precision] = inference_copy(plain, precision)
        return copies[precision]

    def clear(self) -> None:
        self._cached = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of the model starts with an empty cache, since packed weights cannot be copied."""
        return type(self), ()


@torch.no_grad()
def _fingerprint(tensors: list[Tensor]) -> Tensor:
    """A weighted sum of each row of each matrix, and the vectors as they are. It reads every weight once.

    PyTorch's version counters would cost nothing, but they miss a change through `.data` or by a fused optimizer.
    """
    parts = []
    with torch.autocast(tensors[0].device.type, enabled=False):
        for tensor in tensors:
            if tensor.dim() > 1:
                rows = tensor.flatten(1).float()
                parts.append(rows @ _coefficients(rows.size(1), rows.device))
            else:
                parts.append(tensor.flatten().float())
    return torch.cat(parts).view(torch.int32)  # as bits, so that NaN equals itself


@functools.cache
def _coefficients(length: int, device: torch.device) -> Tensor:
    """They differ, so that the sum changes when two weights trade places."""
    return torch.rand(length, generator=torch.Generator().manual_seed(0), dtype=torch.float32).add_(1).to(device)
