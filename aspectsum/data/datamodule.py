"""The DataModule of every model family."""

import itertools
import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

import torch
from pytorch_lightning import LightningDataModule, Trainer
from pytorch_lightning.callbacks import GradientAccumulationScheduler

from aspectsum.data.aspects import Aspects
from aspectsum.data.batches.batch import Batch
from aspectsum.data.batches.cache import StoredExamples, metadata, select, with_summaries
from aspectsum.data.batches.epoch import Epoch, StepDivision
from aspectsum.data.batches.targets import Encoder, Targets
from aspectsum.data.corpus import Corpus, Source, Table, as_storable, iter_source, read_source
from aspectsum.data.example import Example
from aspectsum.data.splitting import ExampleMetadata, hold_out, metadata_of, sample
from aspectsum.data.tables.files import STDIN, text_size
from aspectsum.errors import InputError, require_at_least
from aspectsum.progress import progress
from aspectsum.specs import Configurable, to_spec

log = logging.getLogger(__name__)

C = TypeVar("C")
Split = Literal["train", "val", "test", "predict"]

# Evaluation hands the model this many examples at a time, in input order. The model batches them by length.
_EVALUATION_CHUNK = 256
_STORED_SAMPLE = 5000
_USUAL_BATCH_SIZE = 8
_FEWEST_BATCHES = 16


