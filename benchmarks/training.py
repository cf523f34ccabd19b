"""Training Salas beside transformers, on MReD's real lengths. Each system runs in a process of its own.

The peer is transformers' BART with SDPA, fused AdamW and batches grouped by length, through `Trainer.fit` as
ours is. Seq2SeqTrainer has the same documents in its default, random batches, and needs `accelerate`.
"""

import argparse
import concurrent.futures
import multiprocessing
import random
import resource
import tempfile
from typing import Any

import pytorch_lightning as pl
import torch
import transformers

from aspectsum import AspectDataModule, Example, Salas
from aspectsum.data import MReD
from aspectsum.data.batches.epoch import group_by_length
from aspectsum.data.example import join
from benchmarks.harness import DEVICE, clock, parser, print_table, quiet_trainer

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
PEERS = ["peer", "peer, compiled", "Seq2SeqTrainer"]
BART_LARGE = {"d_model": 1024} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 12, "attention_heads": 16, "ffn_dim": 4096}.items()
}


class LastEpoch(pl.Callback):
    """Times the last epoch."""

    def on_train_epoch_start(self, *arguments: Any, **keywords: Any) -> None:
        self.start = clock()

    def on_train_epoch_end(self, *arguments: Any, **keywords: Any) -> None:
        self.seconds = clock() - self.start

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
        return torch.optim.AdamW(self.parameters(), lr=5e-5, fused=True)

    def configure_gradient_clipping(self, *arguments: Any, **keywords: Any) -> None:
        torch.nn.utils.clip_grad_norm_(self.parameters(), 1.0)


def sample(options: argparse.Namespace) -> tuple[list[Example], list[dict[str, list[int]]]]:
    """Whole batches out of a grouping of all the papers, and their tokens."""
    examples = list(MReD(options.data / "mred", "val", "longest"))
    tokenizer = transformers.AutoTokenizer.from_pretrained(options.backbone)
    rows = [
        dict(tokenizer(e.documents[0], text_target=join(e.summary), truncation=True, max_length=1024)) for e in examples
    ]
    lengths = [len(row["input_ids"]) + len(row["labels"]) for row in rows]
    groups = group_by_length(lengths, options.batch_size, 10**9, random.Random(0))
    chosen = [
        index for group in [own for own in groups if len(own) == options.batch_size][: options.steps] for index in group
    ]
    return [examples[index] for index in chosen], [rows[index] for index in chosen]


def run(system: str, options: argparse.Namespace) -> tuple[float, float]:
    """Seconds for the last epoch, and peak gigabytes."""
    parser(None)
    examples, rows = sample(options)
    watch, size = LastEpoch(), options.batch_size
    trainer = quiet_trainer(max_epochs=options.epochs, callbacks=[watch], precision=options.precision)
    if system in OURS:
        data = AspectDataModule(examples, batch_size=size, max_tokens=10**9, val_share=0)
        trainer.fit(Salas(options.backbone, max_source_tokens=1024, **OURS[system]), data)
    else:
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(options.backbone, dtype=torch.float32)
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
            batches = [dict(collate(rows[first : first + size])) for first in range(0, len(rows), size)]
            trainer.fit(Peer(model), torch.utils.data.DataLoader(batches, batch_size=None))
    peak = torch.cuda.max_memory_allocated() if GPU else 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return watch.seconds, peak / 2**30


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
    options.add_argument("--precision", default="bf16-mixed" if GPU else "32-true")
    options.add_argument("--batch_size", type=int, default=32 if GPU else 4)
    options.add_argument("--steps", type=int, default=20 if GPU else 3, help="in an epoch")
    options.add_argument("--epochs", type=int, default=2 if GPU else 1, help="only the last is timed")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        config = transformers.AutoConfig.from_pretrained(arguments.backbone)
        if arguments.large:
            config.update(BART_LARGE | {"attention_dropout": 0.0})
            transformers.BartForConditionalGeneration(config).save_pretrained(folder)
            transformers.AutoTokenizer.from_pretrained(arguments.backbone).save_pretrained(folder)
            arguments.backbone = folder
        rows, results = sample(arguments)[1], {}
        for system in arguments.systems:
            with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                results[system] = pool.submit(run, system, arguments).result()
    first, operations = results[arguments.systems[0]][0], arithmetic(config, rows)
    table = [
        [
            system,
            f"{len(rows) / seconds:.2f}",
            f"{first / seconds:.2f}",
            f"{operations / seconds / 1e12:.2f}",
            f"{peak:.1f}",
        ]
        for system, (seconds, peak) in results.items()
    ]
    print_table(["System", "Documents a second", "Ratio", "TFLOP/s", "Peak, GB"], table)


if __name__ == "__main__":
    main()
