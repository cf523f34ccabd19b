"""The interface of a loss."""

from abc import ABC, abstractmethod
from typing import Literal

from torch import Tensor, nn

from aspectsum.data.batches.batch import Batch, Unit
from aspectsum.errors import require_at_least
from aspectsum.losses.output import ModelOutput
from aspectsum.specs import Configurable

Probe = Literal["document", "summary", "consistency"]


class Loss(Configurable, nn.Module, ABC):
    """A term of the training objective. The model weights, logs, saves and restores it.

    Attributes:
        mean_over: What `forward` is a mean over. The model uses it to turn the means of accumulated
            batches into the mean of their optimizer step.
        trains: The probe that this loss teaches, if any.
    """

    mean_over: Unit = "tokens"
    trains: Probe | None = None

    def __init__(self, weight: float = 1.0) -> None:
        """
        Args:
            weight: Its λ. At 0 the loss is not computed.
        """
        super().__init__()
        require_at_least(0, weight=weight)
        self.weight = weight

    def setup(self, hidden_size: int, aspects: list[str]) -> None:
        """Make the loss's own parameters, if it has any."""

    @abstractmethod
    def forward(self, output: ModelOutput, batch: Batch) -> Tensor:
        """The unweighted loss of one batch, as a scalar."""
