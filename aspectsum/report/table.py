"""One self-contained HTML page for a whole table of inputs: products by aspects, and the reviews behind each cell.

The page holds its content as JSON, and its script draws only what is on view. The table's rows come first, and
each product's documents follow in an element of their own, which is parsed when that product is opened.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from aspectsum.data.example import COUNTS, LEAST_SUPPORT, Example, Part, Summary, by_aspect, join
from aspectsum.data.grounding import quotations
from aspectsum.data.tables.results import OtherText
from aspectsum.report.notes import origin_note, unread_note
from aspectsum.report.rendering import Page, aspect_style, render, to_json
from aspectsum.text.strings import whole_characters

_PREVIEW_CHARACTERS = 140
_SIGNS = {"positive": "+", "negative": "-"}


def overview(pairs: Iterable[tuple[Example | None, Summary]], *, title: str | None = None) -> Page:
    """A sortable table of inputs by aspects, from which each input's summaries and their sources can be opened.

    Args:
        pairs: Each input with its summary. They are read once. The input is None where it could not be read.
    """
    table = _Table()
    details = [to_json(table.add(example, summary)) for example, summary in pairs]
    has_counts = any(isinstance(cell, list) for row in table.rows for cell in row["cells"].values())
    index = {
        "aspects": [{"name": name, "style": aspect_style(number)} for name, number in table.aspects.items()],
        "rows": table.rows,
        "hasCounts": has_counts,
        "otherShare": table.other.share,
    }
    return render(
        "overview",
        title=title or "Summaries",
        index=to_json(index),
        details=details,
        documents=sum(row["documents"] for row in table.rows),
        errors=sum(bool(row["error"]) for row in table.rows),
        has_counts=has_counts,
        has_polarity=table.has_polarity,
        other_share=table.other.share,
        other_topics=table.other.topics,
    )


@dataclass
class _Table:
    """What the first view shows, gathered one input at a time.

    Attributes:
        aspects: The number of each one's column. None stands for a summary without labels.
    """

    aspects: dict[str | None, int] = field(default_factory=dict)
    rows: list[dict[str, Any]] = field(default_factory=list)
    has_polarity: bool = False
    other: OtherText = field(default_factory=OtherText)

    def add(self, example: Example | None, summary: Summary) -> dict[str, Any]:
        """Add the input's row, and return what is shown when it is opened."""
        documents = list(map(whole_characters, example.given)) if example else []
        parts = {self._column(aspect): group for aspect, group in by_aspect(summary.parts).items()}
        self.has_polarity |= any(part.positive is not None for part in summary.parts)
        self.other.add(example, summary)
        self.rows.append(
            {
                "name": summary.id or (example and example.id) or f"Input {len(self.rows) + 1}",
                "documents": len(example.documents) if example else 0,
                "cells": {column: _cell(group) for column, group in parts.items()},
                "otherShare": summary.other_share,
                "error": summary.error,
            }
        )
        return {
            "parts": [_part(column, group, summary, documents) for column, group in parts.items()],
            "unread": unread_note(summary),
            "absent": list(map(self._column, summary.absent)),
            "topics": summary.other_topics,
            "documents": documents,
            "rows": example.rows if example else [],
            # Each is [document, start, end, sign, column, ...]. There are too many to give their fields names.
            "tags": [
                [*tag.source, _SIGNS.get(tag.polarity or "", ""), *map(self._column, tag.aspects)]
                for tag in summary.tags
            ],
        }

    def _column(self, aspect: str | None) -> int:
        return self.aspects.setdefault(aspect, len(self.aspects))


def _cell(parts: Sequence[Part]) -> list[int | None] | str:
    """The counts, or from a model that does not count, the start of the text."""
    if parts[0].mentions is not None:
        return [getattr(parts[0], name) for name in COUNTS]
    text = ("⚠ " if _warnings(parts) else "") + join(parts)
    return text if len(text) <= _PREVIEW_CHARACTERS else text[:_PREVIEW_CHARACTERS].rsplit(" ", 1)[0] + "…"


def _part(column: int, parts: Sequence[Part], summary: Summary, documents: Sequence[str]) -> dict[str, Any]:
    return {
        "column": column,
        "texts": [text for part in parts for text in quotations(part, documents) or [part.text]],
        "isQuotation": all(part.is_quotation for part in parts),
        "sources": [source for part in parts for source in part.sources if source.document < len(documents)],
        "notes": list(dict.fromkeys(filter(None, (origin_note(part, summary.parts) for part in parts)))),
        "warnings": _warnings(parts),
    }


def _warnings(parts: Sequence[Part]) -> list[str]:
    lacking = [f"Not in the source: {', '.join(part.unsupported)}" for part in parts if part.unsupported]
    failed = [each.text for part in parts for each in part.checked_sentences if each.support < LEAST_SUPPORT]
    if failed:
        return [*lacking, *(f"Not supported by the source: {text}" for text in failed)]
    fails = any(part.is_supported is False and not part.unsupported for part in parts)
    return lacking + (["Not supported by the source"] if fails else [])
