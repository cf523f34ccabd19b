"""Whether the losses of examples/losses move what they aim at, against a run without them, on ACLSum's test papers.

The runs of a family have the same initial weights, batches and dropout.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from aspectsum import Batch, ModelOutput
from aspectsum.cli.settings import Cli
from aspectsum.data import ACLSum
from aspectsum.data.batches.batch import collate
from aspectsum.metrics.statistics import Sample, margin
from benchmarks.harness import parser, print_table

FOLDER = Path(__file__).parents[1] / "examples" / "losses"
sys.path.append(str(FOLDER))

from guided_attention import GuidedAttention  # noqa: E402
from ranking import Ranking  # noqa: E402
from unlikelihood import OtherAspectsWords  # noqa: E402

#: For one paper, the values that go into a quantity's mean.
Measure = Callable[[ModelOutput, Batch, list[str]], Tensor]


def other_words(output: ModelOutput, batch: Batch, aspects: list[str]) -> Tensor:
    (loss := OtherAspectsWords()).setup(0, aspects)
    return 100 * loss.probabilities(output, batch).sum(dim=-1)[batch.target_aspects >= 0]


def on_highlights(output: ModelOutput, batch: Batch, aspects: list[str]) -> Tensor:
    (loss := GuidedAttention()).setup(0, aspects)
    shares, counted = loss.shares(output, batch)
    return 100 * shares[counted]


def pairs_in_order(output: ModelOutput, batch: Batch, aspects: list[str]) -> Tensor:
    scores = output.score(Ranking().ranked(batch))
    return 100.0 * torch.cat([torch.combinations(row).diff()[:, 0] < 0 for row in scores])


QUANTITIES: dict[str, tuple[str, Measure]] = {
    "unlikelihood": ("probability of the other aspects' words, %", other_words),
    "guided_attention": ("attention on the aspect's highlights, %", on_highlights),
    "ranking": ("pairs of candidates in the right order, %", pairs_in_order),
}


def run(configs: list[str], quantities: list[str], folder: Path, papers: int) -> dict[str, Sample]:
    """Train from the YAML files, and measure the quantities and "nll" with the reference as the decoder's input."""
    with tempfile.TemporaryDirectory() as root:
        arguments = [f"--config={FOLDER / name}.yaml" for name in configs]
        arguments += [f"--data.train.folder={folder}", f"--trainer.default_root_dir={root}"]
        cli = Cli("fit", [*arguments, "--trainer.enable_checkpointing=false", "--trainer.accelerator=cpu"])
        cli.trainer.fit(model := cli.model, cli.datamodule)
    values: dict[str, list[list[float]]] = {name: [] for name in (*quantities, "nll")}
    for example in list(ACLSum(folder, "test"))[:papers]:
        batch = collate([item[0] for item in model.example_encoder.items(example)])
        with torch.no_grad():
            output = model.eval()(batch)
            values["nll"].append((-output.target_log_probs[batch.target_mask]).tolist())
            for name in quantities:
                values[name].append(QUANTITIES[name][1](output, batch, model.aspects).tolist())
    return {name: Sample.of(by_paper) for name, by_paper in values.items()}


def compare(before: Sample, after: Sample) -> list[str]:
    change = Sample(np.subtract(after.values, before.values), before.counts)
    return [f"{before.mean:.2f}", f"{after.mean:.2f}", f"{change.mean:+.2f} ± {margin(change):.2f}"]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("families", nargs="*", default=["pointer", "salas"])
    options.add_argument("--papers", type=int, default=100, help="measure on the first of the test papers")
    arguments = options.parse_args()
    rows, settings = [], (arguments.data / "aclsum", arguments.papers)
    for family in arguments.families:
        without = run([family], list(QUANTITIES), *settings)
        for name, (quantity, _) in QUANTITIES.items():
            found = run([family, name], [name], *settings)
            likelihood = compare(without["nll"], found["nll"])[-1]
            rows.append([family, name, quantity, *compare(without[name], found[name]), likelihood])
    print_table(["Family", "Loss", "Quantity", "Without", "With", "Change, 95%", "Change in NLL"], rows)


if __name__ == "__main__":
    main()
