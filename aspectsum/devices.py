"""What differs between devices: how a tensor is copied there, which dtype is computed in, and how memory is freed."""

import contextlib
import ctypes
import functools
import math
import platform
import sys
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

# Two options of glibc's `mallopt`, and the highest value to which glibc raises the second by itself.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _LARGEST_IN_HEAP = -1, -3, 32 << 20


def to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """Copy a tensor without waiting for the device, where that is safe.

    CUDA takes its own copy of ordinary memory before the call returns. Apple's MPS reads the memory later, when it
    may already hold something else, and a copy to the CPU could be read before it has arrived.
    """
    return tensor.to(device, non_blocking=device.type == "cuda")


def large_zeros(like: Tensor, *shape: int) -> Tensor:
    """`like.new_zeros(shape)`. On a CPU it takes NumPy's memory, which comes in huge pages that are faster to fill."""
    if not like.is_cpu:
        return like.new_zeros(shape)
    size, line = math.prod(shape) * like.element_size(), 64
    memory = np.zeros(size + line, dtype=np.uint8)
    first = -memory.ctypes.data % line  # as PyTorch aligns its own
    return torch.from_numpy(memory[first : first + size]).view(like.dtype).view(shape)


@contextlib.contextmanager
def plain_precision(device: torch.device) -> Iterator[None]:
    """Without the default dtype and the autocast that Lightning sets, so that scores and metrics are in fp32."""
    outer = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        with torch.autocast(device.type, enabled=False):
            yield
    finally:
        torch.set_default_dtype(outer)


def compute_dtype(tensor: Tensor) -> torch.dtype:
    """The dtype that a matrix product with `tensor` has: autocast's where that is on, and otherwise the tensor's."""
    device = tensor.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else tensor.dtype


def keep_freed_memory(keep: bool = True) -> None:
    """glibc would hand each training step's activations back to the system, and the next would fault them in again.

    Without `keep`, the thresholds become those that glibc chooses by itself for a program with large tensors.
    """
    if libc := _glibc():
        libc.mallopt(_MMAP_THRESHOLD, _LARGEST_IN_HEAP)
        libc.mallopt(_TRIM_THRESHOLD, -1 if keep else 2 * _LARGEST_IN_HEAP)


def expect_large_tensors() -> None:
    """glibc keeps freed memory up to twice the largest block that it has seen freed, so this shows it a large one.

    Otherwise a search would hand its logits back to the system after each step, and fault them in again.
    """
    np.empty(_LARGEST_IN_HEAP - (1 << 16), dtype=np.uint8)


def release_freed_memory() -> None:
    """Batches of ever new shapes fragment the heap. glibc keeps the gaps, so a long job would grow without end."""
    if libc := _glibc():
        libc.malloc_trim(0)


@functools.cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if sys.platform == "linux" and platform.libc_ver()[0] == "glibc" else None