class AspectDataModule(Configurable, LightningDataModule):
    """Reads, checks, splits and batches examples."""

    def __init__(
        self,
        train: Source | None = None,
        val: Source | None = None,
        test: Source | None = None,
        predict: Source | None = None,
        *,
        columns: dict[str, str | list[str]] | None = None,
        encoding: str = "utf-8",
        batch_size: int | None = None,
        max_tokens: int = 16384,
        val_share: float = 0.1,
        test_sample: int | None = None,
        split_seed: int = 0,
        in_memory_mb: float = 200,
    ) -> None:
        """Each split is a file, a table, a Corpus, an iterable of Examples, or a function that gives one.

        Args:
            train: The examples to train on. The aspect names come from them.
            val: The examples that choose the best checkpoint and the probe's thresholds.
            test: The examples to score.
            predict: The examples to summarize. They need no summary. By default, `test`.
            columns: A table's own names for `id`, `document`, `aspect` and `summary`.
            encoding: That of the text files.
            batch_size: The most examples in a training batch, on each device. By default 8, or fewer for a
                small training set, so that an epoch has at least 16 batches.
            max_tokens: A training batch's examples, times the source and target tokens of its longest.
            val_share: Without `val`, this share of `train` is held out.
            test_sample: Test on this many examples, drawn at random, instead of on all.
            split_seed: Seeds `val_share` and `test_sample`, apart from the seed of the run.
            in_memory_mb: A split whose files are larger is read through a memory-mapped cache on disk.
        """
        super().__init__()
        require_at_least(1, batch_size=batch_size, max_tokens=max_tokens, test_sample=test_sample)
        if not 0 <= val_share < 1:
            raise InputError(f"val_share must be at least 0 and below 1, not {val_share}.")
        given: dict[Split, Source | None] = {"train": train, "val": val, "test": test, "predict": predict}
        self.sources: dict[Split, Source] = {
            split: as_storable(source) for split, source in given.items() if source is not None
        }
        self._storable = {split: s for split, s in self.sources.items() if _can_be_stored(s)}
        if val is None and val_share and isinstance(train, Corpus):
            held = train.validation(val_share)
            self.sources |= {} if held is None else {"val": held}
        self.columns, self.encoding, self.in_memory_mb = columns, encoding, in_memory_mb
        self._given_batch_size, self._chosen_batch_size = batch_size, float(_USUAL_BATCH_SIZE)
        self.max_tokens = max_tokens
        # With a `val` that is not stored, a later `validate` must not fall back on what was trained on.
        self.val_share = val_share if val is None else 0.0
        self.test_sample = test_sample
        self.split_seed = split_seed
        self.seed = 0
        self.without_summary: dict[Split, int] = {}
        self._examples: dict[Split, Sequence[Example]] = {}
        self._metadata: dict[Split, Sequence[ExampleMetadata]] = {}
        self._encoded: dict[Split, tuple[str, Targets]] = {}
        self._fresh: tuple[int, Targets] | None = None
        self._position: tuple[int, Epoch] | None = None
        self._resumed: dict[str, Any] = {}
        self._substitutes: dict[Split, Sequence[Example]] = {}

    @property
    def batch_size(self) -> int:
        """As it was given or, once `fit` has started, as it was chosen."""
        return self._given_batch_size or math.ceil(self._chosen_batch_size)

    @batch_size.setter
    def batch_size(self, size: int | None) -> None:
        self._given_batch_size = size

    def examples(self, split: Split) -> Sequence[Example]:
        """The examples of a split, read once. Only `predict` keeps those that have no summary."""
        if split in self._substitutes:
            return self._substitutes[split]
        if split not in self._examples:
            if split in ("train", "val") and "val" not in self.sources:
                whole = self._read("train")
                outlined = metadata(whole)
                kept, held = hold_out(outlined, self.val_share, self.split_seed)
                self._metadata |= {"train": [outlined[n] for n in kept], "val": [outlined[n] for n in held]}
                self._examples |= {"train": select(whole, kept), "val": select(whole, held)}
            elif split == "test" and self.test_sample:
                self._examples[split] = self._draw(self._read(split), self.test_sample)
            else:
                self._examples[split] = self._read(split)
        return self._examples[split]

    def substitute(self, examples: dict[Split, Sequence[Example]]) -> None:
        """Until `fit` ends, these stand for the splits' own examples, one for one."""
        for split in (*self._substitutes, *examples):
            self._encoded.pop(split, None)
        self._substitutes = examples

    def teardown(self, stage: str) -> None:
        self.substitute({})

    def sample(self, split: Split) -> Sequence[Example]:
        """What to count words and labels in: the whole split, or a seeded part of one that is kept on disk."""
        examples = self.examples(split)
        return self._draw(examples, _STORED_SAMPLE) if isinstance(examples, StoredExamples) else examples

    def metadata(self, split: Split) -> Sequence[ExampleMetadata]:
        if split in self._substitutes:
            return metadata(self._substitutes[split])
        if split not in self._metadata:
            self._metadata[split] = metadata(self.examples(split))
        return self._metadata[split]

    def aspects(self) -> Aspects:
        """The names in the training data, its held-out share included."""
        splits: list[Split] = ["train"] if "val" in self.sources else ["train", "val"]
        return Aspects.commonest(name for s in splits for m in self.metadata(s) for name in m.plan + m.absent)

    def check(self, aspects: Aspects, splits: Iterable[Split] | None = None) -> None:
        """Read every split, so that a mistake in any of them shows before the work starts."""
        for split in splits or self.sources:
            first_with = {m.plan + m.request: index for index, m in reversed(list(enumerate(self.metadata(split))))}
            for index in sorted(first_with.values()):
                aspects.respell(self.examples(split)[index])

    def encoded(self, split: Split, encoder: Encoder) -> Targets:
        """A split as `encoder` encodes it, which is done once."""
        if split not in self._encoded or self._encoded[split][0] != encoder.fingerprint:
            self._encoded[split] = encoder.fingerprint, _encode(self.examples(split), encoder)
        return self._encoded[split][1]

    def chunks(self, split: Split) -> "Chunks":
        return Chunks(self.examples(split), _EVALUATION_CHUNK * (self.trainer.world_size if self.trainer else 1))

    def spec(self) -> dict[str, Any]:
        """The settings to store with a model. Examples that were given in memory are not among them."""
        names = "columns", "encoding", "max_tokens", "val_share", "test_sample", "split_seed", "in_memory_mb"
        settings = {name: getattr(self, name) for name in names} | {"batch_size": self._given_batch_size}
        return to_spec(self._storable | settings)

    def setup(self, stage: str) -> None:
        if (trainer := self.trainer) is None:
            return
        self.substitute({})  # a run that failed has had no teardown
        self.save_hyperparameters({"data": self.spec()})
        if stage != "fit":
            return
        # An epoch's batches are planned when its loader is made.
        trainer.reload_dataloaders_every_n_epochs = 1  # type: ignore[attr-defined]
        # The run's seed, not the generator's state: nothing else that draws numbers changes the order.
        self.seed = trainer.strategy.broadcast(torch.initial_seed())
        self._position, self._resumed, self._fresh = None, {}, None
        # Callbacks copy or freeze the network in their `setup`, which comes after this one and before the model's.
        cast(Any, trainer.lightning_module).before_fit(self)
        if self._has_network():
            # A small set's batches are divided among the devices, so that several train as one does.
            rows = len(self.encoded("train", self._encoder()).items)
            self._chosen_batch_size = min(_USUAL_BATCH_SIZE, max(1, rows // _FEWEST_BATCHES) / trainer.world_size)

    def state_dict(self) -> dict[str, Any]:
        """Where training stands, for a checkpoint."""
        if self._position is None:
            return {}
        epoch, batches = self._position
        return {"seed": str(self.seed), "epoch": epoch, "batches": batches.done, "batch_size": self._batch_share()}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if state_dict:
            self.seed, self._resumed = int(state_dict["seed"]), state_dict
            self._chosen_batch_size = state_dict.get("batch_size", _USUAL_BATCH_SIZE)  # formats 1 and 2 lack it

    def plan(self, epoch: int) -> Epoch:
        """The training batches of an epoch, on this process."""
        assert self.trainer is not None
        accumulation = self.accumulation(epoch)
        if self.trainer.overfit_batches:  # type: ignore[attr-defined]
            epoch = 0
        return self._epoch(self._training_targets(epoch), f"{self.seed} {epoch}", self._batch_share(), accumulation)

    def accumulation(self, epoch: int) -> int:
        """The batches of each optimizer step. Lightning's scheduler sets that only after the loader has been made."""
        assert self.trainer is not None
        for scheduler in callbacks_of(self.trainer, GradientAccumulationScheduler):
            return scheduler.get_accumulate_grad_batches(epoch)
        return self.trainer.accumulate_grad_batches

    def train_dataloader(self) -> Epoch:
        assert self.trainer is not None
        epoch = self.trainer.current_epoch
        batches = self.plan(epoch)
        if self._resumed.get("epoch") == epoch:
            batches.start = batches.done = self._resumed["batches"]
        self._position = epoch, batches
        return batches

    def val_dataloader(self) -> "Epoch | Chunks | list[Epoch]":
        if not self.examples("val"):
            return []
        if not self._has_network():
            return self.chunks("val")
        targets = self.encoded("val", self._encoder())
        return self._epoch(targets, str(self.split_seed), self._given_batch_size or _USUAL_BATCH_SIZE, accumulation=1)

    def test_dataloader(self) -> "Chunks":
        return self.chunks("test")

    def predict_dataloader(self) -> "Chunks":
        return self.chunks("predict")

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch.to(device) if isinstance(batch, Batch) else batch

    def _read(self, split: Split) -> Sequence[Example]:
        origin = "test" if split == "predict" and split not in self.sources else split
        if origin not in self.sources:
            raise InputError(f"There is no {split} data. Set data.{split}, as in --data.{split} FILE.")
        source = self.sources[origin]
        examples = self._open(source)
        name = source if isinstance(source, Path) else f"The {split} data"
        usable = examples if split == "predict" else with_summaries(examples)
        if not usable:
            raise InputError(f"{name}: no example has a 'summary'." if examples else f"{name} holds no examples.")
        if left := len(examples) - len(usable):
            self.without_summary[split] = left
            log.warning(f"{name}: {left} of {len(examples)} examples have no summary, and are left out.")
        return usable

    def _open(self, source: Source) -> Sequence[Example]:
        corpus = Table(source, columns=self.columns, encoding=self.encoding) if isinstance(source, Path) else source
        if isinstance(corpus, Corpus) and _can_be_stored(corpus):
            files = [file for file in corpus.source_files() if file.is_file()]
            if sum(map(text_size, files)) > self.in_memory_mb * 2**20:
                return StoredExamples.open(files, to_spec(corpus), iter_source(corpus))
        return read_source(source, columns=self.columns, encoding=self.encoding)

    def _has_network(self) -> bool:
        return self.trainer is not None and hasattr(self.trainer.lightning_module, "example_encoder")

    def _encoder(self) -> Encoder:
        assert self.trainer is not None
        return cast(Encoder, self.trainer.lightning_module.example_encoder)

    def _draw(self, examples: Sequence[Example], size: int) -> list[Example]:
        return [examples[index] for index in sample(len(examples), size, self.split_seed)]

    def _training_targets(self, epoch: int) -> Targets:
        source = self.sources.get("train")
        if self._substitutes or not isinstance(source, Corpus) or (fresh := source.for_epoch(epoch)) is source:
            return self.encoded("train", self._encoder())
        if self._fresh is None or self._fresh[0] != epoch:
            held = {example.documents for example in self.metadata("val")}
            examples = [e for e in read_source(fresh) if e.summary and metadata_of(e).documents not in held]
            self._fresh = epoch, _encode(examples, self._encoder())
        return self._fresh[1]

    def _batch_share(self) -> float:
        """One device's examples in a training batch. It is a fraction where several devices share a few."""
        return self._given_batch_size or self._chosen_batch_size

    def _epoch(self, targets: Targets, seed: str, batch_size: float, accumulation: int) -> Epoch:
        assert self.trainer is not None
        return Epoch(
            targets,
            seed,
            batch_size=batch_size,
            max_tokens=self.max_tokens,
            request_dropout=self._encoder().request_dropout,
            share=StepDivision(accumulation, self.trainer.global_rank, self.trainer.world_size),
        )


@dataclass
class Chunks:
    """Lists of examples in input order, the same on every process. The model shares them out and batches them."""

    examples: Sequence[Example]
    size: int

    def __len__(self) -> int:
        return math.ceil(len(self.examples) / self.size)

    def __iter__(self) -> Iterator[list[Example]]:
        examples = iter(self.examples)
        return (list(itertools.islice(examples, self.size)) for _ in range(len(self)))


def callbacks_of(trainer: Trainer, *kinds: type[C]) -> list[C]:
    return [callback for callback in cast(Any, trainer).callbacks if isinstance(callback, kinds)]


def _encode(examples: Sequence[Example], encoder: Encoder) -> Targets:
    if isinstance(examples, StoredExamples):
        return examples.encoded(encoder)
    return Targets.of([item for example in progress(examples, "Encoding") for item in encoder.items(example)])


def _can_be_stored(source: Source) -> bool:
    """A path or a name on the Hub can, and a corpus unless it was given its material in memory."""
    if isinstance(source, str):
        return source != STDIN
    if not isinstance(source, Path | Corpus):
        return False
    try:
        to_spec(source)
    except InputError:
        return False
    return True
