"""Ctrl-C during `fit`."""

import logging
import signal
import sys
import threading
from typing import Any

from pytorch_lightning import Callback, Trainer

from aspectsum.training.checkpoints import LastCheckpoint, between_steps

log = logging.getLogger(__name__)


class SaveOnInterrupt(Callback):
    """Finishes the optimizer step, saves a checkpoint, and says how to go on. A second Ctrl-C stops at once.

    Several processes would each be interrupted at another step, so they stop at once, with their last checkpoint.
    """

    def __init__(self, last: LastCheckpoint) -> None:
        self.last = last
        self.interrupted = False
        self.before: Any = None

    def on_train_start(self, trainer: Trainer, *arguments: Any) -> None:
        if trainer.world_size == 1 and threading.current_thread() is threading.main_thread():
            self.before = signal.signal(signal.SIGINT, self._note)

    def on_train_batch_end(self, trainer: Trainer, *arguments: Any) -> None:
        if self.interrupted and between_steps(trainer):
            self.last.save(trainer)
            self._stop()

    def on_train_epoch_start(self, *arguments: Any) -> None:
        if self.interrupted:  # the end of the epoch before has saved one
            self._stop()

    def on_train_end(self, *arguments: Any) -> None:
        self._release()

    def on_exception(self, trainer: Trainer, model: Any, exception: BaseException) -> None:
        self._release()
        if isinstance(exception, KeyboardInterrupt | SystemExit) and self.last.best_model_path:
            log.warning(
                f"\nInterrupted. To go on, add this to the same command: --ckpt_path {self.last.best_model_path}"
            )

    def _note(self, *arguments: Any) -> None:
        self.interrupted = True
        self._release()
        log.warning("\nStopping after this step, with a checkpoint. Press Ctrl-C again to stop at once.")

    def _release(self) -> None:
        if self.before is not None:
            signal.signal(signal.SIGINT, self.before)
            self.before = None

    def _stop(self) -> None:
        sys.exit(128 + signal.SIGINT)
