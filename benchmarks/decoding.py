"""`summarize_many` beside transformers and CTranslate2: beam 4, no repeated trigram, on MReD's test reviews.

Every summary has the same number of tokens, so that all systems do the same work. CTranslate2 is timed if it is
installed. Loading is not timed; the first call, which converts or packs weights, is timed apart.
"""

import gc
import importlib.util
import tempfile
from collections.abc import Callable
from functools import partial

import torch

from aspectsum import Decoding
from benchmarks import decoders
from benchmarks.harness import DEVICE, Speed, parser, peak_gb, print_table, reset_peak, timed
from benchmarks.inputs import papers, random_bart


def main() -> None:
    gpu = DEVICE.type == "cuda"
    options = parser(__doc__)
    options.add_argument("--backbone", default="facebook/bart-large-cnn")
    options.add_argument("--random", action="store_true", help="BART-large's shape with random weights")
    options.add_argument("--documents", type=int, nargs="+", default=[1, 32, 128] if gpu else [1, 4])
    options.add_argument("--tokens", type=int, default=140 if gpu else 100)
    options.add_argument("--only", default="", help="time only the systems whose name has this in it")
    arguments = options.parse_args()
    examples = decoders.papers(arguments.data, max(arguments.documents))
    documents = [example.documents[0] for example in examples]
    settings = Decoding(min_tokens=arguments.tokens, max_tokens=arguments.tokens)

    with tempfile.TemporaryDirectory() as folder:
        backbone = random_bart(folder, papers(arguments.data, "val")) if arguments.random else arguments.backbone

        def ours(labelled: bool = False, **changes: object) -> decoders.Decoder:
            return decoders.ours(decoders.untuned(backbone, examples, labelled), settings, **changes)

        def peer(dtype: torch.dtype) -> Callable:
            # On a CPU, transformers is fastest on one document at a time.
            return decoders.generate(backbone, settings, dtype, batch_size=len(documents) if gpu else 1)

        systems: dict[str, Callable[[], Callable]] = {}
        for precision, dtype in (
            [("bf16", torch.bfloat16)] if gpu else [("fp32", torch.float32), ("bf16", torch.bfloat16)]
        ):
            systems[f"transformers, {precision}"] = partial(peer, dtype)
            systems[f"aspectsum, {precision}"] = partial(ours, precision=precision)
        if gpu:
            systems["aspectsum, bf16, CUDA graph"] = partial(ours, cuda_graph=True)
        else:
            systems["aspectsum, int8"] = partial(ours, precision="int8")
        systems["aspectsum, default precision, labelling sentences"] = partial(ours, labelled=True)
        if importlib.util.find_spec("ctranslate2"):
            for compute_type in ["bfloat16"] if gpu else ["float32", "int8"]:
                systems[f"CTranslate2, {compute_type}"] = partial(
                    decoders.ctranslate2, backbone, settings, compute_type
                )
        speeds = {
            name: measure(make(), documents, arguments.documents)
            for name, make in systems.items()
            if arguments.only in name
        }

    baseline, rows = next(iter(speeds.values())), []
    for name, by_count in speeds.items():
        cells = [
            f"{count / speed.per_second:.2f} ({speed.per_second / peer.per_second:.1f}×)"
            for count, speed, peer in zip(arguments.documents, by_count, baseline, strict=True)
        ]
        rows.append([name, f"{by_count[0].warm_up:.1f}", *cells, *[f"{by_count[-1].peak_gb:.1f}"] * gpu])
    sizes = (f"{count} document{'s' * (count > 1)}, s" for count in arguments.documents)
    print_table(["System", "First call, s", *sizes, *["Peak, GB"] * gpu], rows)


def measure(decode: Callable, documents: list[str], counts: list[int]) -> list[Speed]:
    """The speed on each count of the first documents, after a first call on the last one."""
    gc.collect()
    reset_peak()
    warm_up, _ = timed(partial(decode, documents[-1:]))
    return [Speed(count / timed(partial(decode, documents[:count]))[0], warm_up, peak_gb()) for count in counts]


if __name__ == "__main__":
    main()
