"""Which of Lightning's features a run uses. The few that cannot work with these models are refused at once."""

from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import (
    BackboneFinetuning,
    BatchSizeFinder,
    LearningRateFinder,
    ModelPruning,
    StochasticWeightAveraging,
    WeightAveraging,
)
from pytorch_lightning.strategies import DeepSpeedStrategy, ModelParallelStrategy

from aspectsum.data.datamodule import callbacks_of
from aspectsum.errors import InputError
from aspectsum.training.processes import require_whole_weights

_PRECISIONS = "32-true", "bf16-mixed", "16-mixed", "bf16-true", "16-true", "64-true"
_REFUSED_CALLBACKS = {
    BackboneFinetuning: "a model's `backbone` is a name, not a module. Subclass BaseFinetuning, and freeze `network`.",
    ModelPruning: "the faster kernels read the weights directly, and would pass over its masks. Prune an export.",
}


def has_finder(trainer: Trainer) -> bool:
    """While one of the tuner's finders tries a setting out, it takes itself off the list of callbacks."""
    return bool(callbacks_of(trainer, LearningRateFinder, BatchSizeFinder))


def averages_weights(trainer: Trainer) -> bool:
    return bool(callbacks_of(trainer, WeightAveraging, StochasticWeightAveraging))


def require_supported(trainer: Trainer, stage: str) -> None:
    if (precision := getattr(trainer.precision_plugin, "precision", None)) not in _PRECISIONS:
        raise InputError(f"The precision {precision} is not supported. Use one of: {', '.join(_PRECISIONS)}.")
    if stage == "fit" and precision == "16-true":
        raise InputError("In 16-true the optimizer divides by numbers that round to 0. Use 16-mixed or bf16-true.")
    if isinstance(trainer.strategy, DeepSpeedStrategy | ModelParallelStrategy):
        raise InputError(f"{type(trainer.strategy).__name__} saves no whole model to open again. Use DDP or FSDP.")
    for kind, reason in _REFUSED_CALLBACKS.items():
        if callbacks_of(trainer, kind):
            raise InputError(f"{kind.__name__} cannot be used: {reason}")
    if stage != "fit":
        require_whole_weights(trainer, stage)
        if callbacks_of(trainer, BatchSizeFinder):
            raise InputError(f"BatchSizeFinder is for fit. In {stage}, `decoding.memory_gb` sets the size of a batch.")
    for callback in callbacks_of(trainer, WeightAveraging, LearningRateFinder):
        require_whole_weights(trainer, type(callback).__name__)
