"""Ctrl-C, and the SIGTERM with which a scheduler ends a job."""

import logging
import signal
import sys
import threading
from typing import Any

from pytorch_lightning import Callback, Trainer

from aspectsum.training.checkpoints import LastCheckpoint, between_steps

log = logging.getLogger(__name__)


class StopOnSignal(Callback):
    """Finishes the optimizer step, saves a checkpoint, and exits with an error. A second Ctrl-C stops at once.

    Lightning alone would exit with 0 in the middle of a step after SIGTERM, and would ignore it outside training.
    Several processes stop at the same step, whichever of them got the signal.

    Args:
        last: Without it there is nothing to save, and a signal stops the run at once.
    """

    def __init__(self, last: LastCheckpoint | None) -> None:
        self.last = last
        self.received = 0

    def on_train_start(self, trainer: Trainer, *arguments: Any) -> None:
        """Lightning has set its handlers by now, and it puts the earlier ones back when the run ends."""
        if self.last:
            _handle(signal.SIGINT, self._note)
        self._take_over(trainer)

    def on_train_batch_end(self, trainer: Trainer, model: Any, outputs: Any, batch: Any, index: int) -> None:
        if self.last and between_steps(trainer, index) and self._any_received(trainer):
            self.last.save(trainer)
            _exit(self.received)

    def on_train_epoch_start(self, trainer: Trainer, *arguments: Any) -> None:
        if self._any_received(trainer):  # the end of the epoch before has saved a checkpoint
            _exit(self.received)

    def on_exception(self, trainer: Trainer, model: Any, exception: BaseException) -> None:
        stopped = isinstance(exception, KeyboardInterrupt | SystemExit)
        if stopped and self.last and self.last.saved_step and trainer.is_global_zero:
            log.warning(f"\nInterrupted. To go on, add this to the same command: --ckpt_path {self.last.path}")

    def _take_over(self, trainer: Trainer, pl_module: Any = None) -> None:
        _handle(signal.SIGTERM, self._note if self.last and not trainer.sanity_checking else _exit)
        if trainer.received_sigterm:
            _exit(signal.SIGTERM)

    on_validation_start = on_test_start = on_predict_start = _take_over

    def _note(self, number: int, *arguments: Any) -> None:
        self.received = number
        if number == signal.SIGINT:
            signal.signal(number, signal.default_int_handler)
            log.warning("\nStopping after this step, with a checkpoint. Press Ctrl-C again to stop at once.")

    def _any_received(self, trainer: Trainer) -> bool:
        return trainer.strategy.reduce_boolean_decision(bool(self.received), all=False)


def _handle(number: int, handler: Any) -> None:
    if threading.current_thread() is threading.main_thread():
        signal.signal(number, handler)


def _exit(number: int, *arguments: Any) -> None:
    sys.exit(128 + (number or signal.SIGTERM))
