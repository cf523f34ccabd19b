"""From examples to token ids with aspect labels, for any codec."""

import hashlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from aspectsum.data.aspects import Aspects
from aspectsum.data.batches.batch import NO_ASPECT, Encoded, Ids
from aspectsum.data.example import Example, Part, View, ViewName, join, references
from aspectsum.decoding.penalties import content_roots
from aspectsum.networks.evidence import Evidence
from aspectsum.networks.interface import Codec, SourceText
from aspectsum.networks.punctuation import Punctuation
from aspectsum.networks.row_text import ReadText

Omitted = Literal["absent", "unknown"]


def aspect_labels(examples: Sequence[Example], aspects: Aspects, omitted: Omitted) -> tuple[Tensor, Tensor]:
    """Which aspects the documents speak of, and for which aspects the reference tells. Each is (examples, aspects)."""
    present, known = torch.from_numpy(np.array([_labels(e, aspects, omitted) for e in examples])).unbind(dim=1)
    return present, known


def key_of(example: Example) -> int:
    return int.from_bytes(hashlib.sha256("\0".join(example.documents).encode()).digest()[:8])


def _labels(example: Example, aspects: Aspects, omitted: Omitted) -> np.ndarray:
    present, known = labels = np.zeros((2, len(aspects)), dtype=bool)
    if example.plan:
        present[list(map(aspects.index, example.plan))] = True
        known[list(map(aspects.index, example.plan + example.absent))] = True
        known |= omitted == "absent"
    return labels


@dataclass(eq=False)
class ExampleEncoder:
    """What a model hands to the DataModule. `NeuralSystem` describes the settings.

    Attributes:
        assets: What the codec was built from.
        evidence: If the network reads each aspect's own sentences, and not the whole source.
    """

    codec: Codec
    aspects: Aspects
    assets: Mapping[str, str]
    view: ViewName
    max_target_tokens: int
    omitted_aspects: Omitted
    request_dropout: float
    evidence: Evidence | None = None
    _punctuation: dict[str, Punctuation] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def fingerprint(self) -> str:
        codec = type(self.codec).__qualname__, self.codec.max_source_tokens, sorted(self.assets.items())
        settings = self.aspects.names, self.view, self.max_target_tokens, self.omitted_aspects, self.codec.long_input
        evidence = self.evidence and (self.evidence.max_words, self.evidence.samples)
        return hashlib.sha256(repr((codec, settings, evidence)).encode()).hexdigest()

    @cached_property
    def content_roots(self) -> Tensor:
        return content_roots(self.codec.token_texts)

    def punctuation(self, endings: str) -> Punctuation:
        if endings not in self._punctuation:
            self._punctuation[endings] = Punctuation.find(self.codec, self.aspects.names, endings)
        return self._punctuation[endings]

    def items(self, example: Example) -> list[list[Encoded]]:
        """For each target of the example, one encoding for each of its references."""
        example = self.aspects.respell(example)
        key = key_of(example)
        if self.evidence and example.plan:
            samples = self.evidence.for_training(example, key)
            return [list(self._evidence_rows(samples, view, key)) for view in example.per_aspect()]
        source = self.codec.read(example.documents)
        views = example.joint() if self.view == "joint" else example.per_aspect()
        return [
            [self.row(source, replace(view, parts=parts), key) for parts in references(view.parts)] for view in views
        ]

    def _evidence_rows(self, samples: Sequence[Mapping[str, list[str]]], view: View, key: int) -> Iterator[Encoded]:
        for parts in references(view.parts):
            for text in (" ".join(sample[view.request[0]]) for sample in samples):
                yield self.row(self.codec.read([text]), replace(view, parts=parts), key)

    def row(self, source: SourceText, view: View, key: int = 0) -> Encoded:
        target, labels = self._target(source, view.parts)
        limit = min(self.max_target_tokens, self.codec.room(view.request))
        present, known = _labels(view.example, self.aspects, self.omitted_aspects)
        return Encoded(
            source=source.tokens(view.request),
            plain_source=source.tokens(()),
            source_cut=source.cut,
            request=self._indices(view.request),
            target=target[:limit],
            target_aspects=labels[:limit],
            summary_length=len(target),
            aspect_lengths=np.bincount(labels[labels != NO_ASPECT], minlength=len(self.aspects)).astype(np.int32),
            document_aspects=present,
            known_aspects=known,
            key=key,
            text=ReadText(self.codec, self.row, source.given, view, self.view == "per_aspect"),
        )

    def parts(self, source: SourceText, tokens: Sequence[int]) -> list[Part]:
        """A written sequence, cut at its markers. Without markers it is one part with no label."""
        markers = self.codec.markers
        starts = [place for place, token in enumerate(tokens) if token in markers]
        aspects = [None, *(self.aspects.names[tokens[place] - markers.start] for place in starts)]
        texts = (source.decode(tokens[start:end]) for start, end in itertools.pairwise([0, *starts, len(tokens)]))
        return [Part(aspect, text) for aspect, text in zip(aspects, texts, strict=True) if text]

    def _target(self, source: SourceText, parts: Sequence[Part]) -> tuple[Ids, Ids]:
        """The tokens, with a marker before each part if the codec has any, and each token's aspect.

        A token belongs to the part that it ends in. The summary is tokenized whole: part by part, the tokens at
        the seams would differ.
        """
        if self.view == "per_aspect":
            parts = [Part(parts[0].aspect, join(parts))]
        tokens, ends = source.encode(join(parts))
        aspects = [NO_ASPECT if part.aspect is None else self.aspects.index(part.aspect) for part in parts]
        part_ends = np.cumsum([len(part.text) + 1 for part in parts]) - 1
        owners = np.where(ends > 0, np.searchsorted(part_ends, ends), len(parts))
        labels = np.array([*aspects, NO_ASPECT], dtype=np.int32)[owners]
        if not self.codec.markers or NO_ASPECT in aspects:
            return tokens, labels
        starts = np.unique(owners, return_index=True)[1][:-1]  # the last is that of the tokens with no part
        return np.insert(tokens, starts, labels[starts] + self.codec.markers.start), np.insert(
            labels, starts, labels[starts]
        )

    def _indices(self, names: Sequence[str]) -> Ids:
        return np.array([self.aspects.index(name) for name in names], dtype=np.int32)
