"""Drawing the next token at random."""

import zlib
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from aspectsum.data.batches.batch import Encoded
from aspectsum.decoding.constraints import Constraint, Hypotheses
from aspectsum.decoding.settings import Decoding


class Sample(Constraint):
    """Leaves each hypothesis one token, drawn from those that the constraints before it allow.

    It takes the best token after adding Gumbel noise, which is a draw from the softmax. Unlike a draw by cumulative
    sums, that is not upset by the rounding errors that differ from batch to batch. The noise follows from the seed,
    the input and the place in the summary, so it is the same in any batch and on any device.
    """

    def __init__(self, settings: Decoding, rows: Sequence[Encoded], count: int) -> None:
        """Where the inputs are not given as `rows`, their places in a batch of `count` stand for them."""
        self.temperature, self.top_p = settings.temperature or 1.0, settings.top_p
        self.seed = int(torch.randint(2**62, ())) if settings.seed is None else settings.seed
        tokens = (np.concatenate([row.source, row.request]).astype("<i8") for row in rows)
        self.inputs = [zlib.crc32(each.tobytes()) for each in tokens] or list(range(count))

    def __call__(self, log_probs: Tensor, hypotheses: Hypotheses) -> None:
        _, samples, vocabulary = log_probs.shape
        places = zip(hypotheses.rows.tolist(), hypotheses.written[:, 0].clamp(min=0).tolist(), strict=True)
        # The vocabulary comes first, since a pointer-generator's grows with the other inputs of the batch.
        generators = (np.random.default_rng([self.inputs[row], written, self.seed]) for row, written in places)
        uniform = np.stack([generator.random((vocabulary, samples), dtype=np.float32) for generator in generators])
        noise = torch.from_numpy(uniform).to(log_probs.device).mT.clamp_(min=1e-10).log_().neg_().log_()
        logits = log_probs / self.temperature
        if self.top_p < 1:
            logits.masked_fill_(_outside_nucleus(logits.softmax(dim=-1), self.top_p), -torch.inf)
        drawn = logits.sub_(noise).argmax(dim=-1, keepdim=True)
        kept = log_probs.gather(-1, drawn)
        log_probs.fill_(-torch.inf).scatter_(-1, drawn, kept)


def _outside_nucleus(probabilities: Tensor, share: float) -> Tensor:
    """True for all but the fewest tokens that together have `share` of the probability (Holtzman and others, 2020)."""
    # On a CPU, NumPy sorts over ten times as fast as PyTorch.
    rising = torch.from_numpy(np.sort(probabilities.numpy())) if probabilities.is_cpu else probabilities.sort().values
    dropped = (rising[..., :-1].cumsum(dim=-1) <= 1 - share).sum(dim=-1, keepdim=True)
    return probabilities < rising.gather(-1, dropped)
