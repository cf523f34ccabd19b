"""The interface of a metric."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torchmetrics import Metric

from aspectsum.data.example import Example, Summary
from aspectsum.specs import Configurable


class SummaryMetric(Configurable, Metric):
    """A torchmetrics Metric over summaries and the examples that they were written for."""

    full_state_update = False

    def setup(self, aspects: list[str]) -> None:
        """Make any state that depends on the model's aspects."""

    def follow(self, metrics: Mapping[str, "SummaryMetric"]) -> None:
        """Take any setting that must agree with one of the model's other metrics."""

    @abstractmethod
    def update(self, summaries: Sequence[Summary], examples: Sequence[Example]) -> None: ...

    @abstractmethod
    def compute(self) -> dict[str, Tensor]:
        """The scores by name. One named "battery/rouge1" is printed in a row of its own, "battery"."""

    def add_sum(self, name: str, *shape: int) -> None:
        """Add a state that is summed over batches, in double precision so that its mean is exact."""
        self.add_state(name, torch.zeros(shape, dtype=torch.float64), dist_reduce_fx="sum")
