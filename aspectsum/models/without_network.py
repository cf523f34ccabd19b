"""The Trainer's commands for a system that has no weights to train."""

import torch

from aspectsum.data.datamodule import AspectDataModule
from aspectsum.data.example import Example
from aspectsum.errors import InputError
from aspectsum.models.system import System


class SystemWithoutNetwork(System):
    """It learns all that it does in `prepare`, so `fit` takes no step."""

    def before_fit(self, data: AspectDataModule) -> None:
        if self.trainer.world_size > 1:
            raise InputError(f"{type(self).__name__} has no weights to train on several devices. Fit it on one.")
        super().before_fit(data)

    def setup(self, stage: str) -> None:
        super().setup(stage)
        self._train_batches = self.trainer.limit_train_batches
        self.trainer.limit_train_batches = 0

    def teardown(self, stage: str) -> None:
        self.trainer.limit_train_batches = self._train_batches

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        return []

    def training_step(self, examples: list[Example]) -> None:
        """Never called, but Lightning fits nothing that lacks it."""

    def on_validation_start(self) -> None:
        self._require_prepared()
        self.evaluation = self._new_evaluation()

    def validation_step(self, examples: list[Example]) -> None:
        if self.trainer.state.fn != "fit":
            self.test_step(examples)

    def on_validation_epoch_end(self) -> None:
        self._log_scores("val")
