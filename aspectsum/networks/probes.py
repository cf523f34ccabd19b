"""The three linear probes of SALAS, which every model family has."""

from typing import Literal

import torch
from torch import Tensor, nn

Pooling = Literal["mean", "smooth_max"]


class Probes(nn.Module):
    """φ reads the documents; η and μ read the summary so far (SALAS, eq. 5, 7 and 8).

    Attributes:
        prior: (aspects,) the share of training examples that have each aspect.
    """

    prior: Tensor

    def __init__(self, hidden_size: int, aspects: int, pooling: Pooling = "mean") -> None:
        super().__init__()
        self.pooling = pooling
        self.document = _Probe(hidden_size, aspects)
        self.summary = _Probe(hidden_size, aspects)
        self.consistency = _Probe(hidden_size, aspects)
        self.register_buffer("prior", torch.full((aspects,), 0.5))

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
    def start_at_prior(self, present: Tensor, known: Tensor, first: int = 0) -> None:
        """Begin as the constant prediction, so that training goes into what the documents add to it.

        Args:
            present, known: (examples, aspects), the training labels.
            first: The aspects before this one are left as they are.
        """
        self.prior[first:] = ((present.sum(dim=0) + 0.5) / (known.sum(dim=0) + 1))[first:].to(self.prior)
        self.document.bias[first:] = torch.logit(self.prior[first:])
        for probe in (self.summary, self.consistency):
            probe.bias[first:] = torch.logit(self.prior[first:] / 2)  # a ramp is half done on average


class _Probe(nn.Module):
    """A linear layer that starts at zero, far from saturation, and works in fp32 under any autocast."""

    def __init__(self, hidden_size: int, aspects: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(aspects, hidden_size))
        self.bias = nn.Parameter(torch.zeros(aspects))

    def forward(self, states: Tensor) -> Tensor:
        states = states[..., : self.weight.size(1)]  # a decoder-only network's memory has keys and values after them
        with torch.autocast(states.device.type, enabled=False):
            return nn.functional.linear(states.float(), self.weight.float(), self.bias.float())
