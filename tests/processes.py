"""Real processes over gloo, forked from one server that has imported everything, and what the tests run in them."""

import functools
import multiprocessing
import os
import signal
import socket
import tempfile
from pathlib import Path

import pytorch_lightning as pl
import torch
from torch.distributed import fsdp

from aspectsum import AspectDataModule, Decoding, Example, PointerGenerator, Salas
from aspectsum.cli import main
from aspectsum.mechanisms import DecoderAttention
from tests.toys import quiet_trainer, toy_examples

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__, "aspectsum.cli.lightning"])


def launch(count, function, *arguments):
    """Each process's result, or its exit code if it has none. They are started as torchrun starts them."""
    with socket.socket() as free, tempfile.TemporaryDirectory() as folder:
        free.bind(("127.0.0.1", 0))
        world = {"WORLD_SIZE": str(count), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
        free.close()
        paths = [Path(folder, str(rank)) for rank in range(count)]
        processes = [
            _CONTEXT.Process(target=_run, args=(world, path, Path.cwd(), function, arguments)) for path in paths
        ]
        for process in processes:
            process.start()
        for process in processes:
            process.join(120)
            process.kill()
        pairs = zip(paths, processes, strict=True)
        return [torch.load(path, weights_only=False) if path.exists() else process.exitcode for path, process in pairs]


def _run(world, path, folder, function, arguments):
    os.environ.update(world, LOCAL_RANK=path.name, GLOO_SOCKET_IFNAME="lo")
    os.chdir(folder)
    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    torch.save(function(*arguments), path)


def _trainer(**settings):
    count = int(os.environ["WORLD_SIZE"])
    return quiet_trainer(**{"devices": count, "strategy": "ddp" if count > 1 else "auto"} | settings)


def train(backbone, batch_size, accumulation=1, activation_gb=None):
    """The weights, the rows of each epoch, and what validation found. Some probes get no gradient."""
    torch.manual_seed(0)
    settings = {
        "losses": {"consistency": 0},
        "learning_rate": 0.05,
        "optimizer": "adagrad",
        "activation_gb": activation_gb,
    }
    model = (
        Salas(backbone, **settings) if backbone else PointerGenerator([DecoderAttention()], **settings | {"losses": {}})
    )
    if not backbone:
        model.continuation = False  # it is withheld at random, as dropout is
    seen = [[], []]
    model.on_train_batch_start = lambda batch, _: (
        batch.filler or seen[model.current_epoch].extend(r.key for r in batch.rows)
    )
    data = AspectDataModule(
        [*toy_examples(18), Example("No label.", "None.")], toy_examples(7, 1), batch_size=batch_size
    )
    trainer = _trainer(max_epochs=2, accumulate_grad_batches=accumulation)
    trainer.fit(model, data)
    return model.state_dict(), seen, float(trainer.callback_metrics["val/nll"])


def evaluate(folder):
    from aspectsum import load

    model, trainer = load(folder, device="cpu"), _trainer()
    model.decoding = Decoding(beams=2)
    data = AspectDataModule(val=toy_examples(7, seed=8), test=toy_examples(7, seed=9), batch_size=2)
    scores = trainer.validate(model, data, verbose=False)[0] | trainer.test(model, data, verbose=False)[0]
    return scores, model.evaluation.summaries, trainer.predict(model, data)


class Signal(pl.Callback):
    """Sends this process a signal before a batch of the second epoch."""

    def __init__(self, number: int, batch: int):
        self.number, self.batch = number, batch

    def on_train_batch_start(self, trainer, model, batch, index):
        if (trainer.current_epoch, index) == (1, self.batch):
            os.kill(os.getpid(), self.number)


def _allow_fsdp_on_a_cpu():
    """Lightning refuses it. PyTorch takes it if the device is named, and nothing is moved to the CPU from there."""
    type(pl.Trainer(logger=False)._accelerator_connector)._check_strategy_and_fallback = lambda _: None
    for cls, change in (
        (fsdp.FullyShardedDataParallel, {"device_id": torch.device("cpu")}),
        (fsdp.FullStateDictConfig, {"offload_to_cpu": False}),
        (fsdp.FullOptimStateDictConfig, {"offload_to_cpu": False}),
    ):
        cls.__init__ = functools.partialmethod(_changed, cls.__init__, change)


def _changed(self, init, change, *arguments, **keywords):
    init(self, *arguments, **keywords | change)


def command(*arguments):
    if any("fsdp.yaml" in str(argument) for argument in arguments):
        _allow_fsdp_on_a_cpu()
    main(list(map(str, arguments)))
    return "done"
