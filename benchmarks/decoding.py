"""`summarize_many` beside CTranslate2 and transformers, over a grid of models, inputs and settings.

The sources are MReD's reviews, all cut to one length, and every summary has the same number of tokens, so that all
systems do the same work. They take turns on each input. With one thread the clock is CPU time, which other programs
disturb the least. Loading and a first call are not timed. Each cell is saved as soon as it is known, and a run with
the same `--output` measures only what is missing.
"""

import argparse
import importlib.util
import itertools
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from aspectsum import Decoding, Example, Salas
from aspectsum.decoding.linear import CALLS_BEFORE_COPYING, has_bf16
from benchmarks import decoders
from benchmarks.harness import DEVICE, clock, parser, print_table

BACKBONES = [
    "google-t5/t5-small",
    "facebook/bart-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "facebook/bart-large-cnn",
]
OURS, PEERS = "aspectsum", ["CTranslate2", "transformers"]
System = Callable[[Decoding, list[str]], list[str]]


@dataclass(frozen=True)
class Cell:
    backbone: str
    precision: str
    source: int
    documents: int
    beams: int
    tokens: int


def sources(model: Salas, examples: list[Example], length: int) -> list[str]:
    """The first `length` tokens of each review that has as many. T5 gets the prompt that it was taught."""
    codec: Any = model.example_encoder.codec
    prompt = "summarize: " if "t5" in model.backbone else ""
    encoded = (codec.tokenize(prompt + example.documents[0]) for example in examples)
    return [codec.tokenizer.decode(tokens[:length]) for tokens in encoded if len(tokens) >= length]


def open_systems(model: Salas, precision: str, peers: list[str], converted: Path) -> dict[str, System]:
    """Those that have the precision on this device."""
    systems: dict[str, System] = {OURS: lambda settings, documents: decoders.ours(model, settings)(documents)}
    if "CTranslate2" in peers and (precision != "bf16" or DEVICE.type == "cuda"):
        systems["CTranslate2"] = decoders.CTranslate2(model, precision, converted / Path(model.backbone).name)
    if "transformers" in peers and precision != "int8":
        systems["transformers"] = decoders.Transformers(model, torch.float32 if precision == "fp32" else torch.bfloat16)
    return systems


def settings_of(cell: Cell, model: Salas) -> Decoding:
    """No trigram is repeated, but in a decoder-only model, where transformers would count the source's too."""
    ngram = 0 if decoders.is_decoder_only(model) else 3
    lengths: dict[str, Any] = {"min_tokens": cell.tokens, "max_tokens": cell.tokens, "precision": cell.precision}
    return Decoding(cell.beams, no_repeat_ngram=ngram, **lengths)


def measure(systems: dict[str, System], settings: Decoding, calls: list[list[str]]) -> dict[str, Any]:
    """Each system's mean seconds for a call, and how many of its summaries are those of aspectsum."""
    now = time.process_time if DEVICE.type == "cpu" and torch.get_num_threads() == 1 else clock
    seconds, texts = dict.fromkeys(systems, 0.0), {name: [] for name in systems}
    for documents, name in itertools.product(calls, systems):
        start = now()
        texts[name] += systems[name](settings, documents)
        seconds[name] += (now() - start) / len(calls)
    return {"seconds": seconds, "same": {name: sum(map(str.__eq__, texts[OURS], texts[name])) for name in systems}}


