"""ACLSum (Takeshita and others, 2024): NLP papers, with a summary and highlights for each of three aspects."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from aspectsum.data.corpora import checksums
from aspectsum.data.corpora.articles import SplitName
from aspectsum.data.corpora.published import Published, layout_of
from aspectsum.data.example import Example, Part
from aspectsum.data.tables.files import read_records

_ASPECTS = ("challenge", "approach", "outcome")
_SECTIONS = ("abstract", "introduction", "conclusion")


class ACLSum(Published):
    """One split of github.com/sobamchan/aclsum. The documents are a paper's abstract, introduction and conclusion.

    `segments` are their sentences, labelled by the annotators' highlights. A sentence that was highlighted for
    two aspects stands there twice in a row, once with each.

    Args:
        folder: The folder that holds `train.jsonl`, `val.jsonl` and `test.jsonl`. By default they are downloaded.
        split: Which papers to read.
    """

    url = checksums.ACLSUM

    def __init__(self, folder: Path | None = None, split: SplitName | None = None) -> None:
        super().__init__(folder, split)

    def names(self) -> list[str]:
        return [f"{self.split}.jsonl"]

    def __iter__(self) -> Iterator[Example]:
        path = self.path
        for number, paper in read_records(path):
            origin = f"{path}, line {number}"
            with layout_of("ACLSum", origin):
                documents = ["\n".join(paper["sentences"][section]) for section in _SECTIONS]
                summary = {aspect: paper["summary"][aspect] for aspect in _ASPECTS}
                example = Example(documents, summary, segments=list(_segments(paper)), id=paper["id"], origin=origin)
            yield example


def _segments(paper: dict[str, Any]) -> Iterator[Part]:
    for section in _SECTIONS:
        highlights = (paper["highlights"][aspect][section] for aspect in _ASPECTS)
        for sentence, *marks in zip(paper["sentences"][section], *highlights, strict=True):
            parts = [Part(aspect, sentence) for aspect, mark in zip(_ASPECTS, marks, strict=True) if int(mark)]
            yield from parts or [Part(None, sentence)]
