"""Small model-written corpora in the publishers' layouts."""

import csv
import hashlib
import itertools
import json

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


def write_wikiasp(folder, domain="Plant", articles=4):
    """Each article has two sources, and a section with no text."""
    for split in ("train", "valid", "test"):
        records = (
            {
                "exid": f"{split}-1-{n}",
                "inputs": [f"< EOT > {split} fern {n} is tall .", "it likes shade . < EOT > people brew it ."],
                "targets": [["description", f"fern {n} is tall ."], ["ecology", ""], ["uses", "it makes a tea ."]],
            }
            for n in range(articles)
        )
        _json_lines(folder / domain / f"{split}.jsonl", records)
    return folder


def write_aclsum(folder, papers=4):
    """Each paper has a sentence that is highlighted for no aspect, and one that is for two."""
    for split in ("train", "val", "test"):
        records = (
            {
                "id": f"{split}-{n}",
                "summary": {"challenge": "Parsers are slow.", "approach": "They prune.", "outcome": "It is fast."},
                "sentences": {
                    "abstract": ["Parsing is slow .", "We prune , and gain speed ."],
                    "introduction": [f"This is {split} paper {n}"],
                    "conclusion": ["Pruning pays ."],
                },
                "highlights": {
                    "challenge": {"abstract": [1, 0], "introduction": [0], "conclusion": [0]},
                    "approach": {"abstract": [0, 1], "introduction": [0], "conclusion": [0]},
                    "outcome": {"abstract": [0, 1], "introduction": [0], "conclusion": [1]},
                },
            }
            for n in range(papers)
        )
        _json_lines(folder / f"{split}.jsonl", records)
    return folder


def _json_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def story(topic, number, sentences):
    """Every sentence has ten words, and says which article it is from and where it stands."""
    return [f"Story {topic} {number} has sentence {n} on the usual things." for n in range(sentences)]


def write_bbc(folder, per_topic=12):
    for topic in ("business", "sport", "tech"):
        for kind in ("News Articles", "Summaries"):
            (folder / kind / topic).mkdir(parents=True)
        for number in range(per_topic):
            lines = story(topic, number, 10 + number)
            text = f"Title {topic} {number}\n\n" + "\n\n".join(lines)
            (folder / "News Articles" / topic / f"{number:03}.txt").write_text(text)
            (folder / "Summaries" / topic / f"{number:03}.txt").write_text("".join(lines[:2]))
    return folder


def write_cnndm(folder, per_section=12):
    """Stories of 50 to 1,150 words, in the six sections and in one that MA-News leaves out."""
    addresses = {
        "cnn": "http://www.cnn.com/2015/04/01/{}/{}/index.html",
        "dailymail": "http://www.dailymail.co.uk/{}/article-{}/Title.html",
    }
    sections = {"cnn": ["showbiz", "tech", "football", "politics"], "dailymail": ["health", "news", "travel"]}
    (folder / "url_lists").mkdir(parents=True)
    for offset, split in enumerate(("train", "val", "test")):
        urls = []
        for publisher, own in sections.items():
            (folder / publisher / "stories").mkdir(parents=True, exist_ok=True)
            for section, index in itertools.product(own, range(per_section)):
                number = 100 * offset + index
                urls.append(f"http://web.archive.org/web/2015id_/{addresses[publisher].format(section, number)}")
                text = "\n\n".join(
                    [*story(section, number, 5 + 10 * index), "@highlight", "First", "@highlight", "Second"]
                )
                (folder / publisher / "stories" / f"{hashlib.sha1(urls[-1].encode()).hexdigest()}.story").write_text(
                    text
                )
        (folder / f"url_lists/all_{split}.txt").write_text("\n".join(urls))
    return folder
