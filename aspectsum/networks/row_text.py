"""The text behind an encoded row, for the losses that need more than its tokens."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from aspectsum.data.batches.batch import Encoded, Ids
from aspectsum.data.example import Part, View, parse_parts
from aspectsum.networks.interface import Codec, SourceText
from aspectsum.text.sentences import sentence_spans
from aspectsum.text.strings import name_key


class ReadText:
    """A `RowText`. It keeps the documents that the row has read, and tokenizes them again when it is asked.

    It is no dataclass, since Lightning would copy one along with every batch whose precision it changes.

    Args:
        encode: Makes a row, as `ExampleEncoder.row` does.
        one_aspect: Whether the row is about one aspect alone.
    """

    __slots__ = ("codec", "documents", "encode", "one_aspect", "view")

    def __init__(
        self,
        codec: Codec,
        encode: Callable[[SourceText, View], Encoded],
        documents: Sequence[str],
        view: View,
        one_aspect: bool,
    ) -> None:
        self.codec, self.encode, self.documents, self.view, self.one_aspect = codec, encode, documents, view, one_aspect

    def sentences(self, with_request: bool) -> tuple[list[str], Ids]:
        source = self.codec.read(self.documents)
        documents, ends = source.places(self.view.request if with_request else ()).T
        texts: list[str] = []
        indices = np.full(len(ends), -1, dtype=np.int32)
        for number in np.unique(documents[ends > 0]):
            document, tokens = source.documents[number], (documents == number) & (ends > 0)
            spans = list(sentence_spans(document)) or [(0, len(document))]
            in_document = np.searchsorted([start for start, _ in spans[1:]], ends[tokens])
            read, indices[tokens] = np.unique(in_document, return_inverse=True)
            indices[tokens] += len(texts)
            texts += [document[slice(*spans[index])] for index in read]
        return texts, indices

    def tokenize(self, text: str) -> Ids:
        tokens, ends = self.codec.read(self.documents).encode(f" {text}" if text else "")
        return tokens[ends > 0]

    def rows_for(self, summaries: Sequence[Any]) -> list[Encoded]:
        source = self.codec.read(self.documents)
        return [self.encode(source, replace(self.view, parts=self._parts(summary))) for summary in summaries]

    def _parts(self, summary: Any) -> tuple[Part, ...]:
        """A row about one aspect takes that aspect's parts, and takes a text without a label for one of them."""
        parts = [part for part in parse_parts(summary, "candidate") if part.text]
        aspects = {part.aspect for part in self.view.parts}
        aspect = aspects.pop() if len(aspects) == 1 else None
        parts = [Part(part.aspect or aspect, part.text) for part in parts]
        if self.one_aspect and aspect:
            parts = [part for part in parts if name_key(part.aspect or "") == name_key(aspect)]
        return tuple(parts) or (Part(aspect, ""),)
