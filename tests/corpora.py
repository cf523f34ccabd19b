"""Small model-written corpora in the publishers' layouts."""

import csv

MRED_SOURCES = ("concat", "rate_concat", "merge", "rate_merge", "longest")
_SENTENCES = [
    ("It studies graphs, eg trees. <sep>", "abstract"),
    ("the proofs hold", "strength"),
    ("They are  short .", "strength"),
    ("--", "misc"),
    ("Accept.", "decision"),
]
MRED_SUMMARY = "It studies <sep> graphs, e.g. trees. <sep> The proofs hold. They are short . -- Accept."


def write_mred(folder, papers=4):
    """Each split has `papers` papers, and before them one whose meta-review is too short to be in the tables."""
    (folder / "classification/data").mkdir(parents=True)
    info = []
    for split in ("train", "val", "test"):
        ids = [f"{split}-{number}" for number in range(papers + 1)]
        info += ["\t".join([split, id, *"xxxxxxx", "30" if n else "19", "[]", "[]"]) for n, id in enumerate(ids)]
        labelled = ("".join(f"{id}\t{text}\t{label}\n" for text, label in _SENTENCES) for id in ids)
        (folder / f"classification/data/{split}.txt").write_text("\n".join(labelled))
        reviews = [f"Paper {n}: a ==> b | c <sep> Good. <REVBREAK> Fine." for n in range(1, papers + 1)]
        for source in MRED_SOURCES:
            _table(folder, f"filtered_uncontrolled_data/{split}_{source}.csv", reviews)
            for control in ("sent-ctrl", "seg-ctrl"):
                texts = [f"abstract | strength {' ==> ' * (1 + n % 2)}{text}" for n, text in enumerate(reviews)]
                _table(folder, f"filtered_controlled_data/{split}_{source}_{control}.csv", texts)
    (folder / "full_data_info.txt").write_text("\n".join(info))
    return folder


def _table(folder, name, texts):
    path = folder / "summarization/abstractive" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "summary"), *((text, MRED_SUMMARY) for text in texts)])
