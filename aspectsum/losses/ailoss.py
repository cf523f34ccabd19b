"""The aspect information loss of SALAS (Chen, Zhang, Guo, Yi, Chen and Zhou): L1, L2 and L3.

Each is a sum over aspects and a mean over tokens or examples, so that a weight means the same at any
length. The paper's equations 7 and 8 sum over the steps instead.
"""

import torch
from torch import Tensor

from aspectsum.data.batches.batch import Batch
from aspectsum.errors import require_one_of
from aspectsum.losses.base import Loss
from aspectsum.losses.distances import DISTANCES, DistanceName
from aspectsum.losses.output import ModelOutput


def aspect_progress(token_aspects: Tensor, aspect_lengths: Tensor) -> Tensor:
    """Share of each aspect's tokens written before each step (SALAS, eq. 6).

    Args:
        token_aspects: (batch, target), the index of each token's aspect, or -1.
        aspect_lengths: (batch, aspects), each aspect's tokens in the whole summary.

    Returns:
        (batch, target, aspects)
    """
    aspects = torch.arange(aspect_lengths.size(1), device=token_aspects.device)
    belongs = (token_aspects[..., None] == aspects).float()
    written = belongs.cumsum(dim=1) - belongs  # step t has seen y_<t only
    return written / aspect_lengths[:, None].clamp(min=1)


class ProbeLoss(Loss):
    """The distance between a probe and its target."""

    def __init__(self, weight: float = 0.5, distance: DistanceName = "squared") -> None:
        """
        Args:
            weight: Its λ. At 0 the loss is not computed.
            distance: Squared error, or the symmetric KL divergence between Bernoulli distributions.
        """
        super().__init__(weight)
        require_one_of(DISTANCES, distance=distance)
        self.distance = DISTANCES[distance]

    def mean_distance(self, logits: Tensor, target: Tensor, counted: Tensor, batch: Batch) -> Tensor:
        return self.distance(logits, target).where(counted, 0).sum() / max(1, batch.counts[self.mean_over])


class DocumentAspects(ProbeLoss):
    """L1 = Σ_a d[σ(φ h_doc)_a, 1 if the documents speak of a] (SALAS, eq. 4 and 5). Needs labels."""

    mean_over = "labelled_examples"
    trains = "document"

    def forward(self, output: ModelOutput, batch: Batch) -> Tensor:
        present = batch.document_aspects.float()
        return self.mean_distance(output.document_logits, present, batch.known_aspects, batch)


class SummaryAspects(ProbeLoss):
    """L2 = mean_t Σ_a d[σ(η h_t)_a, progress of a at t] (SALAS, eq. 7). Needs labels."""

    mean_over = "labelled_tokens"
    trains = "summary"

    def forward(self, output: ModelOutput, batch: Batch) -> Tensor:
        progress = aspect_progress(batch.target_aspects, batch.aspect_lengths)
        counted = batch.target_mask[..., None] & batch.known_aspects[:, None]
        return self.mean_distance(output.summary_logits, progress, counted, batch)


class Consistency(ProbeLoss):
    """L3 = mean_t Σ_a d[σ(μ h_t)_a, progress of a at t × σ(φ h_doc)_a] (SALAS, eq. 8). Needs L1.

    No gradient flows through the target. A summary without labels takes the share of it that is written
    as every aspect's progress.
    """

    mean_over = "tokens"
    trains = "consistency"

    def forward(self, output: ModelOutput, batch: Batch) -> Tensor:
        unlabelled = ~batch.known_aspects.any(dim=1)[:, None, None]
        steps = torch.arange(batch.target.size(1), device=batch.target.device)
        written = (steps / (batch.summary_length[:, None] - 1).clamp(min=1))[..., None]  # 1 at the end token
        progress = written.where(unlabelled, aspect_progress(batch.target_aspects, batch.aspect_lengths))
        target = progress * output.document_logits.detach().float().sigmoid()[:, None]
        counted = batch.target_mask[..., None] & (batch.known_aspects[:, None] | unlabelled)
        return self.mean_distance(output.consistency_logits, target, counted, batch)
