"""Training Salas beside transformers, on MReD's real lengths. Each system runs in a process of its own.

The peer is transformers' BART with SDPA, fused AdamW and batches grouped by length, through `Trainer.fit` as
ours is. Seq2SeqTrainer has the same documents in its default, random batches, and needs `accelerate`.
"""

import concurrent.futures
import multiprocessing
import random
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
import transformers

from aspectsum import AspectDataModule, Example, Salas
from aspectsum.data.batches.epoch import group_by_length
from aspectsum.data.example import join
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


class Epochs(pl.Callback):
    """Times each epoch."""

    def __init__(self) -> None:
        self.seconds: list[float] = []

    def on_train_epoch_start(self, *arguments: Any, **keywords: Any) -> None:
        self.start = clock()

    def on_train_epoch_end(self, *arguments: Any, **keywords: Any) -> None:
        self.seconds.append(clock() - self.start)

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
    examples = papers(options.data, "val")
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
        trainer.fit(Salas(options.backbone, max_source_tokens=1024, **OURS[system]), data)
    else:
        model = peer_model(options.backbone, torch.float32)
        collate = transformers.DataCollatorForSeq2Seq(transformers.AutoTokenizer.from_pretrained(options.backbone))
        if system == "Seq2SeqTrainer":
            quiet = {"report_to": [], "save_strategy": "no", "logging_strategy": "no", "disable_tqdm": True}
            settings = transformers.Seq2SeqTrainingArguments(
                tempfile.gettempdir(),
                per_device_train_batch_size=size,
                num_train_epochs=options.epochs,
                bf16=options.precision == "bf16-mixed",
                use_cpu=not GPU,
                **quiet,
            )
            transformers.Seq2SeqTrainer(model, settings, collate, rows, callbacks=[watch.for_transformers()]).train()
        else:
            for layer in (*model.model.encoder.layers, *model.model.decoder.layers) if "compiled" in system else ():
                layer.compile(dynamic=True)
            if "random" in system:
                random.Random(0).shuffle(rows)
            batches = [dict(collate(rows[first : first + size])) for first in range(0, len(rows), size)]
            trainer.fit(Peer(model), torch.utils.data.DataLoader(batches, batch_size=None))
    return Speed(len(rows) / watch.seconds[-1], sum(watch.seconds[:-1]), peak_gb())


def arithmetic(config: Any, rows: list[dict[str, list[int]]]) -> float:
    """The floating-point operations of a forward and a backward pass over the real tokens."""
    hidden, total = config.d_model, 0
    for source, target in ((len(row["input_ids"]), len(row["labels"])) for row in rows):
        encoder = source * (4 * hidden + 2 * config.encoder_ffn_dim + 2 * source)
        decoder = target * (6 * hidden + 2 * config.decoder_ffn_dim + target + 2 * source) + 2 * source * hidden
        total += config.encoder_layers * encoder + config.decoder_layers * decoder + target * config.vocab_size
    return 6 * hidden * total


def main() -> None:
    options = parser(__doc__)
    default = ["peer", "peer, compiled", *OURS] if GPU else ["peer", "Seq2SeqTrainer", "aspectsum"]
    options.add_argument("systems", nargs="*", default=default, help=f"of: {'; '.join([*PEERS, *OURS])}")
    options.add_argument("--backbone", default="facebook/bart-base")
    options.add_argument(
        "--large", action="store_true", help="BART-large's shape, random weights, no attention dropout"
    )
    options.add_argument("--precision", default=half_precision() if GPU else "32-true")
    options.add_argument("--batch_size", type=int, default=32 if GPU else 4)
    options.add_argument("--steps", type=int, default=20 if GPU else 3, help="in an epoch")
    options.add_argument("--epochs", type=int, default=2 if GPU else 1, help="only the last is timed")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        backbone = random_bart(folder, papers(arguments.data, "val")) if arguments.large else arguments.backbone
        sizes = arguments.batch_size, arguments.steps, arguments.epochs
        run = Run(backbone, arguments.data, arguments.precision, *sizes)
        rows, speeds = sample(run)[1], {}
        teraflops = arithmetic(transformers.AutoConfig.from_pretrained(backbone), rows) / len(rows) / 1e12
        for system in arguments.systems:
            with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), silence) as pool:
                speeds[system] = pool.submit(measure, system, run).result()
    first, table = speeds[arguments.systems[0]].per_second, []
    for system, speed in speeds.items():
        figures = speed.per_second, speed.per_second / first, teraflops * speed.per_second
        table.append([system, *(f"{figure:.2f}" for figure in figures), f"{speed.peak_gb:.1f}"])
    print_table(["System", "Documents a second", "Ratio", "TFLOP/s", "Peak, GB"], table)


if __name__ == "__main__":
    main()
