"""The pointer-generator's defaults, one changed at a time, each trained for equally long on examples/bbc.yaml.

They are scored on validation mixes. studies/bbc.yaml compares the systems on the test mixes.
"""

from pathlib import Path
from typing import Any

import torch
import yaml

from aspectsum import AspectDataModule, PointerGenerator
from aspectsum.data import Mixture
from aspectsum.mechanisms import EncoderAttention
from benchmarks.harness import Stopwatch, parser, print_table, quiet_trainer

RECIPE = yaml.safe_load((Path(__file__).parents[1] / "examples/bbc.yaml").read_text())["data"]
# Evidence and quotations would hide what a change to the network does.
NETWORK_ALONE: dict[str, Any] = {"evidence": None, "checker": None, "scored_plans": "given"}
VARIANTS: dict[str, dict[str, Any]] = {
    "Default": {},
    "With input feeding": {"input_feeding": True},
    "Without continuation": {"continuation": False},
    "The gate as printed": {"mechanisms": [EncoderAttention(as_printed=True)]},
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--documents", type=int, default=100)
    options.add_argument("--seconds", type=int, default=60, help="train each for about this long")
    arguments = options.parse_args()
    train = Mixture(**RECIPE["train"]["init_args"] | {"articles": arguments.data / "bbc", "size": 1000})
    rows = []
    for name, settings in VARIANTS.items():
        data, watch = AspectDataModule(train, batch_size=RECIPE["batch_size"]), Stopwatch()
        quiet_trainer(max_steps=12, callbacks=[watch]).fit(PointerGenerator(**NETWORK_ALONE, **settings), data)
        torch.manual_seed(0)
        model = PointerGenerator(**NETWORK_ALONE, **settings)
        quiet_trainer(max_steps=round(arguments.seconds / watch.step_seconds())).fit(model, data)
        held_out = AspectDataModule(test=train.of("val", arguments.documents))
        [logged] = quiet_trainer().test(model, held_out, verbose=False)
        scores = {key.removeprefix("test/"): score for key, score in logged.items()}
        rouge = " / ".join(f"{scores[f'given_plan/per_aspect/rouge{n}']:.1f}" for n in ("1", "2", "L", "Lsum"))
        rest = scores["given_plan/on_aspect"], scores["segmentation/present/sentence_accuracy"]
        rows.append([name, rouge, *(f"{score:.2f}" for score in rest)])
    print_table(["", "ROUGE-1/2/L/Lsum", "On aspect", "Sentence accuracy"], rows)


if __name__ == "__main__":
    main()
