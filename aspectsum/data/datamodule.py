"""The DataModule of every model family."""

import logging
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Protocol, cast

import torch
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader

from aspectsum.data.aspects import Aspects, names_in
from aspectsum.data.batch import Batch, Encoded
from aspectsum.data.batching import Epoch
from aspectsum.data.corpus import Corpus, Source, read_source
from aspectsum.data.example import Example
from aspectsum.data.splitting import hold_out, identity, sample
from aspectsum.errors import InputError, require_at_least
from aspectsum.specs import Configurable, to_spec

log = logging.getLogger(__name__)

Split = Literal["train", "val", "test", "predict"]

# Evaluation hands the model this many examples at a time, in input order. The model batches them by length.
_EVALUATION_CHUNK = 256


class Encoder(Protocol):
    """What a model gives the DataModule, which knows no tokenizer."""

    aspects: Aspects
    request_dropout: float

    def __call__(self, examples: Sequence[Example]) -> list[list[Encoded]]:
        """For each target of the examples, one encoding for each of its references."""


class AspectDataModule(Configurable, LightningDataModule):
    """Reads, checks, splits and batches examples."""

    def __init__(
        self,
        train: Source | None = None,
        val: Source | None = None,
        test: Source | None = None,
        predict: Source | None = None,
        *,
        batch_size: int = 8,
        max_tokens: int = 16384,
        val_share: float = 0.1,
        test_sample: int | None = None,
        split_seed: int = 0,
    ) -> None:
        """Each split is a JSON Lines file, a Corpus, an iterable of Examples, or a function that gives one.

        Args:
            train: The examples to train on. The aspect names come from them.
            val: The examples that choose the best checkpoint and the probe's thresholds.
            test: The examples to score.
            predict: The examples to summarize. They need no summary. By default, `test`.
            batch_size: The most examples in a training batch.
            max_tokens: A training batch's examples, times the source and target tokens of its longest.
            val_share: Without `val`, this share of `train` is held out.
            test_sample: Test on this many examples, drawn at random, instead of on all.
            split_seed: Seeds `val_share` and `test_sample`, apart from the seed of the run.
        """
        super().__init__()
        require_at_least(1, batch_size=batch_size, max_tokens=max_tokens, test_sample=test_sample)
        if not 0 <= val_share < 1:
            raise InputError(f"val_share must be at least 0 and below 1, not {val_share}.")
        given: dict[Split, Source | None] = {"train": train, "val": val, "test": test, "predict": predict}
        self.sources: dict[Split, Source] = {
            split: Path(source) if isinstance(source, str) else source
            for split, source in given.items()
            if source is not None
        }
        self._storable = {split: s for split, s in self.sources.items() if _can_be_stored(s)}
        if val is None and val_share and isinstance(train, Corpus) and (own := train.validation(val_share)) is not None:
            self.sources["val"] = own
        self.batch_size = batch_size
        self.max_tokens = max_tokens
        # With a `val` that is not stored, a later `validate` must not fall back on what was trained on.
        self.val_share = val_share if val is None else 0.0
        self.test_sample = test_sample
        self.split_seed = split_seed
        self._examples: dict[Split, list[Example]] = {}
        self._encoded: dict[Split, tuple[Encoder, list[list[Encoded]]]] = {}

    def examples(self, split: Split) -> list[Example]:
        """The examples of a split, read once. Only `predict` keeps those that have no summary."""
        if split not in self._examples:
            if split in ("train", "val") and "val" not in self.sources:
                kept, held = hold_out(self._read("train"), self.val_share, self.split_seed)
                self._examples |= {"train": kept, "val": held}
            elif split == "test" and self.test_sample:
                self._examples[split] = sample(self._read(split), self.test_sample, self.split_seed)
            else:
                self._examples[split] = self._read(split)
        return self._examples[split]

    def aspects(self) -> Aspects:
        """The names in the training data, its held-out share included."""
        examples = self.examples("train") + ([] if "val" in self.sources else self.examples("val"))
        return Aspects.commonest(names_in(example.replace(aspects=None, segments=()) for example in examples))

    def check(self, aspects: Aspects) -> None:
        """Read every split, so that a mistake in any of them shows before training does."""
        for split in self.sources:
            for example in self.examples(split):
                aspects.respell(example)

    def encoded(self, split: Split, encoder: Encoder) -> list[list[Encoded]]:
        """A split as `encoder` encodes it, which is done once."""
        if split not in self._encoded or self._encoded[split][0] is not encoder:
            self._encoded[split] = encoder, encoder(self.examples(split))
        return self._encoded[split][1]

    def spec(self) -> dict[str, Any]:
        """The settings to store with a model. Examples that were given in memory are not among them."""
        settings = ("batch_size", "max_tokens", "val_share", "test_sample", "split_seed")
        return to_spec(self._storable | {name: getattr(self, name) for name in settings})

    def setup(self, stage: str) -> None:
        if self.trainer is not None and stage == "fit":
            # An epoch's batches are planned when its loader is made.
            self.trainer.reload_dataloaders_every_n_epochs = 1  # type: ignore[attr-defined]

    def train_dataloader(self) -> DataLoader[Batch]:
        assert self.trainer is not None
        # The run's seed, not the generator's state: nothing else that draws numbers changes the order.
        generator = random.Random(f"{torch.initial_seed()} {self.trainer.current_epoch}")
        items = self._training_items(self.trainer.current_epoch)
        return self._batches(items, generator, self.trainer.accumulate_grad_batches)

    def val_dataloader(self) -> DataLoader[Batch] | list[DataLoader[Batch]]:
        if not self.examples("val"):
            return []
        return self._batches(self.encoded("val", self._encoder()), random.Random(self.split_seed), accumulation=1)

    def test_dataloader(self) -> DataLoader[list[Example]]:
        return self._chunks("test")

    def predict_dataloader(self) -> DataLoader[list[Example]]:
        return self._chunks("predict")

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch.to(device, non_blocking=device.type == "cuda") if isinstance(batch, Batch) else batch

    def _read(self, split: Split) -> list[Example]:
        origin = "test" if split == "predict" and split not in self.sources else split
        if origin not in self.sources:
            raise InputError(f"There is no {split} data. Set data.{split}, as in --data.{split} FILE.")
        source = self.sources[origin]
        examples = read_source(source)
        name = source if isinstance(source, Path) else f"The {split} data"
        usable = examples if split == "predict" else [example for example in examples if example.summary]
        if not usable:
            raise InputError(f"{name}: no example has a 'summary'." if examples else f"{name} holds no examples.")
        if left := len(examples) - len(usable):
            log.warning(f"{name}: {left} of {len(examples)} examples have no summary, and are left out.")
        return usable

    def _encoder(self) -> Encoder:
        assert self.trainer is not None
        return cast(Encoder, self.trainer.lightning_module.encoder)

    def _training_items(self, epoch: int) -> list[list[Encoded]]:
        source = self.sources.get("train")
        if isinstance(source, Corpus) and (fresh := source.for_epoch(epoch)) is not source:
            held = {identity(example) for example in self.examples("val")}
            return self._encoder()([e for e in read_source(fresh) if e.summary and identity(e) not in held])
        return self.encoded("train", self._encoder())

    def _batches(self, items: list[list[Encoded]], generator: random.Random, accumulation: int) -> DataLoader[Batch]:
        batches = Epoch(
            items,
            generator,
            batch_size=self.batch_size,
            max_tokens=self.max_tokens,
            request_dropout=self._encoder().request_dropout,
            accumulation=accumulation,
        )
        return DataLoader(batches, batch_size=None)

    def _chunks(self, split: Split) -> DataLoader[list[Example]]:
        return DataLoader(cast(Any, self.examples(split)), batch_size=_EVALUATION_CHUNK, collate_fn=list)


def _can_be_stored(source: Source) -> bool:
    """A path can, and a corpus unless it was given its material in memory."""
    if not isinstance(source, Path | Corpus):
        return False
    try:
        to_spec(source)
    except InputError:
        return False
    return True
