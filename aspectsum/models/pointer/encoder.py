"""The bidirectional LSTM."""

import torch
from torch import Tensor, nn

from aspectsum.models.pointer.recurrent import Lstm


class BiLstm(nn.Module):
    """Two plain LSTMs, the second over each row reversed within its own length.

    So neither reads padding before a real word, and no packed sequences are needed, which are slower.
    """

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.forwards = Lstm(input_size, hidden_size)
        self.backwards = Lstm(input_size, hidden_size)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """(batch, source, 2 × hidden)"""
        rows, width = mask.shape
        positions = torch.arange(width, device=mask.device)
        mirrored = (mask.sum(dim=1, keepdim=True) - 1 - positions).where(mask, positions)
        order = (mirrored + width * torch.arange(rows, device=mask.device)[:, None]).flatten()

        def mirror(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, order).unflatten(0, (rows, width))

        return torch.cat([self.forwards.read(inputs), mirror(self.backwards.read(mirror(inputs)))], dim=-1)


def final_states(states: Tensor, mask: Tensor) -> Tensor:
    """(batch, 2 × hidden): each direction's state after it has read the whole row."""
    lengths = mask.sum(dim=1, keepdim=True)
    return span_states(states, torch.zeros_like(lengths), lengths)[:, 0]


def span_states(states: Tensor, starts: Tensor, lengths: Tensor) -> Tensor:
    """(batch, spans, 2 × hidden): the same for spans of a row. `starts` and `lengths` are (batch, spans)."""
    pairs = zip(states.chunk(2, dim=-1), (starts + lengths - 1, starts), strict=True)
    return torch.cat([half.take_along_dim(places[..., None], dim=1) for half, places in pairs], dim=-1)
