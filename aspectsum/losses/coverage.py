"""The coverage loss."""

import torch
from torch import Tensor

from aspectsum.data.batches.batch import Batch
from aspectsum.losses.base import Loss
from aspectsum.losses.output import ModelOutput


class Coverage(Loss):
    """mean_t Σ_i min(a_ti, Σ_t'<t a_t'i): attending where earlier steps have (See and others, 2017, eq. 12)."""

    def forward(self, output: ModelOutput, batch: Batch) -> Tensor:
        covered = output.attention.cumsum(dim=1) - output.attention
        overlap = torch.minimum(output.attention, covered).sum(dim=-1)
        return overlap.where(batch.target_mask, 0).sum() / batch.counts["tokens"]
