"""The loss interface, and the losses of the papers."""

from aspectsum.losses.ailoss import Consistency, DocumentAspects, SummaryAspects
from aspectsum.losses.base import Loss
from aspectsum.losses.coverage import Coverage
from aspectsum.losses.likelihood import Likelihood
from aspectsum.losses.output import ModelOutput

__all__ = ["Consistency", "Coverage", "DocumentAspects", "Likelihood", "Loss", "ModelOutput", "SummaryAspects"]
