"""`aspectsum score` beside a plain rouge-score loop, on MReD's published extractive outputs. Start-up is not timed."""

from functools import partial
from pathlib import Path
from statistics import fmean

from rouge_score.rouge_scorer import RougeScorer

from aspectsum.cli.score import score_files
from aspectsum.metrics import rouge
from benchmarks.harness import parser, print_table, timed

NAMES = rouge.NAMES[:3]


def plain_loop(predictions: Path, references: Path) -> dict[str, float]:
    """It leaves out ROUGE-Lsum, which `score` computes too."""
    scorer = RougeScorer(NAMES, use_stemmer=True)
    with predictions.open(encoding="utf-8") as written, references.open(encoding="utf-8") as wanted:
        scores = list(map(scorer.score, wanted, written))
    return {name: 100 * fmean(score[name].fmeasure for score in scores) for name in NAMES}


def main() -> None:
    folder = parser(__doc__).parse_args().data / "mred/summarization/extractive"
    rows = []
    for system in ("mmr", "lexrank", "textrank"):
        files = folder / f"code/{system}_model/{system}_base.result", folder / "data/target/filtered_test.target"
        rouge._stem.cache_clear()
        rouge._read.cache_clear()
        (ours, scores), (theirs, peer) = (timed(partial(score, *files)) for score in (score_files, plain_loop))
        figures = [" / ".join(f"{each[name]:.4f}" for name in NAMES) for each in (scores, peer)]
        rows.append(
            [system, figures[0], figures[0] == figures[1], f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"]
        )
    print_table(["Outputs", "ROUGE-1/2/L", "Equal", "aspectsum, s", "rouge-score, s", "Ratio"], rows)


if __name__ == "__main__":
    main()
