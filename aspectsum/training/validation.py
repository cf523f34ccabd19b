"""What a validation collects: the losses, and the probe's logits that calibrate it."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import torch
from pytorch_lightning import Trainer
from torch import Tensor

from aspectsum.data.batches.batch import Batch
from aspectsum.data.example import Example
from aspectsum.networks.calibration import Calibration
from aspectsum.networks.example_encoder import ExampleEncoder, aspect_labels
from aspectsum.networks.lexicon import Lexicon
from aspectsum.training.processes import gather

_MOST_CALIBRATED = 2000


class Validation:
    """One pass over the validation data. Values stay on the device until the end, so that no batch waits for it."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self.batches_left = sum(trainer.num_sanity_val_batches if trainer.sanity_checking else trainer.num_val_batches)
        self._means: list[tuple[str, Tensor, int]] = []
        self._logits: dict[int, Tensor | None] = {}

    def add_mean(self, name: str, value: Tensor, count: int) -> None:
        self._means.append((name, value.detach(), count))

    def add_examples(self, batch: Batch, logits: Tensor | None) -> None:
        """`logits` are the encoder probe's, (batch, aspects), if it is trained."""
        self._logits |= {row.key: None if logits is None else logits[n] for n, row in enumerate(batch.rows)}

    def means(self) -> dict[str, float]:
        """They are exact, and the same on every process."""
        totals, counts = defaultdict[str, float](float), Counter[str]()
        for means in gather([(name, float(value), count) for name, value, count in self._means], self.trainer):
            for name, value, count in means:
                totals[name] += value * count
                counts[name] += count
        return {name: total / counts[name] for name, total in totals.items()}

    def logits(self) -> dict[int, list[float] | None]:
        """By the key of each example that any process has seen."""
        local = {key: None if logits is None else logits.tolist() for key, logits in self._logits.items()}
        return {key: logits for found in gather(local, self.trainer) for key, logits in found.items()}


def to_calibrate_on(held_out: Sequence[Example]) -> list[Example]:
    """The labelled validation examples, or an even share of very many."""
    return [example for example in held_out[:: 1 + len(held_out) // _MOST_CALIBRATED] if example.plan]


def calibrate(
    examples: Sequence[Example], logits: Tensor, encoder: ExampleEncoder, topics: Lexicon, prior: Tensor
) -> Calibration:
    """`logits` are the encoder probe's for `examples`, (examples, aspects)."""
    examples = list(map(encoder.aspects.respell, examples))
    lexical = torch.stack([topics.presence(example, encoder.aspects.names) for example in examples])
    present, known = aspect_labels(examples, encoder.aspects, encoder.omitted_aspects)
    return Calibration.fit(logits, lexical, present, known, prior)
