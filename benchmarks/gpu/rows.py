"""Everything that is checked or timed on a GPU, in the order that it runs."""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pytest
import torch
import transformers
from torch.nn.attention import SDPBackend, sdpa_kernel

from aspectsum import Decoding
from benchmarks import decoders, pointer_training, training
from benchmarks.harness import DEVICE, Speed, half_precision, peak_gb, reset_peak, timed
from benchmarks.inputs import random_like

PEER = "transformers"
# Flash attention takes no mask, so a search cannot use it. The rows with varlen time it in training.
KERNELS = {"cuDNN": SDPBackend.CUDNN_ATTENTION, "efficient": SDPBackend.EFFICIENT_ATTENTION, "math": SDPBackend.MATH}


@dataclass
class Row:
    """One measurement. Its ratio is to the first row of the same `table`, which is the peer."""

    table: str
    system: str
    measure: Callable[[], dict[str, Any]]


def all_rows(options: argparse.Namespace, backbone: str) -> list[Row]:
    """The defaults and their peers come first and compiling last, so that the time limit costs the least."""
    rows = [Row("Checks", "device", _device), Row("Checks", "tests marked gpu", _tests)]

    def train(system: str, batch_size: int = 32, kernel: str | None = None) -> Row:
        work = partial(_train, options, backbone, system, batch_size)
        return _timing("SALAS training", f"{system}, batch {batch_size}", work, kernel)

    def decode(system: str, count: int, kernel: str | None = None) -> Row:
        return _timing(f"Decoding, batch {count}", system, partial(_decode, options, backbone, system, count), kernel)

    def decode_with(kind: str, system: str) -> Row:
        def work() -> Speed:
            with tempfile.TemporaryDirectory() as folder:
                return _decode(options, random_like(kind, backbone, folder, options.tiny), system, 32)

        return _timing(f"Decoding with {kind}, batch 32", system, work)

    def sample(system: str) -> Row:
        work = partial(_decode, options, backbone, f"{system}, sampling", 32)
        return _timing("Decoding with sampling, batch 32", system, work)

    def pointer(system: str, batch_size: int) -> Row:
        work = partial(_train_pointer, options, system, batch_size)
        return _timing(f"Pointer-generator training, batch {batch_size}", system, work)

    rows += [train("peer"), train("aspectsum")]
    rows += [decode(system, count) for count in (1, 32, 128) for system in (PEER, "aspectsum")]
    rows += [decode_with(kind, system) for kind in ("t5", "llama") for system in (PEER, "aspectsum")]
    rows += [sample(PEER), sample("aspectsum")]
    rows += [pointer(system, size) for size in (16, 128) for system in ("baseline", "input_feeding: false")]
    rows += [train("aspectsum, varlen"), train("peer, random batches"), train("peer, fp32", batch_size=1)]
    rows += [Row("SALAS training", "the card's arithmetic limit", partial(_limit, options, backbone))]
    rows += [decode("aspectsum, CUDA graph", count) for count in (1, 32, 128)]
    rows += [decode_with(kind, "aspectsum, CUDA graph") for kind in ("t5", "llama")]
    rows += [decode("aspectsum", 32, kernel) for kernel in KERNELS] + [decode(PEER, 32, "efficient")]
    rows += [train("aspectsum", kernel=kernel) for kernel in ("cuDNN", "efficient")]
    rows += [pointer(system, size) for system in ("CUDA graph", "compiled attention") for size in (16, 128)]
    rows += [train("aspectsum, varlen, compiled", 64), train("peer, compiled"), train("aspectsum, compiled")]
    return [*rows, decode(f"{PEER}, static cache", 32)]


def _timing(table: str, system: str, work: Callable[[], Speed], kernel: str | None = None) -> Row:
    measure = sdpa_kernel(KERNELS[kernel])(work) if kernel else work
    return Row(table, f"{system}, {kernel} attention" if kernel else system, lambda: vars(measure()))


def _device() -> dict[str, Any]:
    if DEVICE.type != "cuda":
        raise RuntimeError("PyTorch finds no CUDA device.")
    versions = f"torch {torch.__version__}, transformers {transformers.__version__}"
    return {"note": f"{torch.cuda.get_device_name()}, {half_precision()}; {versions}"}


def _tests() -> dict[str, Any]:
    threads, folder = torch.get_num_threads(), Path(__file__).parents[2] / "tests/gpu"
    status = pytest.main([str(folder), "-q", "--tb=short", "--disable-warnings", "-p", "no:cacheprovider"])
    torch.set_num_threads(threads)  # the tests use one
    if status != pytest.ExitCode.OK:
        raise RuntimeError("Some tests failed. pytest has printed which.")
    return {"note": "passed"}


def _shrunk(options: argparse.Namespace, count: int) -> int:
    return min(count, 2) if options.tiny else count


def _train(options: argparse.Namespace, backbone: str, system: str, batch_size: int) -> Speed:
    steps = _shrunk(options, 20 if batch_size == 1 else 8)
    precision = "32-true" if "fp32" in system else half_precision()
    run = training.Run(backbone, options.data, precision, _shrunk(options, batch_size), steps, epochs=2)
    return training.measure(system, run)


def _train_pointer(options: argparse.Namespace, system: str, batch_size: int) -> Speed:
    steps = _shrunk(options, 10 if batch_size < 100 else 4)
    return pointer_training.measure(system, _shrunk(options, batch_size), steps, options.tiny)


def _decode(options: argparse.Namespace, backbone: str, system: str, count: int) -> Speed:
    """After a first call on another document, which is the warm-up."""
    examples, tokens = decoders.papers(options.data, _shrunk(options, count) + 1), 4 if options.tiny else 140
    model = decoders.untuned(backbone)
    changes: dict[str, Any] = {"top_p": 0.9} if "sampling" in system else {}
    if decoders.is_decoder_only(model):  # transformers would block the source's n-grams too
        changes["no_repeat_ngram"] = 0
    settings = Decoding(min_tokens=tokens, max_tokens=tokens, cuda_graph="graph" in system, **changes)
    decode = decoders.ours(model, settings)
    if system.startswith(PEER):
        dtype = torch.bfloat16 if "bf16" in half_precision() else torch.float16
        cache = {"cache_implementation": "static", "disable_compile": True} if "static" in system else {}
        decode = partial(decoders.Transformers(model.cpu(), dtype, **cache), settings)
    *documents, first = (example.documents[0] for example in examples)
    reset_peak()
    warm_up, _ = timed(partial(decode, [first]))
    return Speed(len(documents) / timed(partial(decode, documents))[0], warm_up, peak_gb())


def _limit(options: argparse.Namespace, backbone: str) -> dict[str, Any]:
    """The documents a second, if all of training's arithmetic ran as fast as one large matrix product."""
    size, repeats = 64 if options.tiny else 8192, 50
    matrix = torch.randn(size, size, device=DEVICE).half()
    for _ in ("warm-up", "timed"):
        seconds, _ = timed(lambda: [(matrix @ matrix).size() for _ in range(repeats)])
    rows = training.sample(training.Run(backbone, options.data, half_precision(), 32, 8, epochs=1))[1]
    for_each = training.arithmetic(transformers.AutoConfig.from_pretrained(backbone), rows) / len(rows)
    return {"per_second": 2 * size**3 * repeats / seconds / for_each}
