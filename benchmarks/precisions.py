"""Both families for 200 steps in each precision. The half precisions' losses should be finite, and follow fp32's."""

from typing import Any

import pytorch_lightning as pl
import torch

from aspectsum import AspectDataModule, PointerGenerator, Salas
from aspectsum.data import ProductReviews
from benchmarks.harness import parser, print_table, quiet_trainer


class Losses(pl.Callback):
    def __init__(self) -> None:
        self.values: list[torch.Tensor] = []

    def on_train_batch_end(self, trainer: Any, model: Any, outputs: Any, *arguments: Any) -> None:
        self.values.append(outputs["loss"].detach())


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--backbone", default="facebook/bart-base")
    options.add_argument("--steps", type=int, default=200)
    arguments = options.parse_args()
    rows = []
    for family, settings in ((Salas, [arguments.backbone]), (PointerGenerator, [])):
        for precision in ("32-true", "bf16-mixed", "16-mixed"):
            torch.manual_seed(0)
            losses = Losses()
            trainer = quiet_trainer(max_steps=arguments.steps, precision=precision, callbacks=[losses])
            trainer.fit(family(*settings), AspectDataModule(ProductReviews(2000)))
            rows.append(
                [family.__name__, precision, *(f"{part.mean():.3f}" for part in torch.stack(losses.values).chunk(4))]
            )
    print_table(["Model", "Precision", *(f"Mean loss, quarter {number}" for number in range(1, 5))], rows)


if __name__ == "__main__":
    main()
