"""One self-contained HTML page that shows a summary beside its source."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from aspectsum.data.example import Example, Summary
from aspectsum.data.grounding import SourceIndex
from aspectsum.data.scored import ScoredText
from aspectsum.errors import InputError
from aspectsum.report.chart import Chart
from aspectsum.report.rendering import Page, aspect_style, render
from aspectsum.text.sentences import sentences
from aspectsum.text.strings import whole_characters

# A browser lays out and repaints a paragraph as a whole, so a long one is cut.
_PARAGRAPH_SENTENCES = 50


class Scorer(Protocol):
    def score_words(self, documents: Sequence[str]) -> ScoredText: ...


def page(
    documents: str | Sequence[str],
    summary: Summary | None = None,
    model: Scorer | None = None,
    *,
    scores: ScoredText | None = None,
    names: Sequence[str] | None = None,
    title: str | None = None,
) -> Page:
    """The documents, coloured by aspect, and a summary whose sentences light up their sources.

    Args:
        model: Scores the words. Without one that can, and without `scores`, the source has no colours.
        scores: What `model.score_words(documents, aspects)` gave, to use instead.
        names: A heading for each document.
    """
    texts = list(map(whole_characters, Example(documents).given))
    if names is None:
        names = [f"Document {number}" for number in range(1, len(texts) + 1)]
    if len(names) != len(texts):
        raise InputError(f"There are {len(names)} names for {len(texts)} documents. Give one for each.")
    parts = summary.parts if summary else []
    evidence = SourceIndex(texts, (part.text for part in parts))
    note = ""
    if scores is None and model is not None:
        try:
            scores = model.score_words(texts)
        except InputError as error:
            note = str(error)
    if scores and list(scores.sentences) != evidence.sentences:
        raise InputError("The scores are those of another text. Pass score_words the same documents.")
    labels = scores.sentence_labels(scores.aspects) if scores else []
    aspects = dict.fromkeys([*(scores.aspects if scores else ()), *(part.aspect for part in parts if part.aspect)])
    return render(
        "page",
        title=title or ("Summary" if summary else "Segments"),
        summary=summary,
        parts=[(part.aspect, [_Claim.of(each, evidence) for each in sentences(part.text)]) for part in parts],
        documents=[(names[index], paragraphs) for index, paragraphs in _documents(texts, evidence)],
        sentences=evidence.sentences,
        words=sum(len(text.split()) for text in texts),
        labels=labels,
        counts=Counter(labels),
        styles={aspect: aspect_style(n) for n, aspect in enumerate(aspects)},
        chart=scores and Chart.of(scores),
        note=note,
    )


@dataclass
class _Claim:
    """A sentence of the summary. Its `pieces` are in turn supported and unsupported."""

    pieces: list[str]
    sources: list[int]

    @property
    def unsupported(self) -> list[str]:
        return self.pieces[1::2]

    @classmethod
    def of(cls, sentence: str, evidence: SourceIndex) -> "_Claim":
        cuts = [0, *itertools.chain(*evidence.unsupported(sentence)), len(sentence)]
        return cls([sentence[start:end] for start, end in itertools.pairwise(cuts)], evidence.sources(sentence))


def _documents(texts: Sequence[str], evidence: SourceIndex) -> Iterator[tuple[int, list[list[tuple[str, int]]]]]:
    """Each document's paragraphs. A paragraph has, for each sentence, the space before it and its index."""
    for document, own in itertools.groupby(enumerate(evidence.citations), lambda pair: pair[1].document):
        paragraphs: list[list[tuple[str, int]]] = []
        end = 0
        for index, citation in own:
            space, end = texts[document][end : citation.start], citation.end
            if not paragraphs or space.count("\n") > 1 or len(paragraphs[-1]) == _PARAGRAPH_SENTENCES:
                paragraphs.append([("", index)])
            else:
                paragraphs[-1].append((space, index))
        yield document, paragraphs
