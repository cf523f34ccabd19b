"""Guessing that a summary goes on copying from its source (prompt lookup; Saxena, 2023).

On one row, a CPU spends a step waiting for the weights, so a pass over eight tokens costs less than two steps.
A guess only saves time: the search still chooses every token, from the probabilities that it would have had anyway.
"""

from collections import deque

import numpy as np
import torch
from torch import Tensor

from aspectsum.decoding.step import ReadingStep

# How many tokens to guess, after a copied run of 0, 1, 2 ... tokens. A long run is likely to go on.
_GUESSES = (0, 0, 3, 3, 7)


class Drafts:
    """Is called in place of a step that has one row and one beam.

    Args:
        steps: The most positions that may be read.
    """

    def __init__(self, step: ReadingStep, source: np.ndarray, steps: int) -> None:
        self.step, self.source, self.steps = step, source, steps
        self.runs = np.zeros(len(source) + 1, dtype=int)  # how many of the latest tokens stand before each place
        self.ahead: deque[tuple[int, Tensor]] = deque()  # each guess, and the log-probabilities after it

    def __call__(self, tokens: Tensor, origins: Tensor, position: Tensor, horizon: int) -> Tensor:
        token = int(tokens)
        self.runs[1:] = (self.runs[:-1] + 1) * (self.source == token)
        if not self.ahead or self.ahead[0][0] != token:
            place = int(self.runs.argmax())
            guesses = self.source[place : place + _GUESSES[min(self.runs[place], len(_GUESSES) - 1)]]
            draft = [token, *guesses.tolist()][: self.steps - int(position)]
            log_probs = self.step.log_probs(self.step.read(torch.tensor([draft]), int(position)))
            self.ahead = deque(zip(draft, log_probs.split(1, dim=1), strict=True))
        return self.ahead.popleft()[1]
