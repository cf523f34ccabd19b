"""Whether fp32 writes the tokens that transformers writes, and what lower precisions cost in ROUGE, on MReD."""

import statistics
from dataclasses import replace

import torch

import aspectsum
from aspectsum import Decoding
from aspectsum.data.example import join
from aspectsum.metrics.rouge import score_text
from aspectsum.networks.inputs import SequenceToWrite
from benchmarks import decoders
from benchmarks.harness import parser, print_table

# The settings that facebook/bart-large-cnn comes with.
SETTINGS = Decoding(length_penalty=2.0, early_stopping=True, min_tokens=55, max_tokens=141, precision="fp32")


def tokens(backbone: str, examples: list[aspectsum.Example]) -> None:
    model = decoders.untuned(backbone)
    # In a decoder-only model, transformers would block the source's n-grams too.
    settings = replace(SETTINGS, no_repeat_ngram=0) if decoders.is_decoder_only(model) else SETTINGS
    runner = model.pipeline(**vars(settings)).writer.runner
    found = {}
    for inputs in runner.in_batches((example.documents for example in examples), "Searching"):
        sequences = list(map(SequenceToWrite, inputs))
        with runner.encoded(inputs) as encoded:
            batch = encoded.batch(sequences)
            found |= zip(
                inputs, runner.search(encoded, sequences, batch, encoded.memory(sequences, batch)), strict=True
            )
    ours = [found[example.documents][0].tokens for example in examples]
    peer = decoders.Transformers(model, torch.float32)
    theirs = [peer.tokens(settings, list(example.documents))[0] for example in examples]
    different = [e.id for e, one, other in zip(examples, ours, theirs, strict=True) if one != other]
    print(f"{len(examples) - len(different)} of {len(examples)} summaries have transformers' tokens.", *different)


def rouge(model: aspectsum.Summarizer, examples: list[aspectsum.Example], precisions: list[str]) -> None:
    rows, first, first_texts = [], None, None
    for precision in precisions:
        texts = [summary.text for summary in model.summarize_many(examples, precision=precision)]
        scores = [score_text(text, [join(e.summary)]) for text, e in zip(texts, examples, strict=True)]
        first, first_texts = first or scores, first_texts or texts
        same = f"{sum(map(str.__eq__, texts, first_texts))} of {len(texts)}"
        changes = [score[0] - base[0] for score, base in zip(scores, first, strict=True)]
        margin = 1.96 * statistics.stdev(changes) / len(changes) ** 0.5
        means = " / ".join(f"{statistics.fmean(column):.2f}" for column in list(zip(*scores, strict=True))[:3])
        rows.append([precision, means, f"{statistics.fmean(changes):+.2f} ± {margin:.2f}", same])
    print_table(["Precision", "ROUGE-1/2/L", "Change in ROUGE-1, 95% interval", "Same summaries"], rows)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("check", choices=["tokens", "rouge"])
    options.add_argument("--backbone", default="facebook/bart-large-cnn")
    options.add_argument("--model", help="for `rouge`: a saved model to use, with its own settings")
    options.add_argument("--precisions", nargs="+", default=["fp32", "fp16", "int8"])
    options.add_argument("--documents", type=int, default=20)
    arguments = options.parse_args()
    examples = decoders.papers(arguments.data, arguments.documents)
    if arguments.check == "tokens":
        tokens(arguments.backbone, examples)
    elif arguments.model:
        rouge(aspectsum.load(arguments.model), examples, arguments.precisions)
    else:
        model = decoders.untuned(arguments.backbone)
        model.decoding = SETTINGS
        rouge(model, examples, arguments.precisions)


if __name__ == "__main__":
    main()
