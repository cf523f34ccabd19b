"""The three linear probes of SALAS, which every model family has."""

from typing import Literal

import torch
from torch import Tensor, nn

Pooling = Literal["mean", "smooth_max"]

# A present aspect falls below its floor at most this often on the validation data.
_FLOOR_MISS_RATE = 0.05
_SATURATED_LOGIT = 5.0


class Probes(nn.Module):
    """φ reads the documents; η and μ read the summary so far (SALAS, eq. 5, 7 and 8).

    Attributes:
        prior: (aspects,) the share of training examples that have each aspect.
        thresholds: (aspects,) above this probability an aspect counts as detected.
        floors: (aspects,) below this probability a requested aspect counts as absent.
    """

    prior: Tensor
    thresholds: Tensor
    floors: Tensor

    def __init__(self, hidden_size: int, aspects: int, pooling: Pooling = "mean") -> None:
        super().__init__()
        self.pooling = pooling
        self.document = _Probe(hidden_size, aspects)
        self.summary = _Probe(hidden_size, aspects)
        self.consistency = _Probe(hidden_size, aspects)
        self.register_buffer("prior", torch.full((aspects,), 0.5))
        self.register_buffer("thresholds", torch.full((aspects,), 0.5))
        self.register_buffer("floors", torch.zeros(aspects))

    def read_documents(self, states: Tensor, mask: Tensor) -> Tensor:
        """φ's logits, (batch, aspects), from the encoder's (batch, source, hidden).

        φ is linear, so the mean of its logits is φ of the mean state, h_doc. The smooth maximum, log mean exp,
        is not in the paper: it lets one sentence decide however long the documents are.
        """
        logits, tokens = self.document(states), mask.sum(dim=1, keepdim=True)
        if self.pooling == "mean":
            return logits.where(mask[..., None], 0).sum(dim=1) / tokens
        return logits.where(mask[..., None], -torch.inf).logsumexp(dim=1) - tokens.log()

    @torch.no_grad()
    def start_at_prior(self, present: Tensor, known: Tensor) -> None:
        """Begin as the constant prediction, so that training goes into what the documents add to it.

        Args:
            present, known: (examples, aspects), the training labels.
        """
        self.prior.copy_((present.sum(dim=0) + 0.5) / (known.sum(dim=0) + 1))
        self.floors.copy_(self.prior / 2)  # until validation data says better
        self.document.bias.copy_(torch.logit(self.prior))
        for probe in (self.summary, self.consistency):
            probe.bias.copy_(torch.logit(self.prior / 2))  # a ramp is half done on average

    @torch.no_grad()
    def calibrate(self, logits: Tensor, present: Tensor, known: Tensor) -> Tensor:
        """Choose the thresholds and floors on validation data. Each argument is (examples, aspects).

        The aspects share the threshold that gives the best micro-F1, since a validation split seldom has
        enough examples of each to choose one apiece.

        Returns:
            The share of outputs that are saturated: under squared error, those have all but stopped learning.
        """
        if present.any():
            scores = logits.sigmoid()
            self.thresholds.fill_(best_threshold(scores[known], present[known].float()))
            lowest = scores.where(present, torch.nan).nanquantile(_FLOOR_MISS_RATE, 0, interpolation="lower")
            self.floors.copy_(torch.minimum(lowest.where(present.any(dim=0), self.prior / 2), self.thresholds))
        return (logits.abs() > _SATURATED_LOGIT).float().mean()


def constant_prediction(prior: Tensor) -> Tensor:
    """(aspects,) the one answer for all documents that has the best micro-F1, given each aspect's share of them."""
    return prior > (best_threshold(prior, prior) if len(prior) else 0)


def best_threshold(scores: Tensor, truth: Tensor) -> float:
    """The cut with the highest F1, halfway between the scores on its two sides. Both are (decisions,)."""
    scores, order = scores.sort(descending=True)
    accepted = torch.arange(1, len(scores) + 1, device=scores.device)
    f1 = 2 * truth[order].cumsum(dim=0) / (accepted + truth.sum())
    below = torch.cat([scores[1:], scores.new_zeros(1)])
    best = f1.where(scores > below, 0).argmax()  # no cut runs between equal scores
    return float(scores[best] + below[best]) / 2


class _Probe(nn.Module):
    """A linear layer that starts at zero, far from saturation, and works in fp32 under any autocast."""

    def __init__(self, hidden_size: int, aspects: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(aspects, hidden_size))
        self.bias = nn.Parameter(torch.zeros(aspects))

    def forward(self, states: Tensor) -> Tensor:
        with torch.autocast(states.device.type, enabled=False):
            return nn.functional.linear(states.float(), self.weight.float(), self.bias.float())
