"""A model's set of losses."""

from collections.abc import Mapping
from typing import get_args

import torch
from torch import Tensor, nn

from aspectsum.data.batches.batch import Batch, Unit
from aspectsum.errors import InputError, require_at_least, require_one_of
from aspectsum.losses.base import Loss, Probe
from aspectsum.losses.output import ModelOutput
from aspectsum.specs import merge_by_name

# These are logged beside the losses.
_RESERVED = ("loss", "nll")


class Objective(nn.ModuleDict):
    """L = Σ λ_i L_i (SALAS, eq. 12).

    Args:
        defaults: The family's losses.
        changes: By name: a loss to add or to replace one with, a default's new weight, or None to remove it.
    """

    def __init__(self, defaults: Mapping[str, Loss], changes: Mapping[str, Loss | float | None]) -> None:
        super().__init__()
        for name, change in merge_by_name("losses", dict[str, Loss | float](defaults), changes).items():
            if isinstance(change, Loss):
                if name in _RESERVED or "." in name or hasattr(self, name):
                    raise InputError(f"A loss cannot be named {name!r}. Choose another name, without dots.")
                require_one_of(get_args(Unit), mean_over=change.mean_over)
                self[name] = change
            elif name not in defaults:
                raise InputError(f"losses.{name} must be a Loss: the defaults are {', '.join(defaults)}.")
            elif isinstance(change, int | float):
                require_at_least(0, **{f"losses.{name}": change})
                self[name] = type(defaults[name])(**defaults[name].init_args | {"weight": change})
            else:
                raise InputError(f"losses.{name} must be a Loss, a weight or None, not {change!r:.60}.")

    @property
    def active(self) -> dict[str, Loss]:
        return {name: loss for name, loss in self.items() if isinstance(loss, Loss) and loss.weight}

    @property
    def probes(self) -> set[Probe]:
        """The probes that the active losses train."""
        return {loss.trains for loss in self.active.values() if loss.trains}

    def __str__(self) -> str:
        return " + ".join(f"{loss.weight:g} × {name}" for name, loss in self.active.items())

    def setup(self, hidden_size: int, aspects: list[str]) -> None:
        for loss in self.values():
            assert isinstance(loss, Loss)
            # Each starts from the run's seed and leaves no trace, so that no loss changes another's weights.
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(torch.initial_seed())
                loss.setup(hidden_size, list(aspects))

    def check(self, labelled: bool) -> None:
        """Refuse a set that cannot be trained."""
        if not self.active:
            raise InputError("Every loss is removed or has weight 0: there is nothing to train.")
        if "consistency" in self.probes and "document" not in self.probes:
            raise InputError(
                "The loss `consistency` takes its target from the probe that `document_aspects` trains. "
                "Keep `document_aspects`, or remove both."
            )
        if self.probes and not labelled:
            off = ", ".join(f"{name}: null" for name, loss in self.active.items() if loss.trains)
            raise InputError(
                "No training summary has aspect labels, so the probes would stay untrained. "
                f"Label some, or train a plain summarizer with losses: {{{off}}}."
            )

    def forward(self, output: ModelOutput, batch: Batch) -> dict[str, Tensor]:
        """Each active loss, unweighted."""
        values = {name: loss(output, batch) for name, loss in self.active.items()}
        for name, value in values.items():
            if not isinstance(value, Tensor) or value.dim():
                raise InputError(f"The loss `{name}` must return a scalar tensor: take a mean in its forward.")
        return values

    def share_of_step(self, values: Mapping[str, Tensor], batch: Batch) -> Tensor:
        """This batch's part of the weighted loss of its optimizer step. The parts of a step add up to it."""
        terms = []
        for name, loss in self.active.items():
            share = batch.counts[loss.mean_over] / max(1, batch.step_counts[loss.mean_over])
            terms.append(loss.weight * share * values[name].float())
        return torch.stack(terms).sum()
