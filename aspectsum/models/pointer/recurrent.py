"""Recurrent layers that compute in their weights' precision, even under autocast.

Under any autocast cuDNN's LSTM computes in fp16, so bf16 training, which has no gradient scaler, would lose its small
gradients. oneDNN's has no half precision on a processor with AVX2 alone. Only the outputs take autocast's dtype.
"""

import torch
from torch import Tensor, nn

from aspectsum.devices import compute_dtype


class Lstm(nn.LSTM):
    """One layer in one direction, over a whole sequence or a step at a time."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__(input_size, hidden_size, batch_first=True)

    @property
    def dtype(self) -> torch.dtype:
        return next(self.parameters()).dtype

    def read(self, inputs: Tensor, *first: Tensor) -> Tensor:
        """(batch, length, hidden). `first` may be the hidden state and the cell to start from: (batch, 1, hidden)."""
        with torch.autocast(inputs.device.type, enabled=False):
            start = tuple(tensor.transpose(0, 1).to(self.dtype).contiguous() for tensor in first)
            states, _ = self(inputs.to(self.dtype), start or None)
        return states.to(compute_dtype(inputs))

    def step(self, inputs: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        """The next hidden state and cell, (batch, beams, hidden). The cell is a long sum, so it is not rounded."""
        with torch.autocast(inputs.device.type, enabled=False):
            flat, *before = (tensor.flatten(0, 1).to(self.dtype) for tensor in (inputs, hidden, cell))
            next_hidden, next_cell = torch.lstm_cell(flat, before, *self.parameters())
        return next_hidden.view_as(hidden).to(compute_dtype(inputs)), next_cell.view_as(cell)


class GruCell(nn.GRUCell):
    def step(self, inputs: Tensor, hidden: Tensor) -> Tensor:
        """The next hidden state. Both arguments and the result are (batch, beams, ·)."""
        with torch.autocast(inputs.device.type, enabled=False):
            after = self(*(tensor.flatten(0, 1).to(self.weight_hh.dtype) for tensor in (inputs, hidden)))
        return after.view_as(hidden).to(compute_dtype(inputs))
