"""ACLSum (Takeshita and others, 2024): NLP papers, with a summary and highlights for each of three aspects."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from aspectsum.data.corpora.published import layout_of
from aspectsum.data.corpus import Corpus
from aspectsum.data.example import Example, Part
from aspectsum.data.files import read_records
from aspectsum.errors import require_one_of

_ASPECTS = ("challenge", "approach", "outcome")
_SECTIONS = ("abstract", "introduction", "conclusion")


class ACLSum(Corpus):
    """One split of github.com/sobamchan/aclsum. The documents are a paper's abstract, introduction and conclusion.

    `segments` are their sentences, labelled by the annotators' highlights. A sentence that was highlighted for
    two aspects stands there twice in a row, once with each.

    Args:
        folder: The folder that holds `train.jsonl`, `val.jsonl` and `test.jsonl`.
        split: Which papers to read.
    """

    def __init__(self, folder: Path, split: Literal["train", "val", "test"]) -> None:
        require_one_of(("train", "val", "test"), split=split)
        self.init_args["folder"] = Path(folder)
        self.path = Path(folder) / f"{split}.jsonl"

    def files(self) -> Sequence[Path]:
        return [self.path]

    def __iter__(self) -> Iterator[Example]:
        (path,) = self.files()
        for number, paper in read_records(path):
            origin = f"{path}, line {number}"
            with layout_of("ACLSum", origin):
                # No sentence of ours runs over a line break, so none spans two of the annotators'.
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
