"""Training Salas beside transformers, on MReD's papers or on a file of examples. Each system has a process of its own.

The peer is transformers' model with SDPA, fused AdamW, batches grouped by length and the allocator's settings that
`fit` uses, through Lightning's `Trainer.fit` as ours is. Seq2SeqTrainer gets the same batches, and needs `accelerate`.
With --lora, the peers train peft's adapter on the same layers as aspectsum does.
"""

import concurrent.futures
import multiprocessing
import random
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
import transformers
from transformers.modeling_layers import GradientCheckpointingLayer

from aspectsum import AspectDataModule, Example, Salas, read_examples
from aspectsum.data.batches.epoch import group_by_length
from aspectsum.data.example import join
from aspectsum.devices import keep_freed_memory
from benchmarks.decoders import peer_model
from benchmarks.harness import (
    DEVICE,
    Speed,
    clock,
    half_precision,
    parser,
    peak_gb,
    print_table,
    quiet_trainer,
    reset_peak,
    silence,
)
from benchmarks.inputs import papers, random_bart

GPU = DEVICE.type == "cuda"
# With one thread, the process's own time is the same figure, and other programs do not disturb it.
now = time.process_time if not GPU and torch.get_num_threads() == 1 else clock
LORA = {"r": 16, "lora_alpha": 32}
NO_PROBES = dict.fromkeys(["document_aspects", "summary_aspects", "consistency"])
OURS: dict[str, dict[str, Any]] = {
    "aspectsum": {},
    "aspectsum, no probes": {"losses": NO_PROBES},
    "aspectsum, checkpointing": {"gradient_checkpointing": True},
    "aspectsum, compiled": {"compile": True},
    "aspectsum, varlen": {"attention": "varlen"},
    "aspectsum, varlen, compiled": {"attention": "varlen", "compile": True},
}
PEERS = ["peer", "peer, compiled", "peer, random batches", "Seq2SeqTrainer"]


@dataclass
class Run:
    """What every system is trained on, and how. Only the last epoch is timed. Without `data`, the text is made up."""

    backbone: str
    data: Path | None
    precision: str
    batch_size: int
    steps: int
    epochs: int
    examples: Path | None = None
    lora: bool = False


class Epochs(pl.Callback):
    """Times each epoch."""

    def __init__(self) -> None:
        self.seconds: list[float] = []

    def on_train_epoch_start(self, *arguments: Any, **keywords: Any) -> None:
        self.start = now()

    def on_train_epoch_end(self, *arguments: Any, **keywords: Any) -> None:
        self.seconds.append(now() - self.start)

    def for_transformers(self) -> transformers.TrainerCallback:
        callback: Any = transformers.TrainerCallback()
        callback.on_epoch_begin, callback.on_epoch_end = self.on_train_epoch_start, self.on_train_epoch_end
        return callback


class Peer(pl.LightningModule):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model.train()

    def training_step(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        return self.model(**batch, use_cache=False).loss

    def configure_optimizers(self) -> torch.optim.Optimizer:
        # Under a gradient scaler, a fused optimizer unscales too late for clipping.
        return torch.optim.AdamW(self.parameters(), lr=5e-5, fused=self.trainer.precision != "16-mixed")

    def configure_gradient_clipping(self, *arguments: Any, **keywords: Any) -> None:
        torch.nn.utils.clip_grad_norm_(self.parameters(), 1.0)


def sample(options: Run) -> tuple[list[Example], list[dict[str, list[int]]]]:
    """Whole batches out of a grouping of all the papers, and their tokens."""
    examples = read_examples(options.examples) if options.examples else papers(options.data, "val")
    tokenizer = transformers.AutoTokenizer.from_pretrained(options.backbone)
    rows = [
        dict(tokenizer(e.documents[0], text_target=join(e.summary), truncation=True, max_length=1024)) for e in examples
    ]
    lengths = [len(row["input_ids"]) + len(row["labels"]) for row in rows]
    groups = group_by_length(lengths, options.batch_size, 10**9, random.Random(0))
    full = [group for group in groups if len(group) == options.batch_size]
    chosen = [index for group in full[: options.steps] for index in group]
    return [examples[index] for index in chosen], [rows[index] for index in chosen]


def measure(system: str, options: Run) -> Speed:
    reset_peak()
    examples, rows = sample(options)
    watch, size = Epochs(), options.batch_size
    trainer = quiet_trainer(max_epochs=options.epochs, callbacks=[watch], precision=options.precision)
    if system in OURS:
        data = AspectDataModule(examples, batch_size=size, max_tokens=10**9, val_share=0)
        whole = {"view": "joint", "max_source_tokens": 1024, "long_input": "start", "checker": None}
        trainer.fit(Salas(options.backbone, lora=LORA if options.lora else None, **whole, **OURS[system]), data)
    else:
        keep_freed_memory()
        model = peer_model(options.backbone, torch.float32)
        model = with_lora(model) if options.lora else model
        collate = transformers.DataCollatorForSeq2Seq(transformers.AutoTokenizer.from_pretrained(options.backbone))
        if system == "Seq2SeqTrainer":
            quiet = {"report_to": [], "save_strategy": "no", "logging_strategy": "no", "disable_tqdm": True}
            settings = transformers.Seq2SeqTrainingArguments(
                tempfile.gettempdir(),
                per_device_train_batch_size=size,
                train_sampling_strategy="sequential",  # the rows are in grouped batches already
                num_train_epochs=options.epochs,
                bf16=options.precision == "bf16-mixed",
                use_cpu=not GPU,
                **quiet,
            )
            transformers.Seq2SeqTrainer(model, settings, collate, rows, callbacks=[watch.for_transformers()]).train()
        else:
            for layer in model.modules() if "compiled" in system else ():
                if isinstance(layer, GradientCheckpointingLayer):
                    layer.compile(dynamic=True)
            if "random" in system:
                random.Random(0).shuffle(rows)
            batches = [dict(collate(rows[first : first + size])) for first in range(0, len(rows), size)]
            trainer.fit(Peer(model), torch.utils.data.DataLoader(batches, batch_size=None))
    return Speed(len(rows) / watch.seconds[-1], sum(watch.seconds[:-1]), peak_gb())


def with_lora(model: Any) -> Any:
    import peft

    attention = ["q", "k", "v", "o"] if model.config.model_type == "t5" else ["q_proj", "k_proj", "v_proj", "out_proj"]
    return peft.get_peft_model(model, peft.LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules=attention, **LORA))


