"""An `aspectsum` command in a process of its own, so that no crash, leak or setting of one run reaches the next."""

import functools
import multiprocessing
import multiprocessing.connection
import os
import runpy
import sys
import threading
import traceback
from collections.abc import Sequence
from typing import Any

from aspectsum.errors import InputError

# A server that does nothing else imports these once, and each run is forked from it. Lightning is first, since
# it makes torch look for a GPU without opening it, which a forked process could not do again.
_PRELOADED = ["pytorch_lightning.cli", "torch._dynamo", "transformers.modeling_utils", "nltk", "sklearn.svm"]


@functools.cache
def prepare() -> Any:
    """The context that starts processes, once the server has done its imports: they are no run's time."""
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    idle = context.Process()
    idle.start()
    idle.join()
    return context


def execute(arguments: Sequence[str]) -> None:
    """Raises InputError, with the command's message, if it fails."""
    context = prepare()
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_main, args=(list(arguments), sender))
    process.start()
    try:
        process.join()
    finally:
        process.kill()
    if process.exitcode:
        raise InputError(receiver.recv() if receiver.poll() else f"its process ended with code {process.exitcode}.")


def _main(arguments: list[str], failure: multiprocessing.connection.Connection) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    sys.argv[1:] = arguments  # Lightning repeats the command line to start a process for each device
    try:
        runpy.run_module("aspectsum", run_name="__main__", alter_sys=True)
    except SystemExit as stop:
        if isinstance(stop.code, str):
            failure.send(stop.code[:1000])
        sys.exit(1)  # also where Lightning obeys a signal with code 0: the work is not done
    except Exception as error:
        failure.send(" ".join("".join(traceback.format_exception_only(error)).split())[:1000])
        raise


def _end_with_parent() -> None:
    """A run that outlived a killed study would share its folder with the one that resumes it."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
