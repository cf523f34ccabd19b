"""TWAG's first step: the source, sorted by aspect."""

from collections.abc import Sequence

import numpy as np

from aspectsum.data.batches.batch import Ids
from aspectsum.models.pointer.codec import WordCodec, WordSource
from aspectsum.models.pointer.vocabulary import Spelling, Vocabulary
from aspectsum.networks.interface import SourceText
from aspectsum.networks.long_input import share_budget
from aspectsum.pipeline.scorers.classifiers import Classifier
from aspectsum.text.sentences import sentences
from aspectsum.text.words import split_words

_LEAST_PROBABILITY = 0.5


class GroupingCodec(WordCodec):
    """A source is each aspect's marker, and after it the sentences that the classifier gives that aspect."""

    def __init__(self, vocabulary: Vocabulary, max_source_tokens: int, classifier: Classifier) -> None:
        # No word has a space in it, so no text can spell a marker.
        markers = [Spelling(f"aspect {index}") for index in range(len(classifier.bias))]
        super().__init__(Vocabulary([*vocabulary.spellings.values(), *markers]), max_source_tokens)
        self.markers = range(len(vocabulary), len(self.vocabulary))
        self.classifier = classifier

    def groups(self, documents: Sequence[str]) -> list[list[str]]:
        """Each aspect's sentences. One with no known word, or with no aspect as likely as not, is noise."""
        groups: list[list[str]] = [[] for _ in self.markers]
        for sentence in (sentence for document in documents for sentence in sentences(document)):
            probabilities = self.classifier.probabilities(sentence)
            if probabilities.max() >= _LEAST_PROBABILITY and self.classifier.rows(sentence):
                groups[probabilities.argmax()].append(sentence)
        return groups

    def read(self, documents: Sequence[str]) -> SourceText:
        return _GroupedSource(self, documents)


class _GroupedSource(WordSource):
    def __init__(self, codec: GroupingCodec, documents: Sequence[str]) -> None:
        groups = ["\n\n".join(group) for group in codec.groups(documents)]
        super().__init__(codec, list(filter(None, groups)))
        self.given, self.markers = documents, codec.markers
        self.starts = np.searchsorted(self.kept, np.cumsum([0, *(len(split_words(group)) for group in groups[:-1])]))

    def _keep(self, codec: WordCodec, ends: Sequence[np.ndarray]) -> np.ndarray:
        """The start of the sorted source would lack the last aspects, so "start" keeps the start of each."""
        if codec.long_input != "start":
            return super()._keep(codec, ends)
        lengths = list(map(len, ends))
        shares = zip(lengths, share_budget(lengths, codec.max_source_tokens), strict=True)
        return np.flatnonzero(np.concatenate([np.arange(length) < share for length, share in shares]))

    def tokens(self, request: Sequence[str]) -> Ids:
        return np.insert(self.ids, self.starts, self.markers)

    def places(self, request: Sequence[str]) -> Ids:
        return np.insert(super().places(request), self.starts, 0, axis=0)

    def decode(self, tokens: Sequence[int]) -> str:
        return super().decode([token for token in tokens if token not in self.markers])