def arithmetic(config: Any, rows: list[dict[str, list[int]]], frozen: bool = False) -> float:
    """The floating-point operations of a forward and a backward pass over the real tokens, for BART or T5."""
    hidden, inner = config.d_model, getattr(config, "d_ff", None) or config.encoder_ffn_dim
    layers, weights, attention = config.num_hidden_layers, 0, 0
    for source, target in ((len(row["input_ids"]), len(row["labels"])) for row in rows):
        weights += layers * (source + target) * (6 * hidden + 2 * inner) + target * config.vocab_size
        attention += layers * (2 * source * source + target * target + 2 * target * source)
    return hidden * ((4 if frozen else 6) * weights + 6 * attention)


def product_rate(precision: str) -> float:
    """The operations a second of one large matrix product, which no training can pass."""
    dtype = {"bf16-mixed": torch.bfloat16, "16-mixed": torch.float16}.get(precision, torch.float32)
    matrix, seconds = torch.randn((8192 if GPU else 2048,) * 2, dtype=dtype, device=DEVICE), []
    for _ in range(4):
        start = now()
        matrix @ matrix
        seconds.append(now() - start)
    return 2 * len(matrix) ** 3 / min(seconds)


def main() -> None:
    options = parser(__doc__)
    default = ["peer", "peer, compiled", *OURS] if GPU else ["peer", "aspectsum"]
    options.add_argument("systems", nargs="*", default=default, help=f"of: {'; '.join([*PEERS, *OURS])}")
    options.add_argument("--backbone", default="facebook/bart-base")
    options.add_argument("--examples", type=Path, help="a file of examples with one document each, instead of MReD")
    options.add_argument("--lora", action="store_true")
    options.add_argument(
        "--large", action="store_true", help="BART-large's shape, random weights, no attention dropout"
    )
    options.add_argument("--precision", default=half_precision() if GPU else "32-true")
    options.add_argument("--batch_size", type=int, default=32 if GPU else 4)
    options.add_argument("--steps", type=int, default=20, help="in an epoch")
    options.add_argument("--epochs", type=int, default=2 if GPU else 1, help="only the last is timed")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        backbone = random_bart(folder, papers(arguments.data, "val")) if arguments.large else arguments.backbone
        sizes = arguments.batch_size, arguments.steps, arguments.epochs
        run = Run(backbone, arguments.data, arguments.precision, *sizes, arguments.examples, arguments.lora)
        rows, speeds = sample(run)[1], {}
        operations = arithmetic(transformers.AutoConfig.from_pretrained(backbone), rows, run.lora) / len(rows)
        for system in arguments.systems:
            with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), silence) as pool:
                speeds[system] = pool.submit(measure, system, run).result()
    first = speeds[arguments.systems[0]].per_second
    figures = [(system, speed.per_second, f"{speed.peak_gb:.1f}") for system, speed in speeds.items()]
    figures.append(("the arithmetic limit", product_rate(run.precision) / operations, ""))
    table = [
        [name, f"{rate:.2f}", f"{rate / first:.2f}", f"{rate * operations / 1e9:.0f}", peak]
        for name, rate, peak in figures
    ]
    print_table(["System", "Documents a second", "Ratio", "GFLOP/s", "Peak, GB"], table)


if __name__ == "__main__":
    main()
