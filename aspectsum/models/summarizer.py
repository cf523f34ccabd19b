"""Training and validating a network under Lightning's Trainer."""

import dataclasses
import functools
import itertools
import logging
from collections.abc import Sequence
from typing import Any

import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.optim import Optimizer

from aspectsum.data.batches.batch import Batch, collate
from aspectsum.data.datamodule import AspectDataModule, Split
from aspectsum.data.example import Example
from aspectsum.data.limits import listing
from aspectsum.devices import keep_freed_memory, plain_precision, release_freed_memory, to_device
from aspectsum.errors import InputError, require_at_least
from aspectsum.helpers import helpers_of
from aspectsum.losses import ModelOutput
from aspectsum.metrics.summaries import references_of
from aspectsum.models.checking import (
    describe_thresholds,
    replacement_thresholds,
)
from aspectsum.models.final_trial import LENGTH_LIMITS, try_out
from aspectsum.models.neural_system import NeuralSystem
from aspectsum.models.new_aspects import (
    check_names,
    rehearsed,
    report_rehearsal,
    unlabelled_aspects,
)
from aspectsum.networks.calibration import Calibration
from aspectsum.networks.example_encoder import key_of
from aspectsum.networks.statistics import TrainingStatistics
from aspectsum.pipeline.scorers.detector import probe_logits
from aspectsum.pipeline.writers.network import NetworkWriter
from aspectsum.specs import defaults_of
from aspectsum.storage.saved import SavedModel
from aspectsum.storage.weights import plain_state_dict
from aspectsum.training.compatibility import averages_weights, has_finder
from aspectsum.training.memory import Heap, PartMeans, loss_in_parts, split_batch
from aspectsum.training.optimization import Optimization, OptimizerName, Schedule, planned_steps, replan
from aspectsum.training.processes import is_sharded, require_whole_weights, share_out, suit_strategy
from aspectsum.training.resuming import complete_checkpoint, fitting_state, freeze_as_before
from aspectsum.training.samples import log_samples
from aspectsum.training.steps import require_finite, seeded
from aspectsum.training.validation import Validation, calibrate, to_calibrate_on

log = logging.getLogger(__name__)

# Looking at the loss waits for the device, so it is done only once in this many batches.
_FINITE_CHECK_INTERVAL = 50
# Under squared error, an output beyond this has all but stopped learning.
_SATURATED_LOGIT = 5.0
_FITTED_SPLITS: tuple[Split, ...] = ("train", "val")


