"""From examples to token ids with aspect labels, for any codec."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from aspectsum.data.aspects import Aspects
from aspectsum.data.batch import NO_ASPECT, Encoded, Ids
from aspectsum.data.example import Example, Part, View, ViewName, join, references
from aspectsum.models.network import Codec, SourceText
from aspectsum.progress import progress

Omitted = Literal["absent", "unknown"]


@dataclass(eq=False)
class ExampleEncoder:
    """The function that a model hands to the DataModule. `Summarizer` describes the settings."""

    codec: Codec
    aspects: Aspects
    view: ViewName
    max_target_tokens: int
    omitted_aspects: Omitted
    request_dropout: float

    def __call__(self, examples: Sequence[Example]) -> list[list[Encoded]]:
        """For each target of the examples, one encoding for each of its references."""
        items = []
        for given in progress(examples, "Encoding"):
            example = self.aspects.respell(given)
            source = self.codec.read(example.documents)
            for view in example.joint() if self.view == "joint" else example.per_aspect():
                items.append([self.row(source, replace(view, parts=parts)) for parts in references(view.parts)])
        return items

    def row(self, source: SourceText, view: View) -> Encoded:
        target, ends = source.encode(join(view.parts))
        labels = self._token_aspects(view.parts, ends)
        present, known = self._document_aspects(view.example)
        return Encoded(
            source=source.tokens(view.request),
            plain_source=source.tokens(()),
            source_cut=source.cut,
            request=self._indices(view.request),
            target=target[: self.max_target_tokens],
            target_aspects=labels[: self.max_target_tokens],
            summary_length=len(target),
            aspect_lengths=np.bincount(labels[labels != NO_ASPECT], minlength=len(self.aspects)).astype(np.int32),
            document_aspects=present,
            known_aspects=known,
        )

    def _document_aspects(self, example: Example) -> tuple[np.ndarray, np.ndarray]:
        """Which aspects the documents speak of, and for which aspects the reference tells."""
        present, known = np.zeros((2, len(self.aspects)), dtype=bool)
        if example.plan:
            present[self._indices(example.plan)] = True
            known[self._indices(example.plan + example.absent)] = True
            known |= self.omitted_aspects == "absent"
        return present, known

    def labels(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """`_document_aspects` for each example, as two tensors of (examples, aspects)."""
        present, known = torch.from_numpy(np.array(list(map(self._document_aspects, examples)))).unbind(dim=1)
        return present, known

    def account(self, rows: Sequence[Encoded]) -> str:
        """A line about the training data, and about what the length limits cut from it."""
        text = f"Training on {len(rows)} targets. Aspects: {', '.join(self.aspects.names) or 'none'}."
        if sources := sum(row.source_cut > 0 for row in rows):
            text += f" {sources} sources are cut to max_source_tokens."
        if targets := sum(row.summary_length > len(row.target) for row in rows):
            text += f" {targets} targets are cut to max_target_tokens."
        return text

    def _token_aspects(self, parts: Sequence[Part], ends: Ids) -> Ids:
        """A token belongs to the part that it ends in.

        The summary is tokenized whole: part by part, the tokens at the seams would differ.
        """
        labels = [NO_ASPECT if part.aspect is None else self.aspects.index(part.aspect) for part in parts]
        part_ends = np.cumsum([len(part.text) + 1 for part in parts]) - 1
        by_token = np.array([*labels, NO_ASPECT], dtype=np.int32)[np.searchsorted(part_ends, ends)]
        return np.where(ends > 0, by_token, np.int32(NO_ASPECT))

    def _indices(self, names: Sequence[str]) -> Ids:
        return np.array([self.aspects.index(name) for name in names], dtype=np.int32)
