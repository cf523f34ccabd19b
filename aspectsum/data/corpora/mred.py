"""MReD (Shen, Cheng, Zhou, Bing, You and Si, 2022): ICLR reviews, and meta-reviews with a label on each sentence."""

import itertools
import logging
import re
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from aspectsum.data.corpora import checksums
from aspectsum.data.corpora.articles import SplitName
from aspectsum.data.corpora.published import Published
from aspectsum.data.example import Example, Part, join
from aspectsum.data.tables.files import Numbered, read_lines
from aspectsum.data.tables.sources import open_rows
from aspectsum.errors import InputError, located

log = logging.getLogger(__name__)

# The publisher's files keep the papers whose meta-review has this many words.
_WORDS = range(20, 401)


class MReD(Published):
    """One split of MReD, in the layout of github.com/Shen-Chenhui/MReD.

    Args:
        folder: The folder that holds `full_data_info.txt`. By default the files are downloaded.
        split: Which papers to read.
        source: How the publisher combined a paper's reviews. `longest` holds the longest alone.
        control: The request has a label for each sentence, one for each run of sentences, or none.
        skip_malformed: Leave out, with a warning, a paper that cannot be read. Otherwise it is an error.
    """

    url = checksums.MRED

    def __init__(
        self,
        folder: Path | None = None,
        split: SplitName | None = None,
        source: Literal["concat", "rate_concat", "merge", "rate_merge", "longest"] = "rate_concat",
        control: Literal["sent-ctrl", "seg-ctrl", "uncontrolled"] = "sent-ctrl",
        skip_malformed: bool = False,
    ) -> None:
        super().__init__(folder, split)
        self.source = source
        self.control = control
        self.skip_malformed = skip_malformed

    def names(self) -> list[str]:
        if self.control == "uncontrolled":
            table = f"filtered_uncontrolled_data/{self.split}_{self.source}.csv"
        else:
            table = f"filtered_controlled_data/{self.split}_{self.source}_{self.control}.csv"
        return [f"summarization/abstractive/{table}", "full_data_info.txt", f"classification/data/{self.split}.txt"]

    def __iter__(self) -> Iterator[Example]:
        table, info, sentences = self.source_files()
        papers, labelled = self._papers(info), self._labelled_sentences(sentences)
        rows = _rows(table)
        if len(rows) != len(papers):
            raise InputError(f"{table} has {len(rows)} rows, but full_data_info.txt lists {len(papers)} papers.")
        for paper, (number, row) in zip(papers, rows, strict=True):
            try:
                yield self._example(paper, row, labelled.get(paper, []), f"{table}, row {number}")
            except InputError as error:
                self._malformed(error)

    def _example(self, paper: str, row: dict[str, str], labelled: list[Part], origin: str) -> Example:
        with located(origin):
            parts = align(labelled, row["summary"])
            if self.control == "seg-ctrl":
                runs = itertools.groupby(parts, key=lambda part: part.aspect)
                parts = [Part(aspect, join(list(run))) for aspect, run in runs]
            request = () if self.control == "uncontrolled" else None
            return Example(self._reviews(row["text"]), parts, aspects=request, id=paper, origin=origin)

    def _malformed(self, error: InputError) -> None:
        if not self.skip_malformed:
            way_on = "To skip such rows, set the corpus's skip_malformed, as in --data.train.skip_malformed true."
            raise InputError(f"{error}\n{way_on}") from None
        log.warning(f"{error} It is skipped.")

    def _reviews(self, text: str) -> list[str]:
        if self.control != "uncontrolled":
            text = text.partition("==>")[2]
        text = text.strip().removeprefix("==>")  # a third of the controlled rows have the arrow twice
        return [re.sub(r" ?<sep> ?", "\n", review) for review in text.split("<REVBREAK>")]

    def _papers(self, path: Path) -> list[str]:
        rows = _fields(path, count=12)
        return [row[1] for row in rows if row[0] == self.split and row[9].isdigit() and int(row[9]) in _WORDS]

    def _labelled_sentences(self, path: Path) -> dict[str, list[Part]]:
        papers: dict[str, list[Part]] = {}
        for paper, sentence, label in _fields(path, count=3, malformed=self._malformed):
            papers.setdefault(paper, []).append(Part(label, sentence))
        return papers


def align(labelled: list[Part], reference: str) -> list[Part]:
    """Cut `reference`, between its words, into the parts of `labelled`, which may spell it a little differently."""
    if not labelled or _letters(join(labelled)) != _letters(reference):
        raise InputError("the summary is not made of this paper's sentences in classification/data.")
    words = deque(reference.split())
    parts, owed = [], 0
    for part in labelled[:-1]:
        taken = []
        owed += len(_letters(part.text))
        while owed > 0:
            taken.append(words.popleft())
            owed -= len(_letters(taken[-1]))
        for _ in itertools.takewhile(lambda word: not _letters(word), reversed(part.text.split())):
            if words and not _letters(words[0]):
                taken.append(words.popleft())
        parts.append(Part(part.aspect, " ".join(taken)))
    return [*parts, Part(labelled[-1].aspect, " ".join(words))]


def _letters(text: str) -> str:
    """What labelled sentences and references agree in: they differ in case, stops, spaces and <sep>."""
    return re.sub(r"<sep>|[\W_]", "", text).lower()


def _rows(path: Path) -> list[Numbered]:
    rows = open_rows(path, ("text", "summary"), None)
    if not {"text", "summary"} <= set(rows.header or ()):
        raise InputError(f"{path}: the header must name the columns 'text' and 'summary'.")
    return [(number, {"text": "", "summary": ""} | row) for number, row in rows.filled()]


def _fields(path: Path, count: int, malformed: Callable[[InputError], None] | None = None) -> Iterator[list[str]]:
    for number, line in enumerate(read_lines(path), start=1):
        if line.strip():
            fields = line.strip().split("\t")
            if len(fields) == count:
                yield fields
                continue
            error = InputError(f"{path}, line {number}: expected {count} fields between tabs, not {len(fields)}.")
            if malformed is None:
                raise error
            malformed(error)
