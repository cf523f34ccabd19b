"""The forward pass, the losses and the optimizer: the part of the base model that learns."""

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.optim import Optimizer

from aspectsum.data.batch import Batch, collate
from aspectsum.errors import InputError
from aspectsum.losses import ModelOutput
from aspectsum.losses.objective import Objective
from aspectsum.models.facts import Facts
from aspectsum.models.network import Network
from aspectsum.models.optimization import Optimization
from aspectsum.models.probes import Probes, mean_state
from aspectsum.models.twins import TwinCache

# Looking at the loss waits for the device, so it is done only once in this many batches.
_FINITE_CHECK_INTERVAL = 50


def require_one_device(trainer: Trainer) -> None:
    if trainer.world_size > 1:
        raise InputError("aspectsum runs on one device. Set trainer.devices to 1.")


class Training(LightningModule):
    """`Summarizer` makes these attributes."""

    network: Network
    probes: Probes
    losses: Objective
    optimization: Optimization
    facts: Facts
    twins: TwinCache

    def __init__(self) -> None:
        super().__init__()
        self._validation_labels: list[tuple[Tensor, Tensor, Tensor]] = []

    def forward(self, batch: Batch) -> ModelOutput:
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
            probe_documents=lambda: self.probes.document(self._document_states(batch, memory)),
        )

    def _document_states(self, batch: Batch, memory: Tensor) -> Tensor:
        """h_doc. A request names the very aspects that φ is to find, so rows with one are read again without."""
        states = mean_state(memory, batch.source_mask)
        requested = [index for index, row in enumerate(batch.rows) if len(row.request)]
        if self.network.reads_request and requested:
            plain = collate([batch.rows[index].without_request() for index in requested]).to(self.device)
            states[requested] = mean_state(self.network.encode(plain), plain.source_mask)
        return states

    def compute_loss(self, output: ModelOutput, batch: Batch) -> Tensor:
        """This batch's part of the loss of its optimizer step. Override it to change what is trained."""
        values = self.losses(output, batch)
        for name, value in values.items():
            self._log(name, value, batch.counts[self.losses.active[name].mean_over])
        return self.losses.share_of_step(values, batch)

    def training_step(self, batch: Batch, index: int) -> Tensor:
        self.twins.clear()
        loss = self.compute_loss(self(batch), batch)
        if index % _FINITE_CHECK_INTERVAL == 0:
            self._require_finite(loss, "The loss")
        loss = loss * self.trainer.accumulate_grad_batches  # Lightning divides by it
        self._log("loss", loss, len(batch))
        return loss

    def validation_step(self, batch: Batch) -> None:
        output = self(batch)
        self.compute_loss(output, batch)
        tokens = batch.counts["tokens"]
        # Apart from the losses, so that no change to them changes which checkpoint is the best.
        self._log("nll", -output.target_log_probs.sum() / tokens, tokens)
        if "document" in self.facts.trained_probes:
            self._validation_labels.append((output.document_logits, batch.document_aspects, batch.known_aspects))

    def on_validation_epoch_end(self) -> None:
        batches, self._validation_labels = self._validation_labels, []
        if batches and self.trainer.state.fn == "fit" and not self.trainer.sanity_checking:
            logits, present, known = map(torch.cat, zip(*batches, strict=True))
            self.log("val/probe_saturation", self.probes.calibrate(logits, present, known))

    def configure_optimizers(self) -> OptimizerLRScheduler:
        heads = [weight for name, weight in self.named_parameters() if not name.startswith("network.")]
        # Under a gradient scaler, a fused optimizer unscales for itself, which is too late for clipping.
        fused = getattr(self.trainer.precision_plugin, "scaler", None) is None
        optimizer = self.optimization.make_optimizer(self.network, heads, fused)
        steps = self.trainer.estimated_stepping_batches
        schedule = self.optimization.make_schedule(optimizer, steps if steps > 0 else float("inf"))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def configure_gradient_clipping(
        self,
        optimizer: Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        """Lightning's own clipping refuses a fused optimizer under mixed precision."""
        limit = self.optimization.max_grad_norm if gradient_clip_val is None else gradient_clip_val
        if limit and gradient_clip_algorithm == "value":
            torch.nn.utils.clip_grad_value_(self.parameters(), limit)
        elif limit:
            torch.nn.utils.clip_grad_norm_(self.parameters(), limit)

    def _log(self, name: str, value: Tensor, count: int) -> None:
        if self._trainer is not None and count:
            split = "train" if self.training else "val"
            self.log(f"{split}/{name}", value, batch_size=count, prog_bar=name in ("loss", "nll"))

    def _require_finite(self, values: Tensor, what: str) -> None:
        if not values.isfinite().all():
            raise InputError(
                f"{what} is not finite at step {self.global_step}, so training stops; earlier checkpoints are "
                "intact. Lower the learning rate, or use the precision bf16-mixed or 32-true."
            )
