"""The forward pass, the losses and the optimizer: the part of the base model that learns."""

import contextlib
import random
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from pytorch_lightning.strategies import DDPStrategy
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.optim import Optimizer

from aspectsum.data.aspects import Aspects
from aspectsum.data.batches.batch import Batch, collate
from aspectsum.errors import InputError
from aspectsum.losses import ModelOutput
from aspectsum.losses.objective import Objective
from aspectsum.models.system import System
from aspectsum.networks.calibration import best_threshold, blend, fit_blend, floors
from aspectsum.networks.example_encoder import aspect_labels, key_of
from aspectsum.networks.inference_copy import InferenceCopy
from aspectsum.networks.interface import Network
from aspectsum.networks.lexicon import Lexicon
from aspectsum.networks.probes import Probes
from aspectsum.training.optimization import Optimization, ParameterRoles
from aspectsum.training.processes import gather, is_sharded, named_parameters

# Looking at the loss waits for the device, so it is done only once in this many batches.
_FINITE_CHECK_INTERVAL = 50
_MOST_CALIBRATED = 2000
# Under squared error, an output beyond this has all but stopped learning.
_SATURATED_LOGIT = 5.0


class Training(System):
    """`Summarizer` makes these attributes."""

    network: Network
    probes: Probes
    losses: Objective
    optimization: Optimization
    roles: ParameterRoles
    topics: Lexicon
    inference_copy: InferenceCopy

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if isinstance(strategy := self.trainer.strategy, DDPStrategy):
            # A probe with no loss, or an aspect's own weights, may get no gradient.
            strategy._ddp_kwargs.setdefault("find_unused_parameters", True)

    def forward(self, batch: Batch) -> ModelOutput:
        with self.network.kernels(self.device):
            memory = self.network.encode(batch)
            decoded = self.network.decode(batch, memory)
        return ModelOutput(
            encoder_states=memory,
            encoder_mask=batch.source_mask,
            decoder_states=decoded.states,
            decoder_mask=batch.target_mask,
            target_log_probs=decoded.target_log_probs,
            log_probs=decoded.log_probs,
            summary_logits=self.probes.summary(decoded.states),
            consistency_logits=self.probes.consistency(decoded.states),
            attention=decoded.attention,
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
        plain = collate([batch.rows[index].without_request() for index in requested]).to(self.device, non_blocking=True)
        with self.network.kernels(self.device):
            again = self.probes.read_documents(self.network.encode(plain), plain.source_mask)
        return logits.index_copy(0, torch.tensor(requested).to(self.device, non_blocking=True), again)

    def compute_loss(self, output: ModelOutput, batch: Batch) -> Tensor:
        """This batch's part of the loss of its optimizer step. Override it to change what is trained."""
        values = self.losses(output, batch)
        for name, value in values.items():
            self._log(name, value, batch.counts[self.losses.active[name].mean_over] * (not batch.filler))
        return self.losses.share_of_step(values, batch)

    def training_step(self, batch: Batch, index: int) -> Tensor:
        self.inference_copy.clear()
        with self._seeded(index):
            loss = self.compute_loss(self(batch), batch)
        if index % _FINITE_CHECK_INTERVAL == 0:
            self._require_finite(loss, "The loss")
        # Lightning divides by the first, and DDP by the second.
        loss = loss * (0 if batch.filler else self.trainer.accumulate_grad_batches * self.trainer.world_size)
        self._log("loss", loss, len(batch) * (not batch.filler))
        if loss.is_cpu or index % _FINITE_CHECK_INTERVAL == 0:  # `prog_bar` would look at it after every batch
            self.trainer.progress_bar_metrics["train/loss"] = loss.item()
        return loss

    @contextlib.contextmanager
    def _seeded(self, index: int) -> Iterator[None]:
        """Dropout follows from the seed, the batch and the rank alone, so a resumed run draws what it would have."""
        seed = random.Random(f"{self._data().seed} {self.current_epoch} {index} {self.global_rank}").getrandbits(63)
        gpus = [self.device] if self.device.type == "cuda" else []
        with torch.random.fork_rng(gpus):
            torch.default_generator.manual_seed(seed)
            if gpus:
                torch.cuda.manual_seed(seed)
            yield

    def on_validation_start(self) -> None:
        self._require_prepared()
        self._sums: dict[str, list[tuple[Tensor, int]]] = {}
        self._probed: dict[int, Tensor] = {}

    def validation_step(self, batch: Batch) -> None:
        output = self(batch)
        self.compute_loss(output, batch)
        if batch.filler:
            return
        tokens = batch.counts["tokens"]
        # Apart from the losses, so that no change to them changes which checkpoint is the best.
        self._log("nll", -output.target_log_probs.sum() / tokens, tokens)
        if "document" in self.facts.trained_probes:
            self._probed |= zip((row.key for row in batch.rows), output.document_logits, strict=True)

    def on_validation_epoch_end(self) -> None:
        """The means are exact, and the same on every process."""
        sums = {name: (float(sum(v * n for v, n in own)), sum(n for _, n in own)) for name, own in self._sums.items()}
        gathered = gather((sums, {key: logits.tolist() for key, logits in self._probed.items()}), self.trainer)
        for name in dict.fromkeys(name for own, _ in gathered for name in own):
            total, count = map(sum, zip(*(own[name] for own, _ in gathered if name in own), strict=True))
            self.log(f"val/{name}", total / count, prog_bar=name == "nll")
        probed = {key: logits for _, own in gathered for key, logits in own.items()}
        if probed and self.trainer.state.fn == "fit" and not self.trainer.sanity_checking:
            self._calibrate(probed)

    def _calibrate(self, probed: Mapping[int, list[float]]) -> None:
        """Choose the blend, the thresholds and the floors, from the probe's logits for the validation examples.

        The aspects share the threshold that gives the best micro-F1, since a validation split seldom has enough
        examples of each to choose one apiece.
        """
        held_out = self._data().examples("val")
        aspects, chosen = Aspects(self.aspects), held_out[:: 1 + len(held_out) // _MOST_CALIBRATED]
        examples = [aspects.respell(example) for example in chosen if example.plan and key_of(example) in probed]
        if not examples:
            return
        logits = torch.tensor([probed[key_of(example)] for example in examples])
        lexical = torch.stack([self.topics.presence(example, aspects.names) for example in examples])
        present, known = aspect_labels(examples, aspects, self.omitted_aspects)
        self.facts.probe_threshold = best_threshold(logits.sigmoid()[known], present[known])
        self.facts.blend = fit_blend(logits[known], lexical[known], present[known])
        scores = blend(self.facts.blend, logits, lexical)
        threshold = best_threshold(scores[known], present[known])
        self.probes.thresholds.fill_(threshold)
        self.probes.floors.copy_(floors(scores, present, known, self.probes.prior.cpu() / 2).clamp(max=threshold))
        self.log("val/probe_saturation", float((logits.abs() > _SATURATED_LOGIT).float().mean()))

    def configure_optimizers(self) -> OptimizerLRScheduler:
        # Under a gradient scaler, a fused optimizer unscales for itself, which is too late for clipping.
        fused = getattr(self.trainer.precision_plugin, "scaler", None) is None
        optimizer = self.optimization.make_optimizer(self.roles.of(self), fused)
        steps = self.trainer.estimated_stepping_batches
        schedule = self.optimization.make_schedule(optimizer, steps if steps > 0 else float("inf"))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def configure_gradient_clipping(
        self,
        optimizer: Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        """Lightning's own clipping refuses a fused optimizer under mixed precision, and a norm under FSDP."""
        limit = self.optimization.max_grad_norm if gradient_clip_val is None else gradient_clip_val
        if limit and gradient_clip_algorithm == "value":
            torch.nn.utils.clip_grad_value_(self.parameters(), limit)
        elif limit and is_sharded(self.trainer):
            sharded: Any = self.trainer.model
            sharded.clip_grad_norm_(limit)
        elif limit:
            torch.nn.utils.clip_grad_norm_(self.parameters(), limit)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._require_finite(torch.stack([weight.detach().float().sum() for weight in self.parameters()]), "A weight")
        super().on_save_checkpoint(checkpoint)
        if is_sharded(self.trainer) and (state := checkpoint["state_dict"]):  # FSDP gives tied weights a copy each
            first: dict[Tensor, str] = {}
            state.update({name: state[first.setdefault(weight, name)] for name, weight in named_parameters(self)})

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if not (self._trainer and is_sharded(self.trainer)):  # FSDP has loaded its shards by now
            super().on_load_checkpoint(checkpoint)

    def _log(self, name: str, value: Tensor, count: int) -> None:
        if self._trainer is None or not count:
            return
        if self.trainer.training:
            self.log(f"train/{name}", value, batch_size=count)
        elif self.trainer.validating or self.trainer.sanity_checking:
            self._sums.setdefault(name, []).append((value.detach().double(), count))

    def _require_finite(self, values: Tensor, what: str) -> None:
        if not all(gather(bool(values.isfinite().all()), self._trainer)):
            raise InputError(
                f"{what} is not finite at step {self.global_step}, so training stops; earlier checkpoints are "
                "intact. Lower the learning rate, or use the precision bf16-mixed or 32-true."
            )
