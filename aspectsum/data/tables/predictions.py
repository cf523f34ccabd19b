"""A system's predictions as training data: the files that `summarize`, `predict` and `test` write."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from aspectsum.data.example import Example, Part, Summary, parse_parts
from aspectsum.data.tables.files import Numbered
from aspectsum.data.tables.results import is_results_header, without_apostrophe
from aspectsum.data.tables.sheets import Rows
from aspectsum.errors import InputError, located


def is_prediction(record: Mapping[str, Any]) -> bool:
    return record.keys() >= {"parts", "absent"} and "summary" not in record


def predicted_parts(record: Mapping[str, Any]) -> list[Part]:
    """What was written, and a blank part for each absent aspect. An input that failed tells nothing of either."""
    if record.get("error"):
        return []
    absent = Example("-", aspects=record.get("absent")).aspects or ()
    return [*parse_parts(record["parts"], "parts"), *(Part(aspect, "") for aspect in absent)]


def as_example(summary: Summary) -> Example:
    return Example(summary.documents, predicted_parts(summary.to_json()), id=summary.id)


def holds_predictions(rows: Rows) -> bool:
    """Whether it is a table or a JSON Lines file as a command wrote it."""
    return is_results_header(rows.header or ()) or (rows.form != "cells" and is_prediction(rows.first()))


def require_documents(rows: Rows) -> None:
    """Refuse predictions that lack their inputs, and say how to bring the two together."""
    if holds_predictions(rows) and "documents" not in rows.first():
        raise InputError(
            f"{rows.name}: it has summaries, but not their documents. Write predictions with --output FILE.jsonl, "
            "or join this one to its documents: aspectsum.data.Table(DOCUMENTS, summaries=THIS_FILE)."
        )


def as_table(rows: Rows) -> Rows:
    """Predictions as rows of `id`, `aspect` and `summary`, with each text as the model wrote it."""

    def flattened() -> Iterator[Numbered]:
        for number, record in rows.records:
            with located(rows.place(number)):
                parts = predicted_parts({"parts": None} | record)
            for part in parts:
                yield number, {"id": record.get("id"), "aspect": part.aspect, "summary": part.text}

    if not is_results_header(rows.header or ()):
        return dataclasses.replace(rows, records=flattened(), header=["id", "aspect", "summary"])
    cells = ((number, {key: without_apostrophe(cell) for key, cell in row.items()}) for number, row in rows.records)
    return dataclasses.replace(rows, records=cells)
