"""Time `aspectsum summarize zero-shot` from an export to a workbook and a page, against a plain script.

    python -m benchmarks.zero_shot_speed --data DATA --output runs/speed
    python -m benchmarks.zero_shot_speed --data DATA --output runs/speed10 --times 10

Each runs in a process of its own on one thread, and is timed by its CPU time, start-up included. The plain script
embeds every sentence with sentence-transformers, and gives those that aspectsum tagged to transformers' pipeline,
in batches sorted by length. With --times, the export is filled up with distinct sentences of the other corpora, in
rows as long as its own, and the plain script is left out.
"""

import csv
import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from aspectsum.pipeline.scorers.embeddings import ENCODER, SENTIMENT
from aspectsum.text.sentences import sentences
from benchmarks.harness import parser, print_rows
from benchmarks.space import ASPECTS

PLAIN_SCRIPT = f"""
import json, sys
from sentence_transformers import SentenceTransformer
from transformers import pipeline
every, tagged = json.load(open(sys.argv[1]))
SentenceTransformer({ENCODER!r}, device="cpu").encode(every)
pipeline("text-classification", {SENTIMENT!r}, device="cpu")(sorted(tagged, key=len), batch_size=16, truncation=True)
"""


def measure(*arguments: str | Path) -> tuple[float, float]:
    """The CPU seconds and the peak gigabytes of a Python process."""
    one_thread = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    environment = os.environ | one_thread | {"TOKENIZERS_PARALLELISM": "false", "CUDA_VISIBLE_DEVICES": ""}
    process = subprocess.Popen([sys.executable, *arguments], env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The run failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def other_texts(data: Path) -> Iterator[str]:
    yield from pd.read_csv(data / "space/export_dev.csv")["Review"]
    for corpus in ("semeval", "covidet", "qags"):
        for path in sorted((data / corpus).glob("*.jsonl")):
            for record in map(json.loads, path.read_bytes().splitlines()):
                texts = next(record[key] for key in ("text", "documents", "document") if key in record)
                yield from [texts] if isinstance(texts, str) else texts
    for path in sorted(data.glob("aclsum/*.jsonl")):
        for record in map(json.loads, path.read_bytes().splitlines()):
            yield from (text for section in record["sentences"].values() for text in section)
    for pattern in ("bbc/News Articles/*/*.txt", "cnndm/**/*.story"):
        yield from (path.read_text("utf-8", errors="replace") for path in sorted(data.glob(pattern)))
    for path in sorted(data.glob("mred/**/*.csv")):
        yield from pd.read_csv(path).get("text", ())
    for path in sorted(data.glob("wikiasp/**/*.jsonl")):
        yield from (text for line in path.read_bytes().splitlines() for text in json.loads(line)["inputs"])


def filled(rows: list[tuple[str, str]], times: int, data: Path) -> list[tuple[str, str]]:
    """`rows`, and then copies of them under new ids, in which other sentences take the place of the review."""
    seen = {sentence for _, review in rows for sentence in sentences(review)}
    fresh = (s for text in other_texts(data) for s in sentences(text) if s not in seen and not seen.add(s))
    result, owed = list(rows), 0
    for copy in range(1, times):
        for hotel, review in rows:
            owed += len(review)
            taken = []
            while owed > 0 or not taken:
                taken.append(next(fresh))
                owed -= len(taken[-1]) + 1
            result.append((f"{hotel}-{copy}", " ".join(taken)))
    return result


def plain_inputs(rows: list[tuple[str, str]], workbook: Path) -> tuple[list[str], list[str]]:
    """Every sentence, and those that hold a mention of the workbook's second sheet."""
    mentions = defaultdict(list)
    for row, text in pd.read_excel(workbook, sheet_name=1, engine="calamine")[["row", "text"]].itertuples(index=False):
        mentions[row].append(str(text))
    every = [(row, sentence) for row, (_, review) in enumerate(rows, start=2) for sentence in sentences(review)]
    return [text for _, text in every], [text for row, text in every if any(each in text for each in mentions[row])]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--output", type=Path, required=True, help="a folder for the export and the results")
    arguments.add_argument("--times", type=int, default=1)
    options = arguments.parse_args()
    folder = options.output
    folder.mkdir(parents=True, exist_ok=True)
    table = pd.read_csv(options.data / "space/export.csv", dtype=str)
    rows = filled(list(zip(table["Hotel"], table["Review"], strict=True)), options.times, options.data)
    with (folder / "export.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("Hotel", "Review"), *rows])
    print(f"{len(rows):,} rows, {sum(len(review.split()) for _, review in rows):,} words", flush=True)

    command = ["-m", "aspectsum", "summarize", "zero-shot", folder / "export.csv", *(f"--aspect={a}" for a in ASPECTS)]
    command += ["--column=id=Hotel", "--column=document=Review"]
    results = {"aspectsum": measure(*command, "--output", folder / "out.xlsx", "--html", folder / "page.html")}
    if options.times == 1:
        every, tagged = plain_inputs(rows, folder / "out.xlsx")
        print(f"{len(every):,} sentences, of which {len(tagged):,} are tagged", flush=True)
        (folder / "sentences.json").write_text(json.dumps([every, tagged]))
        results["plain script"] = measure("-c", PLAIN_SCRIPT, folder / "sentences.json")
    lines = [(name, f"{seconds:.0f}", f"{peak:.2f}") for name, (seconds, peak) in results.items()]
    print_rows(["", "CPU seconds", "Peak GB"], lines)


if __name__ == "__main__":
    main()