class Summarizer(NeuralSystem):
    """The base of the model families. It takes the settings of `NeuralSystem` and `System` too."""

    def __init__(
        self,
        *,
        learning_rate: float,
        optimizer: OptimizerName = "adamw",
        probe_learning_rate: float = 1e-3,
        decoder_learning_rate: float = 5e-4,
        weight_decay: float = 0.01,
        warmup_steps: int | None = None,
        linear_decay: bool = True,
        max_grad_norm: float | None = 1.0,
        activation_gb: float | None = None,
        decode_validation: bool = False,
        validation_samples: int = 3,
        **settings: Any,
    ) -> None:
        """
        Args:
            learning_rate: The network's peak learning rate.
            optimizer: AdamW, or Adagrad as the pointer-generator paper uses it.
            probe_learning_rate: The peak learning rate of the probes and of the losses' own parameters.
            decoder_learning_rate: That of a fresh decoder on a pretrained encoder.
            weight_decay: Applied to the network's matrices.
            warmup_steps: By default 6% of the run, and at most 200.
            linear_decay: Lower the learning rate to 0 over the run, if its length is known.
            max_grad_norm: Clip gradients to this norm, unless the Trainer has a `gradient_clip_val`.
            activation_gb: A training batch whose activations would take more is computed in parts, which changes
                no optimizer step. By default 1 on a CPU, and no limit on a GPU or with a loss of your own.
            decode_validation: Also write and score summaries at each validation during `fit`.
            validation_samples: How many summaries each validation during `fit` writes to the log.
        """
        super().__init__(**settings)
        self.optimization = Optimization(
            optimizer,
            learning_rate,
            probe_learning_rate,
            decoder_learning_rate,
            weight_decay,
            warmup_steps,
            linear_decay,
            max_grad_norm,
        )
        require_at_least(0, validation_samples=validation_samples, activation_gb=activation_gb)
        self.decode_validation, self.validation_samples = decode_validation, validation_samples
        self.activation_gb = activation_gb
        self._part_means: PartMeans | None = None
        self._heap = Heap()
        self._step_is_whole = False

    def stored_settings(self) -> dict[str, Any]:
        return defaults_of(Summarizer) | super().stored_settings()

    @property
    def learning_rate(self) -> float:
        """The network's peak rate. Lightning's learning rate finder sets it, also as a run starts."""
        return self.optimization.learning_rate

    @learning_rate.setter
    def learning_rate(self, rate: float) -> None:
        self.optimization = dataclasses.replace(self.optimization, learning_rate=rate)
        if "learning_rate" in self.init_args:
            self.init_args["learning_rate"] = rate
        self._record_hparams({"learning_rate": rate})
        for optimizer in self._trainer.optimizers if self._trainer else ():
            for group in optimizer.param_groups[:2]:  # the network's matrices and vectors
                group["initial_lr"] = rate

    def before_fit(self, data: AspectDataModule) -> None:
        if self.decode_validation:
            require_whole_weights(self.trainer, "decode_validation")
        if self.is_prepared and self.statistics.added_aspects:
            self._rehearse(data)
        super().before_fit(data)
        self._rehearsed = ()

    def _rehearse(self, data: AspectDataModule) -> None:
        """Complete examples that label only some of the aspects, so that the others are not learned as absent."""
        aspects, added = self.example_encoder.aspects, self.statistics.added_aspects
        check_names(data, aspects)
        trained = self.aspects[: len(self.aspects) - len(self._untrained_aspects())]
        given = {split: self._sample(data, split) for split in _FITTED_SPLITS}
        if given["val"] and {*added}.isdisjoint(aspect for example in given["val"] for aspect in example.plan):
            log.warning(f"No validation example has {listing(added)}, so the best checkpoint is chosen without it.")
        self._rehearsed = unlabelled_aspects(given["train"], trained, added)
        if not self._rehearsed:
            return
        if not is_sharded(self.trainer):
            self.to(self.trainer.strategy.root_device)
        complete = functools.partial(rehearsed, aspects=self._rehearsed, pipeline=self.default_pipeline())
        examples = {split: list(map(aspects.respell, data.examples(split))) for split in _FITTED_SPLITS}
        data.substitute({split: share_out(complete, each, self.trainer) for split, each in examples.items()})
        report_rehearsal(data.examples("train"), self._rehearsed)

    def after_fit(self, data: AspectDataModule) -> None:
        """Choose how long to write, and tell whether the summaries beat those that read nothing."""
        if not (data.examples("val") and isinstance(self.pipeline().writer, NetworkWriter)):
            return
        training, codec = self._sample(data, "train"), self.example_encoder.codec
        self.statistics.count_lengths(training, codec.count)  # a run that was resumed has the checkpoint's counts
        limits = LENGTH_LIMITS[: 2 if codec.markers else 1] if not self.decoding.sets_length else ()
        try:
            found = try_out(self.pipeline, data.examples("val"), training, limits, references_of(self.metrics))
        except InputError as error:  # the training is done, and these settings can still be changed
            log.warning(f"The model cannot summarize the validation data as it is set up: {error}")
        else:
            self.statistics.min_relative_length, self.statistics.max_relative_length = found

    def setup(self, stage: str) -> None:
        super().setup(stage)
        suit_strategy(self)
        self._has_finder, self._validated_step = has_finder(self.trainer), self.global_step
        if stage == "fit":
            data = self._data()
            log.info(f"{'Steps:':14}{len(data.plan(0).steps):,} in an epoch, with data.batch_size {data.batch_size}")
            log.info(f"{'Losses:':14}{self.losses}")

    def forward(self, batch: Batch) -> ModelOutput:
        with self.network.kernels(self.device):
            memory, decoded = self.network.encode_and_decode(batch)
        return ModelOutput(
            encoder_states=memory,
            encoder_mask=batch.source_mask,
            decoder_states=decoded.states,
            decoder_mask=batch.target_mask,
            target_log_probs=decoded.target_log_probs,
            log_probs=decoded.log_probs,
            summary_logits=self.probes.summary(decoded.states),
            consistency_logits=self.probes.consistency(decoded.states),
            attention_heads=decoded.attention_heads,
            score=lambda summaries: self.network.score(batch, memory, summaries),
            probe_documents=lambda: self._document_logits(batch, memory),
        )

    def _document_logits(self, batch: Batch, memory: Tensor) -> Tensor:
        """A request names the very aspects that φ is to find, so rows whose states have one are read again without."""
        logits = self.probes.read_documents(memory, batch.source_mask)
        requested = [index for index, row in enumerate(batch.rows) if len(row.request)]
        if self._trainer and is_sharded(self.trainer):  # every process must run the same layers
            requested = list(range(len(batch)))
        if not (self.network.reads_request and requested):
            return logits
        plain = collate([batch.rows[index].without_request() for index in requested]).to(self.device)
        with self.network.kernels(self.device):
            again = self.probes.read_documents(self.network.encode(plain), plain.source_mask)
        return logits.index_copy(0, to_device(torch.tensor(requested), self.device), again)

    def compute_loss(self, output: ModelOutput, batch: Batch) -> Tensor:
        """This batch's part of the loss of its optimizer step. Override it to change what is trained."""
        values = self.losses(output, batch)
        for name, value in values.items():
            self._log(name, value, batch.counts[self.losses.active[name].mean_over] * (not batch.filler))
        return self.losses.share_of_step(values, batch)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        optimizer = self.optimization.make_optimizer(self.trainer, self.roles)
        schedule = Schedule(optimizer, self.optimization, planned_steps(self.trainer, self._data()))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def configure_gradient_clipping(
        self, optimizer: Optimizer, gradient_clip_val: float | None = None, gradient_clip_algorithm: str | None = None
    ) -> None:
        self.optimization.clip(self.trainer, gradient_clip_val, gradient_clip_algorithm)

    def on_train_start(self) -> None:
        replan(self.trainer, self._data())
        if not (self._is_trial() or self.trainer.fast_dev_run):  # type: ignore[attr-defined]
            self.calibrate_replacement(self._data())
        self._close_helpers()
        release_freed_memory()
        if self.device.type == "cpu":
            keep_freed_memory()

    def _close_helpers(self) -> None:
        """Training needs their memory, and does not need them."""
        for helper in helpers_of(self):
            helper.close()

    def calibrate_replacement(self, data: AspectDataModule) -> None:
        """Check the references as the model's summaries will be checked. It needs no weights, so it comes first."""
        if self.checker is None or self.replace_below is not None or self.writer or self.extraction:
            return
        pipeline = self.pipeline()  # it moves the checker to the model's device
        examples = map(pipeline.aspects.respell, itertools.chain(data.sample("val"), data.sample("train")))
        with plain_precision(self.device):
            self.statistics.replace_below = replacement_thresholds(self.checker, examples)
        log.info(f"{'Checking:':14}{describe_thresholds(self.statistics.replace_below, self.aspects)}")

    def training_step(self, batch: Batch, index: int) -> Tensor:
        self.inference_copy.clear()
        self._step_is_whole = (index + 1) % self.trainer.accumulate_grad_batches == 0 or self.trainer.is_last_batch
        # Lightning divides by the first, and DDP by the second.
        scale = 0 if batch.filler else self.trainer.accumulate_grad_batches * self.trainer.world_size
        may_split = self.activation_gb is not None or self._has_no_users_objective()
        parts = split_batch(batch, self.network, self.activation_gb, self.trainer) if may_split else [batch]
        self._part_means = PartMeans()

        def loss_of(part: Batch) -> Tensor:
            self._heap.make_room(part, self.network)
            return scale * self.compute_loss(self(part), part)

        with seeded(self.trainer, self._data().seed, index):
            loss = loss_in_parts(parts, loss_of, self.trainer, index)
        if index % _FINITE_CHECK_INTERVAL == 0 and not self._is_trial():
            require_finite(loss, "The loss", self.trainer)
        self._log("loss", loss, len(batch) * (not batch.filler))
        if loss.is_cpu or index % _FINITE_CHECK_INTERVAL == 0:  # `prog_bar` would look at it after every batch
            self.trainer.progress_bar_metrics["train/loss"] = loss.item()
        return loss

    def _has_no_users_objective(self) -> bool:
        """A user's code may compare the rows of a batch, or count on being called once for it."""
        parts = self.training_step, self.compute_loss, *map(type, self.losses.active.values())
        return all(part.__module__.startswith("aspectsum.") for part in parts)

    def on_train_end(self) -> None:
        """Calibrate the final weights, unless they are those that the last validation saw."""
        if self.device.type == "cpu":
            keep_freed_memory(False)
        release_freed_memory()
        trainer, data = self.trainer, self._data()
        if not trainer.enable_validation or is_sharded(trainer) or self._is_trial():
            return
        changed = averages_weights(trainer) or self._validated_step != self.global_step
        if changed and self._has_probe and (examples := to_calibrate_on(data.examples("val"))):
            self._calibrate(examples)
        if self.keeps_last_weights and not trainer.fast_dev_run:  # type: ignore[attr-defined]
            self.after_fit(data)

    def on_validation_start(self) -> None:
        self._require_prepared()
        if self._step_is_whole:  # its gradients would only wait to be cleared
            self.zero_grad()
        release_freed_memory()
        self._validation = Validation(self.trainer)

    def validation_step(self, batch: Batch) -> None:
        output = self(batch)
        self.compute_loss(output, batch)
        if not batch.filler:
            tokens = batch.counts["tokens"]
            # Apart from the losses, so that no change to them changes which checkpoint is the best.
            self._log("nll", -output.target_log_probs.float().sum() / tokens, tokens)
            self._validation.add_examples(batch, output.document_logits if self._has_probe else None)
        self._validation.batches_left -= 1
        if not self._validation.batches_left:  # by `on_validation_epoch_end`, averaged weights are swapped out again
            self._finish_validation()

    def on_validation_epoch_end(self) -> None:
        if self._validation.batches_left:  # it was cut short
            self._finish_validation()

    def _finish_validation(self) -> None:
        trainer, held_out = self.trainer, self._data().examples("val")
        if trainer.sanity_checking:
            return
        fitting = trainer.state.fn == "fit"
        with plain_precision(self.device):
            for name, mean in self._validation.means().items():
                self.log(f"val/{name}", mean, prog_bar=name == "nll", batch_size=1)
            seen = self._validation.logits()
            if fitting and self._has_probe and (chosen := [e for e in to_calibrate_on(held_out) if key_of(e) in seen]):
                logits = torch.tensor([seen[key_of(example)] for example in chosen])
                if not self.example_encoder.evidence:
                    self._calibrate(chosen, logits)
                elif not is_sharded(trainer):  # the rows had evidence only for the aspects that are present
                    self._calibrate(chosen)
                self.log("val/probe_saturation", float((logits.abs() > _SATURATED_LOGIT).float().mean()), batch_size=1)
            if self.decode_validation or not fitting:
                self.evaluation = self._new_evaluation()
                for chunk in self._data().chunks("val"):
                    self.evaluation.update(self.pipeline(), [example for example in chunk if key_of(example) in seen])
                self._log_scores("val")
            if fitting and not self._is_trial():
                log_samples(trainer, held_out[: self.validation_samples], self.pipeline(precision="auto").summarize)
                self._close_helpers()
        self._validated_step = self.global_step

    def _calibrate(self, examples: Sequence[Example], logits: Tensor | None = None) -> None:
        if logits is None:
            logits = probe_logits(self._runner(precision="auto"), [example.documents for example in examples])
        self.calibration = calibrate(examples, logits, self.example_encoder, self.topics, self.probes.prior)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        complete_checkpoint(self, checkpoint, plain_state_dict)
        super().on_save_checkpoint(checkpoint)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self._trainer and is_sharded(self.trainer):  # FSDP has loaded its shards, and taken them out of `checkpoint`
            saved = SavedModel.read(str(self.trainer.ckpt_path))
            self._require_same_losses(saved, self.losses.state_dict(prefix="losses."))
            self.calibration = Calibration(**saved.calibration)
            return
        saved = SavedModel.from_checkpoint(checkpoint)
        resuming = self._trainer is not None and self.trainer.state.fn == "fit"
        state = fitting_state(self, checkpoint, saved.weights, resuming)
        if state and (self.assets, self.aspects) == (saved.assets, saved.statistics["aspects"]):
            # The modules stay, since an optimizer or a callback may hold them.
            # Checkpoints are written before the length is chosen, and `test(ckpt_path="best")` must not undo that.
            lengths = {name: saved.statistics.get(name) or getattr(self.statistics, name) for name in LENGTH_LIMITS}
            self.statistics = TrainingStatistics(**saved.statistics | lengths)
            self.calibration = Calibration(**saved.calibration)
            self._make_encoder(self.example_encoder.codec)
            checkpoint["state_dict"] = state
        else:
            super().on_load_checkpoint(checkpoint)
        if resuming:
            freeze_as_before(self, checkpoint)

    def _is_trial(self) -> bool:
        """Whether a tuner is trying a setting out."""
        return self._has_finder and not has_finder(self.trainer)

    def _log(self, name: str, value: Tensor, count: int) -> None:
        if self._trainer is None or not count:
            return
        if self.trainer.training:
            means = PartMeans() if self._part_means is None else self._part_means
            self.log(f"train/{name}", means.add(name, value, count), batch_size=count)
        elif self.trainer.validating:
            self._validation.add_mean(name, value, count)
