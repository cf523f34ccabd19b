"""How well the aspects of documents are detected."""

import torch
from torch import Tensor
from torchmetrics import Metric


class Detection(Metric):
    """Micro and macro precision, recall and F1, from 0 to 100 (SALAS, table 4).

    The macro means leave out an aspect that was neither present nor predicted anywhere.
    """

    full_state_update = False
    counts: Tensor

    def __init__(self, aspects: int) -> None:
        super().__init__()
        self.add_state("counts", torch.zeros(3, aspects, dtype=torch.float64), dist_reduce_fx="sum")

    def update(self, predicted: Tensor, present: Tensor, known: Tensor) -> None:
        """Each is (examples, aspects) and boolean. Only the known decisions count."""
        self.counts += (torch.stack([predicted & present, predicted, present]) & known).sum(dim=1)

    def compute(self) -> dict[str, Tensor]:
        averages = {
            "micro": self.counts.sum(dim=1, keepdim=True),
            "macro": self.counts[:, self.counts.any(dim=0)],
        }
        scores: dict[str, Tensor] = {}
        for average, (correct, predicted, present) in averages.items():
            totals = {"precision": predicted, "recall": present, "f1": (predicted + present) / 2}
            scores |= {f"{average}_{name}": 100 * (correct / n.clamp(min=0.5)).mean() for name, n in totals.items()}
        return scores


class Absence(Metric):
    """The two errors of leaving requested aspects out, from 0 to 100, had every aspect been requested."""

    full_state_update = False
    counts: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_state("counts", torch.zeros(2, 2, dtype=torch.float64), dist_reduce_fx="sum")

    def update(self, left_out: Tensor, present: Tensor, known: Tensor) -> None:
        """Each is (examples, aspects) and boolean. Only the known decisions count."""
        cases = torch.stack([~present, present]) & known
        self.counts += torch.stack([cases & (left_out == present), cases], dim=1).sum(dim=(2, 3))

    def compute(self) -> dict[str, Tensor]:
        rates = zip(("absent_but_written", "present_but_left_out"), self.counts, strict=True)
        return {name: 100 * errors / cases for name, (errors, cases) in rates if cases}
