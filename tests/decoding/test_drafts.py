from types import SimpleNamespace

import numpy as np
import pytest
import torch

from aspectsum import Decoding
from aspectsum.decoding import beam_search
from aspectsum.decoding.step import ReadingStep


class Reciter(ReadingStep):
    """Writes `text` for as long as it has read nothing but that, and counts its passes."""

    start = end = 0

    def __init__(self, text):
        self.text, self.seen, self.passes = [0, *text, 0], [], 0

    def read(self, tokens, position):
        self.passes += 1
        self.seen[position:] = tokens[0].tolist()
        ends = range(position + 1, len(self.seen) + 1)
        return torch.tensor([[self.text[end] if self.seen[:end] == self.text[:end] else 99 for end in ends]])

    def log_probs(self, states):
        return (10.0 * torch.nn.functional.one_hot(states, 100)).log_softmax(dim=-1)

    def __call__(self, tokens, origins, position, horizon):
        return self.log_probs(self.read(tokens, int(position)))

    def keep(self, rows):
        pass


@pytest.mark.parametrize(
    ("text", "passes"),
    [([*range(1, 31)], 7), ([*range(1, 9), 77, *range(20, 26), 3], 9), ([*range(30, 0, -1)], 31)],
    ids=["copied", "partly copied", "not copied"],
)
def test_guesses_from_the_source_save_passes_and_change_no_token(text, passes):
    step, rows = Reciter(text), [SimpleNamespace(source=np.arange(1, 41))]
    [[best]] = beam_search(step, [len(text) + 1], Decoding(beams=1), torch.device("cpu"), rows)
    assert best.tokens == [*text, 0]
    assert step.passes == passes
    assert len(step.seen) <= len(text) + 1
