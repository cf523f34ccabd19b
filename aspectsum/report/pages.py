"""One self-contained HTML page that shows a summary beside its source."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

from aspectsum.data.example import LEAST_SUPPORT, Citation, Example, Part, Summary
from aspectsum.data.grounding import SourceIndex, quotations
from aspectsum.data.scored import ScoredText
from aspectsum.errors import InputError
from aspectsum.report.chart import Chart
from aspectsum.report.notes import origin_note, unread_note
from aspectsum.report.rendering import Page, aspect_style, render
from aspectsum.text.markup import mask_markup, plain_text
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
        model: Scores the words. It is not asked if the summary has tags. With neither, the source has no colours.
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
    if scores is None and summary and summary.tags:
        scores = _scores_of_tags(summary)
    elif scores is None and model is not None:
        try:
            scores = model.score_words(texts)
        except InputError as error:
            note = str(error)
    source = _Source.of(texts, evidence, scores)
    about = {aspect: scores.about(aspect) for aspect in scores.aspects} if scores else {}
    labels: list[list[str]] = [[] for _ in source.citations]
    for aspect, indices in about.items():
        for index in indices:
            labels[index].append(aspect)
    aspects = dict.fromkeys([*about, *(part.aspect for part in parts if part.aspect)])
    return render(
        "page",
        title=title or ("Summary" if summary else "Segments"),
        summary=summary,
        parts=[(part, _claims(part, source, evidence), origin_note(part, parts)) for part in parts],
        unread=summary and unread_note(summary),
        documents=[(names[index], paragraphs) for index, paragraphs in source.paragraphs()],
        sentences=[citation.quote(texts) for citation in source.citations],
        words=sum(len(text.split()) for text in texts),
        labels=labels,
        about=about,
        styles={aspect: aspect_style(n) for n, aspect in enumerate(aspects)},
        chart=scores and Chart.of(scores),
        note=note,
    )


@dataclass
class _Claim:
    """A sentence of the summary. Its `pieces` are in turn supported and unsupported."""

    pieces: list[str]
    sources: list[int]
    has_failed: bool = False

    @property
    def unsupported(self) -> list[str]:
        return self.pieces[1::2]


@dataclass
class _Source:
    """The documents, cut into sentences or, by a scorer that cuts them itself, into clauses."""

    texts: Sequence[str]
    citations: Sequence[Citation]

    @classmethod
    def of(cls, texts: Sequence[str], evidence: SourceIndex, scores: ScoredText | None) -> Self:
        if scores is None or (not scores.citations and list(scores.sentences) == evidence.sentences):
            return cls(texts, evidence.citations)
        citations = [each for each in scores.citations or () if each.document < len(texts)]
        if [plain_text(each.quote(texts)) for each in citations] != list(scores.sentences):
            raise InputError("The scores or the tags are those of another text. Pass the same documents.")
        return cls(texts, citations)

    def within(self, cited: Citation) -> range:
        """The indices of the sentences that overlap `cited`."""
        first = bisect.bisect_right(self.citations, (cited.document, cited.start), key=lambda c: (c.document, c.end))
        return range(first, bisect.bisect_left(self.citations, (cited.document, cited.end)))

    def paragraphs(self) -> Iterator[tuple[int, list[list[tuple[str, int]]]]]:
        """Each document's paragraphs. A paragraph has, for each sentence, the text before it and its index."""
        for document, cited in itertools.groupby(enumerate(self.citations), lambda pair: pair[1].document):
            paragraphs: list[list[tuple[str, int]]] = []
            end = 0
            for index, citation in cited:
                gap, end = self.texts[document][end : citation.start], citation.end
                if not paragraphs or gap.count("\n") > 1 or len(paragraphs[-1]) == _PARAGRAPH_SENTENCES:
                    paragraphs.append([(_between(gap).lstrip(), index)])
                else:
                    paragraphs[-1].append((_between(gap), index))
            yield document, paragraphs


def _between(gap: str) -> str:
    """What lies between two sentences is space or markup. Between two clauses it may be a comma and a "but"."""
    return re.sub(r"\s+", " ", mask_markup(gap)) if gap.strip() else gap


def _claims(part: Part, source: _Source, evidence: SourceIndex) -> list[_Claim]:
    """A quotation may be a clause, so it is cut as it was cited. Any other text is cut into sentences."""
    if quotes := quotations(part, source.texts):
        return [_Claim([quote], [*source.within(cited)]) for quote, cited in zip(quotes, part.sources, strict=True)]
    claims, checked = [], {each.text: each for each in part.checked_sentences}
    for sentence in sentences(part.text):
        cuts = [0, *itertools.chain(*evidence.unsupported(sentence)), len(sentence)]
        pieces = [sentence[start:end] for start, end in itertools.pairwise(cuts)]
        result = checked.get(sentence)
        cited = result.sources if result else [evidence.citations[index] for index in evidence.sources(sentence)]
        has_failed = result is not None and result.support < LEAST_SUPPORT
        claims.append(_Claim(pieces, [index for each in cited for index in source.within(each)], has_failed))
    return claims


class _Tags(ScoredText):
    """Scores of 1 and 0, by which a clause has several aspects or none."""

    def about(self, aspect: str | None) -> list[int]:
        return self.sentence_scores(aspect or "").nonzero()[0].tolist()


def _scores_of_tags(summary: Summary) -> ScoredText | None:
    tags = summary.tags
    named = [*(part.aspect for part in summary.parts), *(aspect for tag in tags for aspect in tag.aspects)]
    aspects = [*dict.fromkeys(filter(None, named))]
    rows = ([float(aspect in tag.aspects) for aspect in aspects] for tag in tags)
    scores = _Tags.by_sentence([tag.text for tag in tags], aspects, rows)
    return replace(scores, citations=[tag.source for tag in tags]) if aspects else None
