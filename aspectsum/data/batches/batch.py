"""Encoded examples, and the padded batches that networks and losses receive."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Protocol, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from aspectsum.data.example import Example, Part, View
from aspectsum.devices import to_device

Ids = NDArray[np.int32]
Unit = Literal["tokens", "examples", "labelled_tokens", "labelled_examples"]

#: In place of an aspect's index: a token or a slot that has none.
NO_ASPECT = -1


class RowText(Protocol):
    """The text behind a row. Nothing of it is computed until a loss asks."""

    @property
    def view(self) -> View:
        """The example, and the parts that are this row's target."""

    def sentences(self, with_request: bool) -> tuple[list[str], Ids]:
        """The sentences that the row reads, whole or in part, and for each source token its index in them, or -1."""

    def tokenize(self, text: str) -> Ids:
        """Without special tokens."""

    def rows_for(self, summaries: Sequence[Any]) -> list["Encoded"]:
        """A row with each of these summaries as its target."""


@dataclass(slots=True)
class Encoded:
    """One row of a batch, unpadded. `Batch` describes the fields that they share.

    Attributes:
        plain_source: The source as it is without a request.
        source_cut: How many of the documents' tokens did not fit.
        key: The same for all rows of the same documents.
    """

    source: Ids
    plain_source: Ids
    source_cut: int
    request: Ids
    target: Ids
    target_aspects: Ids
    summary_length: int
    aspect_lengths: Ids
    document_aspects: NDArray[np.bool_]
    known_aspects: NDArray[np.bool_]
    key: int = 0
    text: RowText | None = None

    def without_request(self) -> Self:
        return dataclasses.replace(self, source=self.plain_source, request=self.request[:0])


def count(rows: Sequence[Encoded]) -> dict[Unit, int]:
    """How many there are of each thing that a loss may be a mean over."""
    labelled = [row for row in rows if row.known_aspects.any()]
    return {
        "tokens": sum(len(row.target) for row in rows),
        "examples": len(rows),
        "labelled_tokens": sum(len(row.target) for row in labelled),
        "labelled_examples": len(labelled),
    }


@dataclass
class Batch:
    """Rows padded on the right. A mask is True at real tokens.

    Attributes:
        source: (batch, source) token ids, as the encoder reads them.
        request: (batch, request) indices into `model.aspects`, padded with -1.
        target: (batch, target) token ids, through the end token unless the summary was cut.
        target_aspects: (batch, target) each token's aspect, or -1.
        summary_length: (batch,) the tokens of the whole summary, before any cut.
        aspect_lengths: (batch, aspects) each aspect's tokens in the whole summary, before any cut.
        document_aspects: (batch, aspects) True where the documents speak of the aspect.
        known_aspects: (batch, aspects) True where that is known. All False for a summary without labels.
        rows: The same examples, unpadded and on the CPU.
        counts: The tokens and examples of this batch.
        step_counts: Those of the whole optimizer step that it belongs to.
        filler: True for a batch that counts for nothing. It keeps processes in step when a step has too few rows.
    """

    source: Tensor
    source_mask: Tensor
    request: Tensor
    target: Tensor
    target_mask: Tensor
    target_aspects: Tensor
    summary_length: Tensor
    aspect_lengths: Tensor
    document_aspects: Tensor
    known_aspects: Tensor
    rows: Sequence[Encoded]
    counts: dict[Unit, int]
    step_counts: dict[Unit, int]
    filler: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def examples(self) -> list[Example]:
        """Each row's example. Where each aspect has a row of its own, several rows have the same."""
        return [text.view.example for text in self._texts]

    @property
    def references(self) -> list[tuple[Part, ...]]:
        """The parts that each row's target was made from."""
        return [text.view.parts for text in self._texts]

    @property
    def sentences(self) -> list[list[str]]:
        """For each row, the sentences that its source holds, whole or in part."""
        return [sentences for sentences, _ in self._sentences]

    @property
    def source_sentences(self) -> Tensor:
        """(batch, source), each token's index in its row's `sentences`, or -1 if it is not text of the documents."""
        return to_device(_pad([indices for _, indices in self._sentences], -1), self.source.device)

    def tokenize(self, texts: Sequence[str]) -> Tensor:
        """(batch, tokens), padded with -1: one text for each row, as it would stand inside that row's target."""
        tokens = [row.tokenize(text) for row, text in zip(self._texts, texts, strict=True)]
        return to_device(_pad(tokens, -1), self.source.device)

    def with_targets(self, summaries: Sequence[Sequence[Any]]) -> "Batch":
        """Each row once for each of its `summaries`, with that as its target and with its own source and request."""
        rows = [
            dataclasses.replace(other, source=row.source, request=row.request)
            for row, text, candidates in zip(self.rows, self._texts, summaries, strict=True)
            for other in text.rows_for(candidates)
        ]
        return collate(rows).to(self.source.device)

    @property
    def _texts(self) -> list[RowText]:
        texts = [row.text for row in self.rows if row.text]
        assert len(texts) == len(self), "only the rows of an ExampleEncoder know their text"
        return texts

    @cached_property
    def _sentences(self) -> list[tuple[list[str], Ids]]:
        return [text.sentences(len(row.request) > 0) for row, text in zip(self.rows, self._texts, strict=True)]

    def to(self, device: torch.device) -> Self:
        tensors = {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}
        moved: dict = {name: to_device(tensor, device) for name, tensor in tensors.items()}
        return dataclasses.replace(self, **moved)

    def part(self, rows: slice) -> "Batch":
        """Some of the rows, with no more padding than they need. They belong to the same optimizer step."""
        part = collate(self.rows[rows], self.step_counts)
        widths = {name: value.size(-1) for name, value in vars(part).items() if isinstance(value, Tensor)}
        tensors = {name: getattr(self, name)[rows][..., :width] for name, width in widths.items()}
        return dataclasses.replace(part, filler=self.filler, **tensors)


def collate(rows: Sequence[Encoded], step_counts: dict[Unit, int] | None = None) -> Batch:
    """Pad `rows` into a batch. Without `step_counts`, it is a whole optimizer step."""
    counts = count(rows)
    return Batch(
        source=_pad([row.source for row in rows]),
        source_mask=_mask([row.source for row in rows]),
        request=_pad([row.request for row in rows], NO_ASPECT),
        target=_pad([row.target for row in rows]),
        target_mask=_mask([row.target for row in rows]),
        target_aspects=_pad([row.target_aspects for row in rows], NO_ASPECT),
        summary_length=torch.tensor([row.summary_length for row in rows]),
        aspect_lengths=_pad([row.aspect_lengths for row in rows]),
        document_aspects=torch.from_numpy(np.stack([row.document_aspects for row in rows])),
        known_aspects=torch.from_numpy(np.stack([row.known_aspects for row in rows])),
        rows=rows,
        counts=counts,
        step_counts=step_counts or counts,
    )


def _pad(sequences: list[Ids], fill: int = 0) -> Tensor:
    padded = np.full((len(sequences), max(map(len, sequences))), fill, dtype=np.int64)
    for row, sequence in zip(padded, sequences, strict=True):
        row[: len(sequence)] = sequence
    return torch.from_numpy(padded)


def _mask(sequences: list[Ids]) -> Tensor:
    lengths = torch.tensor([len(sequence) for sequence in sequences])
    return torch.arange(int(lengths.max())) < lengths[:, None]
