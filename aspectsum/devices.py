"""Copying tensors to a device."""

import torch
from torch import Tensor


def to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """Copy a tensor without waiting for the device, where that is safe.

    CUDA takes its own copy of ordinary memory before the call returns. Apple's MPS reads the memory later, when it
    may already hold something else, and a copy to the CPU could be read before it has arrived.
    """
    return tensor.to(device, non_blocking=device.type == "cuda")
