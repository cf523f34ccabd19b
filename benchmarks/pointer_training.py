"""Pointer-generator training through `Trainer.fit`, at the paper's sizes, from 1,500 words to 80.

The baseline runs the same layers as the published code does: one decoder step at a time, with input feeding,
and a distribution over the extended vocabulary at every step.
"""

import contextlib
import random
import types
from typing import Any
from unittest import mock

import torch
from torch import Tensor

from aspectsum import AspectDataModule, Batch, Example, PointerGenerator
from aspectsum.data.batches.batch import collate
from aspectsum.decoding.search import Replay
from aspectsum.models.pointer.attention import additive_scores
from aspectsum.models.pointer.network import PointerNetwork, mix
from aspectsum.models.pointer.vocabulary import START
from aspectsum.networks.interface import Decoded
from benchmarks.harness import (
    DEVICE,
    Speed,
    Stopwatch,
    half_precision,
    parser,
    peak_gb,
    print_table,
    quiet_trainer,
    reset_peak,
)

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
    return Decoded(torch.cat(states, dim=1), torch.cat(chosen, dim=1), torch.empty, torch.empty)


def corpus(size: int, source: int, target: int) -> list[Example]:
    """Random words, enough of them to fill the vocabulary."""
    generator = random.Random(0)
    texts = ([f"w{generator.randrange(80000)}" for _ in range(source)] for _ in range(size))
    return [Example(" ".join(words), {generator.choice("abcdef"): " ".join(words[: target - 1])}) for words in texts]


def measure(system: str, batch_size: int, steps: int, tiny: bool = False) -> Speed:
    """`steps` are timed, after one to warm up."""
    reset_peak()
    size = batch_size * (steps + 1)
    examples = corpus(size, 30, 5) if tiny else corpus(max(size, 128), 1500, 80)
    data = AspectDataModule(examples, batch_size=batch_size, max_tokens=10**7, val_share=0)
    settings = {"input_feeding": system in ("baseline", "input_feeding: true"), "continuation": system != "baseline"}
    model = PointerGenerator(**{} if tiny else SIZES, min_word_count=1, evidence=None, **settings).prepare(data)
    if system == "baseline":
        model.network.decode = types.MethodType(step_by_step, model.network)
    watch = Stopwatch()
    if system == "CUDA graph":
        replay_steps(model, examples[:batch_size], steps, watch)
    else:
        with compiled_attention() if system == "compiled attention" else contextlib.nullcontext():
            quiet_trainer(max_steps=steps + 1, callbacks=[watch]).fit(model, data)
    return Speed(batch_size / watch.step_seconds(), watch.times[0] - watch.start, peak_gb())


def compiled_attention() -> contextlib.AbstractContextManager:
    """In place of attention in blocks, its plain formula through torch.compile. The package has no such setting."""
    scores = torch.compile(additive_scores)
    return mock.patch(
        "aspectsum.models.pointer.network.blockwise_scores",
        lambda keys, queries, v, lengths: scores(keys[:, None], queries, v),
    )


def replay_steps(model: PointerGenerator, examples: list[Example], steps: int, watch: Stopwatch) -> None:
    """One batch's step as a CUDA graph, without the Trainer. `fit` cannot do this; it shows a bound."""
    batch = collate([item[0] for example in examples for item in model.example_encoder.items(example)]).to(DEVICE)
    optimizer, replay = torch.optim.AdamW(model.to(DEVICE).parameters(), fused=True, capturable=True), Replay()
    dtype = torch.bfloat16 if "bf16" in half_precision() else torch.float16

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast("cuda", dtype, cache_enabled=False):
            loss = -model(batch).target_log_probs.mean()
        loss.backward()
        optimizer.step()

    watch.on_train_start()
    replay(step, shape=len(batch))  # the first call runs eagerly, and the second records the graph
    for _ in range(steps + 1):
        replay(step, shape=len(batch))
        watch.on_train_batch_end()


def main() -> None:
    gpu = DEVICE.type == "cuda"
    options = parser(__doc__)
    options.add_argument("--batch_size", type=int, default=16)
    options.add_argument("--steps", type=int, default=20 if gpu else 2, help="timed, after one to warm up")
    arguments = options.parse_args()
    systems = "baseline", "input_feeding: true", "input_feeding: false"
    speeds = {system: measure(system, arguments.batch_size, arguments.steps) for system in systems}
    baseline = speeds["baseline"].per_second
    rows = [
        [system, f"{speed.per_second:.2f}", f"{speed.per_second / baseline:.1f}", *[f"{speed.peak_gb:.1f}"] * gpu]
        for system, speed in speeds.items()
    ]
    print_table(["Training", "Examples a second", "Ratio", *["Peak, GB"] * gpu], rows)


if __name__ == "__main__":
    main()