def run(options: argparse.Namespace, backbone: str, examples: list[Example], converted: Path) -> None:
    done = [result["cell"] for result in read_results(options.output)]
    model = decoders.untuned(backbone)
    for weight in model.network.parameters() if options.fine_tuned else ():
        weight.data *= 1 + 1e-4 * torch.randn_like(weight)
    for precision in options.precisions:
        shapes = itertools.product(options.sources, options.documents, options.beams)
        cells = [Cell(backbone, precision, *shape, options.tokens) for shape in shapes]
        if not (cells := [cell for cell in cells if asdict(cell) not in done]):
            continue
        systems = open_systems(model, precision, options.peers, converted)
        # aspectsum rearranges the weights of a layer that has been called often. Any system's first call is slow.
        often = [["Hello"]] * CALLS_BEFORE_COPYING
        measure({OURS: systems[OURS]}, settings_of(Cell(backbone, precision, 1, 1, 1, 3), model), often)
        measure(systems, settings_of(Cell(backbone, precision, 1, 1, 4, 3), model), [["Hello"]])
        for cell in cells:
            texts, count = sources(model, examples, cell.source), max(cell.documents, options.least)
            calls = [texts[first : first + cell.documents] for first in range(0, count, cell.documents)]
            line = json.dumps({"cell": asdict(cell)} | measure(systems, settings_of(cell, model), calls))
            with options.output.open("a", encoding="utf-8") as file:
                print(line, file=file)
            print(line, flush=True)
        del systems  # before the next ones are loaded


def read_results(path: Path) -> list[dict[str, Any]]:
    return list(map(json.loads, path.read_text("utf-8").splitlines())) if path.exists() else []


def report(results: list[dict[str, Any]]) -> None:
    def ratio(result: dict[str, Any], peer: str) -> float:
        return result["seconds"][peer] / result["seconds"][OURS]

    rows = [
        [*result["cell"].values(), f"{result['seconds'][OURS]:.2f}"]
        + [f"{ratio(result, peer):.2f}" if peer in result["seconds"] else "" for peer in PEERS]
        for result in results
    ]
    headings = ["Model", "Precision", "Source", "Documents", "Beams", "Written", "Seconds"]
    print_table([*headings, *(f"Times as fast as {peer}" for peer in PEERS)], rows)
    for peer in PEERS:
        if timed := [result for result in results if peer in result["seconds"]]:
            ratios = [ratio(result, peer) for result in timed]
            print(f"{peer}: geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}.")
        if exact := [result["same"] for result in timed if result["cell"]["precision"] == "fp32"]:
            print(f"In fp32, {sum(n[peer] for n in exact)} of its {sum(n[OURS] for n in exact)} summaries are ours.")


def main() -> None:
    precisions = ["bf16", "fp32"] if DEVICE.type == "cuda" else ["fp32", "int8", *["bf16"] * has_bf16()]
    installed = [peer for peer in PEERS if importlib.util.find_spec(peer.lower())]
    options = parser(__doc__)
    options.add_argument("--backbones", nargs="+", default=BACKBONES)
    options.add_argument("--precisions", nargs="+", default=precisions, choices=["fp32", "int8", "bf16"])
    options.add_argument("--sources", type=int, nargs="+", default=[64, 256], help="the tokens of a source")
    options.add_argument("--documents", type=int, nargs="+", default=[1, 16], help="the documents of a call")
    options.add_argument("--beams", type=int, nargs="+", default=[1, 4])
    options.add_argument("--tokens", type=int, default=32, help="the tokens of a summary")
    options.add_argument("--least", type=int, default=3, help="make calls until a cell has seen this many documents")
    options.add_argument("--peers", nargs="*", default=installed, choices=PEERS)
    options.add_argument("--split", default="test", choices=["val", "test"], help="tune on val, and report on test")
    options.add_argument("--fine_tuned", action="store_true", help="nudge our weights, so that they need all 32 bits")
    options.add_argument("--converted", type=Path, help="a folder to keep CTranslate2's models in")
    options.add_argument("--output", type=Path, default=Path(time.strftime("runs/decoding-%Y%m%d-%H%M%S.jsonl")))
    arguments = options.parse_args()
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    examples = decoders.papers(arguments.data, 3 * max(*arguments.documents, arguments.least), arguments.split)
    with tempfile.TemporaryDirectory() as folder:
        for backbone in arguments.backbones:
            run(arguments, backbone, examples, arguments.converted or Path(folder))
    report(read_results(arguments.output))


if __name__ == "__main__":
    main()
