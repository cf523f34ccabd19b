"""Pointer-generator training through `Trainer.fit`, at the paper's sizes, from 1,500 words to 80.

The baseline runs the same layers as the published code does: one decoder step at a time, with input feeding,
and a distribution over the extended vocabulary at every step.
"""

import random
import types
from typing import Any

import torch
from torch import Tensor

from aspectsum import AspectDataModule, Batch, Example, PointerGenerator
from aspectsum.models.pointer.network import PointerNetwork, mix
from aspectsum.models.pointer.vocabulary import START
from aspectsum.networks.interface import Decoded
from benchmarks.harness import DEVICE, Stopwatch, parser, print_table, quiet_trainer

SIZES: dict[str, Any] = {"hidden_size": 256, "embedding_size": 128, "attention_size": 512, "vocabulary_size": 50000}


def step_by_step(network: PointerNetwork, batch: Batch, memory: Tensor) -> Decoded:
    source, state = network.begin(batch, memory, beams=1)
    tokens, width = torch.full_like(batch.target[:, :1], START), network.width(batch)
    states, chosen = [], []
    for target in batch.target.split(1, dim=1):
        embedded = network.embed(tokens)
        state = network.advance(source, state, tokens, embedded)
        output, vocabulary, switch = network.emit(state.hidden, state.context, embedded)
        chosen.append(mix(vocabulary, switch, state.attention, source.ids, width)[:, 0].gather(1, target).log())
        states.append(torch.cat([state.hidden, output], dim=-1))
        tokens = target
    return Decoded(torch.cat(states, dim=1), torch.cat(chosen, dim=1), log_probs=torch.empty)  # type: ignore[arg-type]


def corpus(size: int) -> list[Example]:
    """Random words, enough of them to fill the vocabulary."""
    generator = random.Random(0)
    texts = ([f"w{generator.randrange(80000)}" for _ in range(1500)] for _ in range(size))
    return [Example(" ".join(words), {generator.choice("abcdef"): " ".join(words[:79])}) for words in texts]


def main() -> None:
    gpu = DEVICE.type == "cuda"
    options = parser(__doc__)
    options.add_argument("--batch_size", type=int, default=16)
    options.add_argument("--steps", type=int, default=20 if gpu else 2, help="timed, after one to warm up")
    arguments = options.parse_args()
    examples = corpus(arguments.batch_size * max(8, arguments.steps + 1))
    rates = {}
    for name, feeding in (("baseline", True), ("input_feeding: true", True), ("input_feeding: false", False)):
        data = AspectDataModule(examples, batch_size=arguments.batch_size, max_tokens=10**7, val_share=0)
        model = PointerGenerator(**SIZES, min_word_count=1, input_feeding=feeding, continuation=name != "baseline")
        if name == "baseline":
            network = model.prepare(data).network
            network.decode = types.MethodType(step_by_step, network)  # type: ignore[method-assign]
        if gpu:
            torch.cuda.reset_peak_memory_stats()
        watch = Stopwatch()
        quiet_trainer(max_steps=arguments.steps + 1, callbacks=[watch]).fit(model, data)
        peak = [f"{torch.cuda.max_memory_allocated() / 2**30:.1f}"] if gpu else []
        rates[name] = arguments.batch_size / watch.step_seconds(), peak
    rows = [[name, f"{rate:.2f}", f"{rate / rates['baseline'][0]:.1f}", *peak] for name, (rate, peak) in rates.items()]
    print_table(["Training", "Examples a second", "Ratio", *["Peak, GB"] * gpu], rows)


if __name__ == "__main__":
    main()
