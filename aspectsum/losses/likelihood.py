"""The generation loss."""

from torch import Tensor

from aspectsum.data.batches.batch import Batch
from aspectsum.losses.base import Loss
from aspectsum.losses.output import ModelOutput


class Likelihood(Loss):
    """L4 = -mean_t log P(y_t | y_<t, X) (SALAS, eq. 9; Frermann and Klementiev, eq. 4)."""

    def forward(self, output: ModelOutput, batch: Batch) -> Tensor:
        return -output.target_log_probs.sum() / batch.counts["tokens"]
