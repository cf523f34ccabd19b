"""The aspect mechanisms beside lead-3, on the BBC mixes of examples/bbc.yaml. Choose settings on `--split val`."""

from functools import partial
from pathlib import Path
from typing import Any

import torch
import yaml

from aspectsum import AspectDataModule, Example, Part, PointerGenerator, Summary
from aspectsum.data import Mixture
from aspectsum.mechanisms import DecoderAttention, EncoderAttention, SourceFactors
from aspectsum.metrics import Focus, Rouge
from aspectsum.models.evaluation import Evaluation
from benchmarks.harness import Stopwatch, parser, print_table, quiet_trainer, timed

RECIPE = yaml.safe_load((Path(__file__).parents[1] / "examples/bbc.yaml").read_text())
SYSTEMS: dict[str, dict[str, Any]] = {
    "no mechanism": {"mechanisms": []},
    "encoder attention": {"mechanisms": [EncoderAttention()]},
    "decoder attention": {"mechanisms": [DecoderAttention()]},
    "source factors": {"mechanisms": [SourceFactors()]},
}
VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "input feeding": {"input_feeding": True},
    "no continuation": {"continuation": False},
    "gate as printed": {"mechanisms": [EncoderAttention(as_printed=True)]},
}


def lead_3(examples: list[Example], aspects: list[str]) -> dict[str, float]:
    summaries = [Summary([Part(aspect, " ".join(e.sentences()[:3])) for aspect in e.plan]) for e in examples]
    scores = {}
    for metric in (Rouge(), Focus()):
        metric.setup(aspects)
        metric.update(summaries, examples)
        scores |= {f"given_plan/{name}": float(value) for name, value in metric.compute().items()}
    return scores


def row(name: str, scores: dict[str, float], seconds: float) -> list[str]:
    rouge = " / ".join(f"{scores[f'given_plan/per_aspect/rouge{n}']:.1f}" for n in ("1", "2", "L", "Lsum"))
    rest = ["given_plan/on_aspect", *(f"segmentation/present/{n}" for n in ("sentence_accuracy", "pk", "window_diff"))]
    return [name, rouge, *(f"{scores[key]:.2f}" if key in scores else "" for key in rest), f"{seconds:.0f}"]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("systems", nargs="*", default=list(SYSTEMS), help=f"of: {', '.join(SYSTEMS | VARIANTS)}")
    options.add_argument("--split", choices=["val", "test"], default="test")
    options.add_argument("--documents", type=int, default=RECIPE["data"]["test"]["init_args"]["size"])
    options.add_argument(
        "--seconds", type=int, help="train each system for about this long, not for the recipe's epochs"
    )
    options.add_argument("--size", type=int, default=RECIPE["data"]["train"]["init_args"]["size"], help="of an epoch")
    options.add_argument("--epochs", type=int, default=RECIPE["trainer"]["max_epochs"])
    arguments = options.parse_args()
    train = Mixture(
        **RECIPE["data"]["train"]["init_args"] | {"articles": arguments.data / "bbc", "size": arguments.size}
    )
    examples = list(train.of(arguments.split, arguments.documents))
    rows = [row("lead-3", lead_3(examples, sorted(train.pool())), 0)]
    for name in arguments.systems:
        data = AspectDataModule(train, batch_size=RECIPE["data"]["batch_size"])
        length = {"max_epochs": arguments.epochs}
        if arguments.seconds:
            watch = Stopwatch()
            quiet_trainer(max_steps=12, callbacks=[watch]).fit(PointerGenerator(**(SYSTEMS | VARIANTS)[name]), data)
            length = {"max_steps": round(arguments.seconds / watch.step_seconds())}
        torch.manual_seed(0)
        model = PointerGenerator(**(SYSTEMS | VARIANTS)[name])
        seconds, _ = timed(partial(quiet_trainer(**length).fit, model, data))
        evaluation = Evaluation(model.eval())
        evaluation.update(examples)
        rows.append(row(name, evaluation.scores(), seconds))
    headings = ["ROUGE-1/2/L/Lsum", "On aspect", "Sentence accuracy", "Pk", "WindowDiff", "Training, s"]
    print_table(["System", *headings], rows)


if __name__ == "__main__":
    main()
